"""A column as the explorer groups, sorts and filters by it. Each group has a clause that finds exactly its rows."""

from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from graphml import humanize
from graphml.clock import to_datetime
from graphml.data.cards import display_value
from graphml.expressions.columns import AMOUNT, SCORE, TIME, Column, Columns
from graphml.expressions.parts import column_term
from graphml.expressions.terms import Rows
from graphml.expressions.values import BLANK, Floats, Texts
from graphml.expressions.writing import literal
from graphml.history.events import Ints
from investigations.explorer.periods import days_of
from scoring.conditions.parsing import quote

Cell = str | float | None  # as conditions read it: a time is in microseconds
TENTHS = np.arange(1, 10) / 10


class Facet:
    """Times go together by their day, scores by their tenth, and a feature's texts whatever their case."""

    def __init__(self, column: Column, columns: Columns, zone: str) -> None:
        self.column, self.name, self._columns, self._zone = column, columns.spelling(column), columns, zone

    def values(self, rows: Rows, places: Ints) -> Floats | Texts:
        found: Floats | Texts = column_term(self.column, self._zone).values(rows)
        return taken(found, places)

    def codes(self, values: Floats | Texts) -> Ints:
        """The same number for the rows of one group, from 0 on. Times must be in order."""
        if isinstance(values, Texts):
            folded = values if self.column.origin == "entity" else values.rewrite(str.casefold)
            return folded.codes.astype(np.int64) - BLANK
        if self.column == TIME:
            return days_of(values, ZoneInfo(self._zone))
        if self.column == SCORE:
            return np.where(np.isnan(values), len(TENTHS) + 1, np.searchsorted(TENTHS, values, "right"))
        return np.unique(values, return_inverse=True)[1]

    def clause(self, cell: Cell) -> str:
        if isinstance(cell, float) and self.column == TIME:
            return f"{self.name} == {literal(self.day(cell).isoformat())}"
        if isinstance(cell, float) and self.column == SCORE:
            low, high = _tenth(cell)
            return f"{self.name} >= {low:g}" if high == 1 else f"{low:g} <= {self.name} < {high:g}"
        return quote(self.column, cell, columns=self._columns)

    def title(self, cell: Cell) -> str:
        """Of the cell's group. A blank has none."""
        if not isinstance(cell, float):
            return display_value(cell or "")
        if self.column == TIME:
            return humanize.day(self.day(cell))
        if self.column == SCORE:
            return "{:.0%} to {:.0%}".format(*_tenth(cell))
        return f"{cell:,.4f}".removesuffix("0").removesuffix("0") if self.column == AMOUNT else literal(cell)

    def order(self, values: Floats | Texts, descending: bool = False) -> Ints:
        """The places of the values in order, with blanks last. Equal ones stay as they are."""
        keys = self._ranks(values) if isinstance(values, Texts) else values
        return np.argsort(-keys if descending else keys, kind="stable")

    def _ranks(self, values: Texts) -> Floats:
        """Numbers go by their size and before any text, and known words in their own order."""
        if self.column.words:
            return values.apply(self.column.words.index, np.nan, np.float64)
        used, places = compacted(values.codes.astype(np.int64) - BLANK)
        shown = Texts(used + BLANK, values.dictionary).apply(display_value, None, object)
        texts = pl.Series(shown.tolist(), dtype=pl.String)
        by_size = texts.cast(pl.Float64, strict=False).rank("dense")
        ranks = by_size.fill_null(texts.str.to_lowercase().rank("dense") + len(texts))
        return ranks.cast(pl.Float64).to_numpy()[places]

    def day(self, micros: float) -> date:
        return to_datetime(int(micros)).astimezone(ZoneInfo(self._zone)).date()


def taken(values: Floats | Texts, places: Ints) -> Floats | Texts:
    return Texts(values.codes[places], values.dictionary) if isinstance(values, Texts) else values[places]


def cells_of(values: Floats | Texts) -> list[Cell]:
    if isinstance(values, Texts):
        return [*values.to_list()]
    return [number if number == number else None for number in values.tolist()]


def compacted(codes: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, but without sorting. No code is negative."""
    is_used = np.bincount(codes) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[codes]


def _tenth(score: float) -> tuple[float, float]:
    below = int(np.searchsorted(TENTHS, score, "right"))
    return below / 10, (below + 1) / 10
