"""Opens a file as a table, whatever its format."""

from collections.abc import Collection
from pathlib import Path

from graphml.data.csv_table import CsvTable
from graphml.data.files import first_bytes
from graphml.data.parquet_table import ParquetTable
from graphml.data.tables import MAX_COLUMNS, Table
from graphml.errors import InputError


def open_table(path: str | Path, encoding: str, expected: Collection[str] = ()) -> Table:
    """`expected` names some columns, to tell the header from any titles above it."""
    path = Path(path)
    table = ParquetTable(path) if first_bytes(path).startswith(b"PAR1") else CsvTable(path, encoding, expected)
    if len(table.header) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(table.header):,} columns; the limit is {MAX_COLUMNS:,}.")
    return table
