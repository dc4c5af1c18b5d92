"""Rejected rows with their reasons, and the refusal of a file that is mostly bad."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cells import as_text
from graphml.data.formats.base import Cells
from graphml.errors import InputError

NO_TIME = "is not a date or time"
_TIME_HINT = "The mapping can give a time column a `format`, or a `unit` and `origin` for numbers."


class Rejections:
    """The first thing wrong with each row of one batch."""

    def __init__(self, cells: Cells) -> None:
        self._lines = cells.lines
        self._found: list[pl.DataFrame] = []
        self.accepted = cells.faults.is_null()
        columns = [cells.fault_columns.get(line, "") for line in cells.lines.filter(~self.accepted)]
        self._keep(~self.accepted, pl.Series(columns, dtype=pl.String), "the row " + cells.faults.drop_nulls())

    def add(self, bad: pl.Series, column: pl.Series, problem: str) -> None:
        """`problem` follows the cell's value in the reason: "is not a number"."""
        bad = bad.fill_null(False) & self.accepted
        if bad.any():
            values = as_text(column.filter(bad))
            reasons = ["is blank" if value is None else f"{quoted(value)} {problem}" for value in values]
            self._keep(bad, column.name, pl.Series(reasons))

    def add_plain(self, bad: pl.Series, column: str, reason: str) -> None:
        bad = bad.fill_null(False) & self.accepted
        self._keep(bad, column, pl.repeat(reason, int(bad.sum()), dtype=pl.String, eager=True))

    @contextmanager
    def only_among(self, rows: pl.Series) -> Iterator[None]:
        """While it lasts, nothing is wrong with the other rows."""
        spared = self.accepted & ~rows
        self.accepted &= rows
        yield
        self.accepted |= spared

    def frame(self) -> pl.DataFrame:
        return pl.concat(self._found).sort("line")

    def _keep(self, bad: pl.Series, column: str | pl.Series, reasons: pl.Series) -> None:
        found = pl.DataFrame({"line": self._lines.filter(bad), "reason": reasons})
        self._found.append(found.select("line", pl.lit(column).alias("column"), "reason"))
        self.accepted &= ~bad


class ExpressionFaults:
    """The errors in working out one derived column for a batch's rows. A row with one is rejected."""

    def __init__(self, faults: pl.Series, key: str, inputs: list[pl.Series]) -> None:
        self.faults, self.height, self._key, self._inputs = faults, len(faults), key, inputs
        self.columns: dict[int, str] = {}  # by row, the input that is at fault

    def add(self, bad: pl.Series, cells: pl.Series, problem: str, show: Callable[[str], str] = str) -> None:
        if (bad := bad.fill_null(False) & self.faults.is_null()).any():
            values = as_text(cells.filter(bad))
            found = [f"gives `{self._key}` {quoted(show(value or ''))}, which {problem}" for value in values]
            self.faults = self.faults.clone().scatter(bad.arg_true(), found)
            self.columns |= dict.fromkeys(bad.arg_true(), self._source(cells))

    def _source(self, cells: pl.Series) -> str:
        """The input that the cells are, or else the only one that they can be made from."""
        sources = [each for each in self._inputs if each is cells] or self._inputs
        return sources[0].name if len(sources) == 1 else ""


class RejectionCounts:
    """A whole file's count of rows and rejections."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._examples: list[str] = []
        self._rejected = 0
        self.rows = 0

    def add(self, rows: int, rejected: pl.DataFrame) -> None:
        self.rows += rows
        self._rejected += rejected.height
        self._examples += [describe_rejection(*row) for row in rejected.head(3 - len(self._examples)).rows()]

    def refuse_if_mostly_bad(self, time_hint: str = _TIME_HINT) -> None:
        if 2 * self._rejected > self.rows:
            hints = [time_hint] if any(NO_TIME in example for example in self._examples) else []
            raise InputError(
                f"{self._path}: {self._rejected:,} of {self.rows:,} rows can't be read, so the file is refused.\n  "
                + "\n  ".join(self._examples + hints)
            )


def describe_rejection(line: int, column: str, reason: str) -> str:
    return f"line {line}, column {quoted(column)}: {reason}" if column else f"line {line}: {reason}"
