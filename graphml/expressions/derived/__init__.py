"""A mapping's `[derived]` columns: expressions on a file's cells, in exact decimals."""
