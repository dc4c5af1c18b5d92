"""Rules: what people do with them, running them on transactions, and their results."""
