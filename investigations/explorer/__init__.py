"""The explorer: all transactions under a filter, their figures, and what people do with chosen rows."""
