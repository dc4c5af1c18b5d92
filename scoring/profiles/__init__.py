"""Customers' profiles: their store, their updates by file and API, and the words that find them."""
