"""A file of values for a list: a column of values, and perhaps `type`, `reason`, `list` and `spellings`."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.cells import as_text
from graphml.data.entities import read_keys
from graphml.data.formats.base import Table
from graphml.data.formats.csv_table import CsvTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column
from graphml.errors import InputError

DETAILS = ("type", "reason", "list", "spellings")
MOST_CHOICES = 100


class UnclearColumnError(InputError):
    """The file doesn't say where its values are. A person has to pick one of `choices`."""

    def __init__(self, path: Path, choices: list[str]) -> None:
        super().__init__(f"{path} has no column `value`. Choose where its values are.")
        self.choices = choices


class ListLine(NamedTuple):
    line: int
    fault: str | None
    value: str | None
    type: str | None
    reason: str | None
    list: str | None
    spellings: str | None


class ListFile(NamedTuple):
    lines: list[ListLine]
    choices: list[str]  # of where its values are, if it doesn't say
    unread: list[str]  # the other columns' names, in quotes


class _Place(NamedTuple):
    """Where a file's values are."""

    table: Table
    position: int
    skipped: int = 0  # rows at its start


def read_list_file(
    path: Path,
    encoding: str,
    value_names: Collection[str],
    most: int,
    choice: str = "",
    details: Collection[str] = DETAILS,
) -> ListFile:
    """`value_names` are other names that the column of values may have, the likeliest first.

    `choice` answers an `UnclearColumnError`. `details` are the further columns to read.
    """
    names = ["value", *value_names]
    table = open_table(path, encoding, [*names, *DETAILS])
    place, choices = _plain_place(table, names), dict[str, _Place]()
    if place is None:
        choices = _possible_places(table)
        if (place := choices.get(choice)) is None:
            raise UnclearColumnError(path, list(choices))
    table, values, skipped = place
    others = [find_column(table, name) if name in details else None for name in DETAILS]
    others = [None if position == values else position for position in others]
    read = {values, *(position for position in others if position is not None)}
    lines: list[ListLine] = []
    for cells in table.batches(read):
        blank = pl.repeat(None, len(cells.lines), dtype=pl.String, eager=True)
        rest = [blank if position is None else as_text(cells.columns[position]) for position in others]
        lines += map(ListLine, cells.lines, cells.faults, read_keys(cells.columns[values]), *rest)
        if len(lines) - skipped > most:
            raise InputError(f"{path} has over {most:,} rows, which is the limit for this list. Load it in parts.")
    if not lines[skipped:]:
        raise InputError(f"{path} has a header and no values.")
    unread = [quoted(name) for position, name in enumerate(table.header) if name and position not in read]
    return ListFile(lines[skipped:], list(choices), unread)


def _plain_place(table: Table, names: Collection[str]) -> _Place | None:
    """A column with one of the names, or a single one whose first line has no letter, and so is no heading."""
    keys = set(map(column_key, table.header))
    for name in names:
        if column_key(name) in keys and (position := find_column(table, name)) is not None:
            return _Place(table, position)
    if (bare := _as_bare_column(table)) and not any(map(str.isalpha, _first_cell(bare))):
        return _Place(bare, 0)
    return None


def _possible_places(table: Table) -> dict[str, _Place]:
    """By words that name the heading, so that the choice for one file doesn't carry over to another."""
    if bare := _as_bare_column(table):
        first = quoted(_first_cell(bare))
        return {f"On every line, {first} too": _Place(bare, 0), f"Under the heading {first}": _Place(bare, 0, 1)}
    named = [(position, name) for position, name in enumerate(table.header[:MOST_CHOICES]) if name]
    return {f"In column {at + 1}, under the heading {quoted(name)}": _Place(table, at) for at, name in named}


def _as_bare_column(table: Table) -> Table | None:
    return table.without_header(["value"]) if isinstance(table, CsvTable) and len(table.header) == 1 else None


def _first_cell(bare: Table) -> str:
    return next((str(cell) for cells in bare.batches({0}) for cell in cells.columns[0]), "")
