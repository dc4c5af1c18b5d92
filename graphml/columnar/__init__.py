"""Transactions as columns, and the windows and facts of entities that conditions ask of them."""
