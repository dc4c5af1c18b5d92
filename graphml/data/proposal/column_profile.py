"""Column profiles: what a column's name and sampled values suggest about it."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from graphml.data.canonical_names import fold_word, masked
from graphml.data.cards import CardCount
from graphml.data.cells import as_text, without_blanks
from graphml.data.dates import DATE_ORDER
from graphml.data.formats.base import Table
from graphml.data.money import AMOUNT_MARK
from graphml.data.proposal.glossary import english_words
from graphml.errors import InputError

_SAMPLE_CELLS = 3_000_000
_EMPTY = "it is empty"
_BAD_VALUE = r"^has a value in (.*) that "
VALUES_TRIED = 500
MOST = 0.8  # of a column's values decide its kind; the rest may be bad rows


@dataclass(eq=False)
class ColumnProfile:
    """A column's sampled values, with the use that the proposal gives it or the reason for none."""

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

    def assign(self, use: str) -> None:
        self.use, self.why_not = use, None

    def filter_rows(self, rows: pl.Series) -> "ColumnProfile":
        text = self.text.filter(rows)
        return ColumnProfile(self.name, text, self.use, self.why_not or (None if self.use or text.count() else _EMPTY))

    def fits(self, pattern: str) -> bool:
        """Whether most of its values do."""
        return mostly(self._first_values, pattern)

    def commonest(self, most: int) -> list[str]:
        counts = self.text.drop_nulls().to_frame("value").group_by("value", maintain_order=True).len()
        return counts.sort("len", descending=True, maintain_order=True)["value"].head(most).to_list()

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
        if not _mostly_read(pl.select(pl.coalesce(AMOUNT_MARK.readings(self._first_values))).to_series()):
            return None
        first, second = sorted(AMOUNT_MARK.readings(self.text), key=pl.Series.null_count)
        return first.fill_null(second).cast(pl.Float64)

    @cached_property
    def is_time(self) -> bool:
        if self._first_values.str.contains(r"^\d+$").all() and not self.has("date time timestamp day at on created"):
            return False  # some ids look like 20250102
        first, second = DATE_ORDER.readings(self._first_values)
        return _mostly_read(first.fill_null(second))

    @cached_property
    def is_clock(self) -> bool:
        """Whether it holds times of day, without dates."""
        is_named = self.has("time") and len(self.words) <= 2 and not self.has("response ms seconds")
        are_clocks = self.values.str.zfill(6).str.contains(r"^(?:[01]\d|2[0-3])(?:\.?[0-5]\d){2}$")
        if is_named and self.fits(r"^[\d.]{5}") and are_clocks.all():
            return True
        return self.fits(r"^\d\d?[:h][0-5]\d")

    @cached_property
    def epoch_unit(self) -> str | None:
        """The unit in which its numbers are times since 1970, if they can be."""
        if self.numbers is None:
            return None
        known = self.numbers.filter(self.numbers > 0)
        for unit, per_second in {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}.items():
            if 0 < MOST * len(known) <= known.is_between(3e8 * per_second, 4e9 * per_second).sum():
                return unit
        return None

    @cached_property
    def has_decimals(self) -> bool:
        return self.numbers is not None and self.values.str.contains(r"[.,]\d").any()

    @cached_property
    def holds_cards(self) -> bool:
        count = CardCount()
        count.add(self.values)
        return count.is_beyond_chance

    @cached_property
    def holds_ips(self) -> bool:
        is_dotted = self.fits(r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}$")
        return is_dotted and not self.has("version ver build")

    @property
    def is_empty(self) -> bool:
        return self.why_not == _EMPTY or (self.use is not None and self.values.is_empty())

    @property
    def filled(self) -> float:
        return self.text.count() / max(len(self.text), 1)

    @property
    def samples(self) -> list[str]:
        return [masked(value) for value in self.values.head(3)]

    @property
    def _first_values(self) -> pl.Series:
        return self.text.drop_nulls().head(VALUES_TRIED)


def mostly(values: pl.Series, pattern: str) -> bool:
    first = values.head(VALUES_TRIED)
    return len(first) > 0 and first.str.contains(pattern).sum() >= MOST * len(first)


def _mostly_read(readings: pl.Series) -> bool:
    return len(readings) > 0 and readings.count() >= MOST * len(readings)


def profile_columns(table: Table) -> list[ColumnProfile]:
    positions = range(len(table.header))
    parts: list[list[pl.Series]] = [[] for _ in positions]
    rows, nested = 0, set[str]()
    for cells in table.batches(positions):
        # A list in a JSON object spoils its row only for a mapping that reads that key.
        spoilt = cells.faults.str.extract(_BAD_VALUE)
        nested.update(spoilt.filter(cells.faults.str.contains("an object or a list", literal=True)).drop_nulls())
        for position, column in cells.columns.items():
            parts[position].append(column.filter(cells.faults.is_null() | spoilt.is_not_null()))
        rows += len(cells.lines)
        if rows * len(parts) >= _SAMPLE_CELLS:
            break
    names = [
        f"{name}#{table.header[: position + 1].count(name)}" if name and table.header.count(name) > 1 else name
        for position, name in enumerate(table.header)
    ]
    columns = [_profile(name, part, names) for name, part in zip(names, parts, strict=True)]
    height = max((len(column.text) for column in columns), default=0)
    for each in columns:
        if repr(each.name) in nested:
            each.why_not = "it holds lists"
        each.text = each.text.extend_constant(None, height - len(each.text))
    return columns


def is_sample(columns: list[ColumnProfile]) -> bool:
    """Whether the file may have more rows than these columns."""
    return sum(len(column.text) for column in columns) >= _SAMPLE_CELLS / 2  # of which some may have been damaged


def _profile(name: str, parts: list[pl.Series], header: list[str]) -> ColumnProfile:
    try:
        column = ColumnProfile(name, without_blanks(pl.concat(map(as_text, parts))))
    except InputError:
        return ColumnProfile(name, pl.Series(dtype=pl.String), why_not=f"its type, {parts[0].dtype}, can't be read")
    if not name.strip() or header.count(name) > 1 or masked(name) != name:
        column.why_not = "it needs a short name of its own"
    elif column.values.is_empty():
        column.why_not = _EMPTY
    return column
