"""The entry point, `open_table`, which detects a file's format and opens it as a table."""

from collections.abc import Collection
from pathlib import Path

from graphml.data.formats.base import MAX_COLUMNS, Table
from graphml.data.formats.compression import first_bytes
from graphml.data.formats.csv_table import CsvTable
from graphml.data.formats.jsonl_table import JsonLinesTable, is_json_lines
from graphml.data.formats.parquet_table import ParquetTable
from graphml.data.formats.xlsx_table import XlsxTable, is_xlsx
from graphml.errors import InputError


def open_table(path: str | Path, encoding: str, expected: Collection[str] = (), decimal: str | None = None) -> Table:
    """`expected` names some columns, to tell the header from any titles above it. `decimal` is the mapping's."""
    table = _open(Path(path), encoding, expected, decimal)
    if len(table.header) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(table.header):,} columns; the limit is {MAX_COLUMNS:,}.")
    return table


def _open(path: Path, encoding: str, expected: Collection[str], decimal: str | None) -> Table:
    start = first_bytes(path)
    if start.startswith(b"PAR1"):
        return ParquetTable(path)
    if start.startswith(b"PK\x03\x04") and is_xlsx(path):
        return XlsxTable(path, expected, decimal)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old Excel file, or has a password. Save it as xlsx without one, or as CSV.")
    if is_json_lines(path, encoding):
        return JsonLinesTable(path, encoding, decimal)
    return CsvTable(path, encoding, expected)
