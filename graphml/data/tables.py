"""A file as a header and batches of cells, before any cell is given a meaning."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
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


class Table(Protocol):
    path: Path
    header: list[str]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        """Read from the first row; there is always a batch, if only an empty one."""


def header_score(row: list[str], expected: set[str]) -> tuple[int, int, int]:
    """How like a header a row is. `expected` holds `column_key`s."""
    names = {column_key(cell[:200]) for cell in row[: MAX_COLUMNS + 1] if cell}
    return len(names & expected), sum(name[:1].isalpha() for name in names), len(names)


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1))
