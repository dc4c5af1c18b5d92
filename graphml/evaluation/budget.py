"""Recall at a daily review budget: what analysts catch who review each day's highest scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graphml.history.events import Floats, Ints

DEFAULT_SHARE = 0.01
SMALLEST_DEFAULT = 5
CURVE_REACH, CURVE_POINTS = 4, 40


def default_budget(rows: int, days: int) -> int:
    return max(round(DEFAULT_SHARE * rows / days), SMALLEST_DEFAULT)


def budgets_around(budget: int) -> Ints:
    """The budgets at which the curve of recall is drawn."""
    return np.unique(np.linspace(0, CURVE_REACH * budget, CURVE_POINTS + 1).astype(np.int64))


@dataclass(frozen=True)
class DailyQueue:
    """Each row's rank in its day. Figures average over every order of tied rows, so file order favours no score."""

    days: Ints
    ahead: Ints  # rows of the same day with a higher score
    tied: Ints  # rows of the same day with the same score, this one included

    @classmethod
    def rank(cls, days: Ints, scores: Floats) -> "DailyQueue":
        frame = pl.DataFrame({"day": days, "score": scores})
        first, last = (
            frame.select(pl.col("score").rank(method, descending=True).over("day").cast(pl.Int64)).to_series()
            for method in ("min", "max")
        )
        return cls(days, (first - 1).to_numpy(), (last - first + 1).to_numpy())

    def take(self, chosen: Ints) -> "DailyQueue":
        return DailyQueue(self.days[chosen], self.ahead[chosen], self.tied[chosen])

    def reviewed(self, budget: int) -> Floats:
        """Each row's chance of a review."""
        return np.asarray(np.clip((budget - self.ahead) / self.tied, 0, 1))

    def rings_reached(self, rings: Ints, budget: int) -> float:
        """How many of the rows' rings have a member reviewed."""
        members = pl.DataFrame({"ring": rings, "day": self.days, "ahead": self.ahead})
        # Members in one tie compete for its places: each one that misses out leaves fewer rows to choose from.
        rivals = members.select(pl.int_range(pl.len()).over("ring", "day", "ahead")).to_series().to_numpy()
        missed = 1 - np.clip((budget - self.ahead) / (self.tied - rivals), 0, 1)
        by_ring = members.with_columns(missed=missed).group_by("ring", maintain_order=True)
        return float((1 - by_ring.agg(pl.col("missed").product())["missed"].to_numpy()).sum())
