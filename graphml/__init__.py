"""The engine: a plain library with no Django in it."""
