"""A package, so that the served site stops when its last test has run."""
