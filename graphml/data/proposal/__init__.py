"""The proposal: a first mapping for a file, guessed from its header and its first rows."""
