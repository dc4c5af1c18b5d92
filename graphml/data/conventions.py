"""Ambiguous notations, such as 1.234 and 03/04/2025, which are read as the rest of the file shows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cells import as_text
from graphml.data.formats.base import Table
from graphml.errors import InputError


@dataclass(frozen=True)
class Ambiguity:
    """A notation with two readings, and the mapping `key` that settles it."""

    readings: Callable[[pl.Series], tuple[pl.Series, pl.Series]]  # of text; null where a reading doesn't fit
    answers: tuple[str, str]  # as a mapping states each reading
    key: str
    doubt: str

    def infer(self, columns: Iterable[pl.Series]) -> str | None:
        """The answer that some values need, if none needs the other."""
        shown = set()
        for column in columns:
            first, second = self.readings(as_text(column.unique()))
            pairs = zip(self.answers, (first, second), (second, first), strict=True)
            shown |= {answer for answer, fits, other in pairs if (fits.is_not_null() & other.is_null()).any()}
        return shown.pop() if len(shown) == 1 else None


class Convention:
    """The reading of an `Ambiguity` that some columns of one file follow: their decimal mark, or their date order.

    A value that only one reading fits is read so, and is evidence. A value that both fit follows the evidence, which
    is looked for in the whole file; with none, or with evidence both ways, the file is refused. So neither the size of
    a batch nor the loss of a file's tail can change what a value reads as.
    """

    def __init__(self, ambiguity: Ambiguity, stated: str | None, table: Table, positions: Sequence[int]) -> None:
        self._ambiguity = ambiguity
        self._stated = ambiguity.answers.index(stated) if stated else None
        self._table = table
        self._positions = positions
        self._evidence: dict[int, str] = {}  # an example for each reading seen
        self._doubtful: pl.Series | None = None  # the first value with two readings

    def read(self, text: pl.Series) -> pl.Series:
        first, second = readings = self._ambiguity.readings(text)
        if self._stated is not None:
            return readings[self._stated]
        self._observe(text, first, second)
        if self._doubtful is None and (differ := first != second).any():
            self._doubtful = text.filter(differ).head(1)
            self._look_ahead()
        if self._doubtful is not None and len(self._evidence) != 1:
            raise self._refusal(self._doubtful[0], self._doubtful.name)
        return second.fill_null(first) if 1 in self._evidence else first.fill_null(second)

    def _observe(self, text: pl.Series, first: pl.Series, second: pl.Series) -> None:
        for answer, (fits, other) in enumerate([(first, second), (second, first)]):
            if answer not in self._evidence and (only := fits.is_not_null() & other.is_null()).any():
                self._evidence[answer] = quoted(text.filter(only)[0])

    def _look_ahead(self) -> None:
        """Take in the file's first evidence, wherever it is, so that every head of the file follows the same."""
        seen, self._evidence = self._evidence, {}
        for cells in self._table.batches(self._positions):
            if columns := [column for column in cells.columns.values() if column.dtype == pl.String]:
                text = as_text(pl.concat(columns).unique(maintain_order=True))
                self._observe(text, *self._ambiguity.readings(text))
            if self._evidence:
                break
        self._evidence = seen | self._evidence

    def _column_with(self, value: str) -> str:
        for cells in self._table.batches(self._positions):
            for column in cells.columns.values():
                if column.dtype == pl.String and (as_text(column) == value).any():
                    return column.name
        return ""

    def _refusal(self, value: str, column: str) -> InputError:
        column = column or self._column_with(value)
        doubtful = quoted(value) + (f" in column {quoted(column)}" if column else "")
        why = f"the file has both {' and '.join(self._evidence.values())}" if self._evidence else "nothing settles it"
        fixes = " or ".join(f'`{self._ambiguity.key} = "{answer}"`' for answer in self._ambiguity.answers)
        return InputError(
            f"{self._table.path}: {doubtful} is ambiguous: {self._ambiguity.doubt}, and {why}. "
            f"Add {fixes} at the top of the mapping."
        )
