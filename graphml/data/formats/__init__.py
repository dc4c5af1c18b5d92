"""File formats, each read as a table: CSV, JSON Lines, Parquet and Excel."""
