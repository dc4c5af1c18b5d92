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
NUMERIC_SHARE = 0.95
LARGEST_NUMBER = 1e30


@dataclass(frozen=True)
class ColumnEncoder:
    categories: dict[str, list[str] | None]  # for each column its known values, commonest first, or None for numbers

    @classmethod
    def fit(cls, frame: pl.DataFrame) -> "ColumnEncoder":
        categories: dict[str, list[str] | None] = {}
        for name in sorted(frame.columns):
            values = frame[name].drop_nulls().alias("value")
            if values.cast(pl.Float64, strict=False).count() >= NUMERIC_SHARE * len(values):
                categories[name] = None
            else:
                counts = values.value_counts().filter(pl.col("count") >= RAREST_CATEGORY)
                commonest = counts.sort("count", "value", descending=True).head(MOST_CATEGORIES)
                categories[name] = commonest["value"].to_list()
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
