"""A file as a header and batches of cells, before any cell is given a meaning."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import polars as pl

from graphml.data.canonical_names import column_key

MAX_COLUMNS = 2_000
MAX_FIELD_CHARACTERS = 131_072  # the csv module's own limit
MAX_TITLE_LINES = 50
BATCH_ROWS = 50_000
BATCH_CHARACTERS = 30_000_000
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Cells:
    """Consecutive data rows. A row has a fault if its cells can't be told apart or derived."""

    lines: pl.Series
    faults: pl.Series
    columns: dict[int, pl.Series]  # by position in the header, and named as the header names them
    done: float  # the share of the file read so far
    joined: dict[str, pl.Series] = field(default_factory=dict)  # by side table: whether it has each row's key
    passed_over: int = 0  # rows among these that were not asked for, and are left out
    fault_columns: dict[int, str] = field(default_factory=dict)  # by line, where one cell caused its fault


class Table(Protocol):
    path: Path
    header: list[str]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        """Read from the first row; there is always a batch, if only an empty one."""


class FilteredTable:
    """A table without some lines. Each filter is a column's position, and a test for the cells to leave out."""

    def __init__(self, table: Table, filters: Sequence[tuple[int, Callable[[pl.Series], pl.Series]]]) -> None:
        self.path, self.header = table.path, table.header
        self._table, self._filters = table, filters

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        for cells in self._table.batches({*positions, *(position for position, _ in self._filters)}):
            left_out = pl.any_horizontal(leaves_out(cells.columns[at]) for at, leaves_out in self._filters)
            # A damaged line's cells tell nothing, so it stays to be rejected.
            kept = ~pl.select(left_out).to_series() | cells.faults.is_not_null()
            yield replace(
                cells,
                lines=cells.lines.filter(kept),
                faults=cells.faults.filter(kept),
                columns={position: cells.columns[position].filter(kept) for position in sorted(set(positions))},
                joined={name: found.filter(kept) for name, found in cells.joined.items()},
                passed_over=cells.passed_over + int((~kept).sum()),
            )


class RearrangedTable:
    """A table of named columns, each of which is another table's (by position), a constant text, or blank (None)."""

    def __init__(self, table: Table, columns: Sequence[tuple[str, int | str | None]]) -> None:
        self.path, self.header = table.path, [name for name, _ in columns]
        self._table, self._origins = table, [origin for _, origin in columns]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        origins = {position: self._origins[position] for position in sorted(positions)}
        own = {position: origin for position, origin in origins.items() if isinstance(origin, int)}
        for cells in self._table.batches(set(own.values()) or {0}):
            columns = {position: cells.columns[origin] for position, origin in own.items()}
            for position in sorted(origins.keys() - own.keys()):
                constant = pl.repeat(origins[position], len(cells.lines), dtype=pl.String, eager=True)
                columns[position] = constant.alias(self.header[position])
            yield replace(cells, columns=columns)


def header_score(row: list[str], expected: set[str]) -> tuple[int, int, int]:
    """How like a header a row is. `expected` holds `column_key`s."""
    names = {column_key(cell[:200]) for cell in row[: MAX_COLUMNS + 1] if cell}
    return len(names & expected), sum(name[:1].isalpha() for name in names), len(names)


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1))
