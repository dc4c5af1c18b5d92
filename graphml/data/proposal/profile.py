"""What a column's name and first values suggest about it."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from graphml.data.cards import CardCount
from graphml.data.cells import as_text, without_blanks
from graphml.data.dates import DATE_ORDER
from graphml.data.money import AMOUNT_MARK
from graphml.data.proposal.glossary import english_words
from graphml.data.spelling import fold_word, masked
from graphml.data.tables import Table
from graphml.errors import InputError

_SAMPLE_CELLS = 3_000_000
_MOST = 0.8  # of a column's values decide its kind; the rest may be bad rows


@dataclass(eq=False)
class Column:
    name: str
    text: pl.Series
    use: str | None = None  # the mapping's key for it
    why_not: str | None = None

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of its name, in English whatever the name's language."""
        return english_words(self.name)

    def has(self, words: str) -> bool:
        return not self.words.isdisjoint(words.split())

    @cached_property
    def values(self) -> pl.Series:
        """Distinct, in the file's order."""
        return self.text.drop_nulls().unique(maintain_order=True)

    @cached_property
    def folded(self) -> set[str]:
        """The distinct values as words, if there are few."""
        return {fold_word(value) for value in self.values} if len(self.values) <= 50 else set()

    @cached_property
    def numbers(self) -> pl.Series | None:
        if not self._mostly(pl.select(pl.coalesce(AMOUNT_MARK.readings(self._first_values))).to_series()):
            return None
        first, second = sorted(AMOUNT_MARK.readings(self.text), key=pl.Series.null_count)
        return first.fill_null(second).cast(pl.Float64)

    @cached_property
    def is_time(self) -> bool:
        if self._first_values.str.contains(r"^\d+$").all() and not self.has("date time timestamp day at on"):
            return False  # some ids look like 20250102
        first, second = DATE_ORDER.readings(self._first_values)
        return self._mostly(first.fill_null(second))

    @cached_property
    def holds_cards(self) -> bool:
        count = CardCount()
        count.add(self.values)
        return count.is_beyond_chance

    @cached_property
    def holds_ips(self) -> bool:
        if self.has("version ver build"):
            return False
        dotted = self._first_values.str.extract(r"^((?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3})$")
        return self._mostly(dotted)

    @property
    def filled(self) -> float:
        return self.text.count() / max(len(self.text), 1)

    @property
    def samples(self) -> list[str]:
        return [masked(value) for value in self.values.head(3)]

    @property
    def _first_values(self) -> pl.Series:
        return self.text.drop_nulls().head(500)

    @staticmethod
    def _mostly(read: pl.Series) -> bool:
        return len(read) > 0 and read.count() >= _MOST * len(read)


def profile_columns(table: Table) -> list[Column]:
    positions = range(len(table.header))
    parts: list[list[pl.Series]] = [[] for _ in positions]
    rows = 0
    for cells in table.batches(positions):
        for position, column in cells.columns.items():
            parts[position].append(column.filter(cells.faults.is_null()))
        rows += len(cells.lines)
        if rows * len(parts) >= _SAMPLE_CELLS:
            break
    names = [
        f"{name}#{table.header[: position + 1].count(name)}" if name and table.header.count(name) > 1 else name
        for position, name in enumerate(table.header)
    ]
    return [_profile(name, part, names) for name, part in zip(names, parts, strict=True)]


def _profile(name: str, parts: list[pl.Series], header: list[str]) -> Column:
    try:
        column = Column(name, without_blanks(pl.concat(map(as_text, parts))))
    except InputError:
        return Column(name, pl.Series(dtype=pl.String), why_not=f"its type, {parts[0].dtype}, can't be read")
    if not name.strip() or header.count(name) > 1 or masked(name) != name:
        column.why_not = "it needs a short name of its own"
    elif column.values.is_empty():
        column.why_not = "it is empty"
    return column
