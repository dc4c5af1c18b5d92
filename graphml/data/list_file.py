"""A file of values for a list: a column `value`, and perhaps `type` and `reason`. One bare column needs no header."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import polars as pl

from graphml.data.canonical_names import column_key
from graphml.data.cells import as_text
from graphml.data.entities import read_keys
from graphml.data.formats.base import Table
from graphml.data.formats.csv_table import CsvTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column, list_header
from graphml.errors import InputError


class ListLine(NamedTuple):
    line: int
    fault: str | None
    value: str | None
    type: str | None
    reason: str | None


def read_list_file(path: Path, encoding: str, value_names: Collection[str], most: int) -> list[ListLine]:
    """`value_names` are other names that the column of values may have, the likeliest first."""
    names = ["value", *value_names]
    table, values = _with_values(open_table(path, encoding, [*names, "type", "reason"]), names)
    others = [find_column(table, name) for name in ("type", "reason")]
    others = [None if position == values else position for position in others]
    lines: list[ListLine] = []
    for cells in table.batches({values, *(position for position in others if position is not None)}):
        blank = pl.repeat(None, len(cells.lines), dtype=pl.String, eager=True)
        rest = [blank if position is None else as_text(cells.columns[position]) for position in others]
        lines += map(ListLine, cells.lines, cells.faults, read_keys(cells.columns[values]), *rest)
        if len(lines) > most:
            raise InputError(f"{path} has over {most:,} rows, which is the limit for this list. Load it in parts.")
    if not lines:
        raise InputError(f"{path} has a header and no values.")
    return lines


def _with_values(table: Table, names: Collection[str]) -> tuple[Table, int]:
    keys = set(map(column_key, table.header))
    for name in names:
        if column_key(name) in keys and (position := find_column(table, name)) is not None:
            return table, position
    if isinstance(table, CsvTable) and len(table.header) == 1:
        return table.without_header(["value"]), 0
    raise InputError(f"{table.path} needs a column `value`. {list_header(table)}")
