"""The views of the pages. Each calls the same functions as the API does."""
