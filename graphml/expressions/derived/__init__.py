"""A mapping's `[derived]` columns: the expression language and its evaluation."""
