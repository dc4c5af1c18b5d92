"""Template tags and filters. `access` and `formatting` are built in, and the others are loaded by name."""
