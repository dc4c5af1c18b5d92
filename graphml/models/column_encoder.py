"""The encoder of the user's own feature columns as float32 [rows, columns], learnt from the fitted rows alone."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from graphml.data.canonical_names import fold_word
from graphml.data.mapping import Mapping
from graphml.history.events import Floats, Ints

if TYPE_CHECKING:  # or whoever names a column would load Numba
    from graphml.history.layout import Vector

# From transactions' seqs to their "feature:<column>" text columns, in the same order.
Columns = Callable[[Ints], pl.DataFrame]
Cells = list[dict[str, str | None]]  # the same, by row

PREFIX = "feature:"
MOST_CATEGORIES = 200
RAREST_CATEGORY = 10
NUMERIC_SHARE = 0.9  # of the rows or of the distinct values: a score may often read "unknown"
LARGEST_NUMBER = 1e30
FEW_ROWS = 64  # up to here, Python is done before Polars has planned its query
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)  # as Polars reads


class ColumnsByRow(ABC):
    """`Columns` that are kept by row. For a few rows, making a data frame would cost more than their score."""

    @abstractmethod
    def __call__(self, seqs: Ints) -> pl.DataFrame: ...

    @abstractmethod
    def by_row(self, seqs: Ints) -> Cells: ...


def result_columns(names: Iterable[str], mapping: Mapping) -> list[str]:
    """The features that share a source with the row's result, which a live payment doesn't have yet."""
    if mapping.completed is None:
        return []
    sources = set(mapping.sources(mapping.completed.column))
    for column in (*mapping.time.columns, *mapping.amount.columns):
        sources -= mapping.sources(column).keys()
    return [name for name in names if sources & mapping.sources(name.removeprefix(PREFIX)).keys()]


def without_result(frame: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    return frame.drop(result_columns(frame.columns, mapping))


def _encoded(text: str | None, codes: dict[str, int] | None) -> float:
    if text is None:
        return math.nan
    return _number(text) if codes is None else codes.get(text, len(codes))


def _number(text: str) -> float:
    return max(-LARGEST_NUMBER, min(float(text), LARGEST_NUMBER)) if _NUMBER.fullmatch(text) else math.nan


def _mostly_numbers(values: pl.Series) -> bool:
    return values.cast(pl.Float64, strict=False).count() >= NUMERIC_SHARE * len(values)


@dataclass(frozen=True)
class ColumnEncoder:
    categories: dict[str, list[str] | None]  # for each column its known values, commonest first, or None for numbers

    @classmethod
    def fit(cls, frame: pl.DataFrame) -> "ColumnEncoder":
        categories: dict[str, list[str] | None] = {}
        for name in sorted(frame.columns):
            values = frame[name].drop_nulls().alias("value")
            if _mostly_numbers(values) or _mostly_numbers(values.unique()):
                categories[name] = None
            else:
                # Ties keep the order of first appearance: a hashed card's text differs from key to key.
                counts = values.to_frame().group_by("value", maintain_order=True).len()
                counts = counts.sort("len", descending=True, maintain_order=True)
                common = counts.filter(pl.col("len") >= RAREST_CATEGORY)
                categories[name] = common["value"].head(MOST_CATEGORIES).to_list()
        return cls(categories)

    def as_completed(self, mapping: Mapping) -> dict[str, float]:
        """For each column that tells the result: its value on a row that went through, or else its commonest."""
        words = mapping.completed.values if mapping.completed else ()
        folded, values = set(map(fold_word, words)), {}
        for name in result_columns(self.categories, mapping):
            if (known := self.categories[name]) is None:
                values[name] = _number(words[0])
            else:
                values[name] = next((at for at, text in enumerate(known) if fold_word(text) in folded), 0)
        return values

    def read(self, columns: Columns, seqs: Ints) -> "Vector":
        if isinstance(columns, ColumnsByRow) and len(seqs) <= FEW_ROWS:
            return self._encode_few(columns.by_row(seqs))
        return self.encode(columns(seqs), len(seqs))

    def encode(self, frame: pl.DataFrame, rows: int) -> "Vector":
        """A category is its place in the list, and all unlisted values share the next. Blanks are NaN."""
        if rows <= FEW_ROWS:
            return self._encode_few(frame.rows(named=True) if frame.width else [{}] * rows)
        encoded = np.full((rows, len(self.categories)), np.nan, np.float32)
        present = set(frame.columns)
        for at, name in enumerate(self.categories):
            if name in present:
                encoded[:, at] = self._encode_many(name, frame.get_column(name))
        return encoded

    @cached_property
    def _codes(self) -> dict[str, dict[str, int] | None]:
        return {
            name: None if known is None else {text: at for at, text in enumerate(known)}
            for name, known in self.categories.items()
        }

    def _encode_few(self, rows: Cells) -> "Vector":
        lines = [[_encoded(row.get(name), codes) for name, codes in self._codes.items()] for row in rows]
        return np.array(lines, np.float32).reshape(len(rows), len(self._codes))

    def _encode_many(self, name: str, texts: pl.Series) -> Floats:
        texts, known = texts.cast(pl.String), self.categories[name]
        if known is None:
            return texts.cast(pl.Float64, strict=False).clip(-LARGEST_NUMBER, LARGEST_NUMBER).to_numpy()
        codes = texts.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Float64).fill_null(len(known))
        return codes.set(texts.is_null(), None).to_numpy()
