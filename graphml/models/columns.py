"""The user's own feature columns, as numbers. How each is read is learnt from the fitted rows alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphml.history.events import Ints
from graphml.history.layout import Vector

# From transactions' seqs to their "feature:<column>" text columns, in the same order.
Columns = Callable[[Ints], pl.DataFrame]

PREFIX = "feature:"
MOST_CATEGORIES = 200
RAREST_CATEGORY = 10
NUMERIC_SHARE = 0.9  # of the rows or of the distinct values: a score may often read "unknown"
LARGEST_NUMBER = 1e30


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
                common = counts.filter(pl.col("len") >= RAREST_CATEGORY).sort(
                    "len", descending=True, maintain_order=True
                )
                categories[name] = common["value"].head(MOST_CATEGORIES).to_list()
        return cls(categories)

    def encode(self, frame: pl.DataFrame, rows: int) -> Vector:
        """A category is its place in the list, and all unlisted values share the next. Blanks are NaN."""
        encoded = np.full((rows, len(self.categories)), np.nan, np.float32)
        for at, (name, known) in enumerate(self.categories.items()):
            if name not in frame.columns:
                continue
            text = frame[name].cast(pl.String)
            if known is None:
                numbers = text.cast(pl.Float64, strict=False).clip(-LARGEST_NUMBER, LARGEST_NUMBER)
            else:
                numbers = text.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Float64).fill_null(len(known))
                numbers = numbers.set(text.is_null(), None)
            encoded[:, at] = numbers.to_numpy()
        return encoded
