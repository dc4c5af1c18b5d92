"""Sketches of a column's distribution on one day, and the distance between sketches, which measures its drift."""

import zlib
from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np
import polars as pl

QUANTILES = 50
BUCKETS = 32
FEWEST_DAYS = 3


class Sketch(TypedDict):
    rows: int
    quantiles: list[float]  # of the values that are numbers
    buckets: list[int]  # how many of the others hash to each; empty if there are none


def sketch_of(column: pl.Series) -> Sketch:
    """The sketch of a column of numbers or text, without nulls. It keeps no text."""
    numbers = column.cast(pl.Float64, strict=False)
    is_number = numbers.is_finite().fill_null(False)
    ordered = np.sort(numbers.filter(is_number).to_numpy())
    places = (2 * np.arange(QUANTILES) + 1) * len(ordered) // (2 * QUANTILES)
    buckets = [0] * BUCKETS * (len(ordered) < len(column))
    for text, count in column.filter(~is_number).cast(pl.String).rename("text").value_counts().iter_rows():
        buckets[zlib.crc32(text.encode()) % BUCKETS] += count
    return {"rows": len(column), "quantiles": ordered[places].tolist() if len(ordered) else [], "buckets": buckets}


def drifts(day: Mapping[str, Sketch], earlier: Sequence[Mapping[str, Sketch]]) -> dict[str, tuple[float, int]]:
    """For each column, its distance from the earlier days, and the number of its rows."""
    found = {}
    for key, sketch in day.items():
        if len(usual := [each[key] for each in earlier if key in each]) >= FEWEST_DAYS:
            found[key] = (distance(sketch, usual), sketch["rows"])
    return found


def distance(day: Sketch, usual: Sequence[Sketch]) -> float:
    """From 0 to 1: the Kolmogorov-Smirnov distance of numbers, or the total variation distance of text."""
    shares, usual_shares = np.array(_shares(day)), np.mean([_shares(each) for each in usual], axis=0)
    apart = np.abs(shares - usual_shares).sum() / 2
    pooled = np.sort(np.concatenate([each["quantiles"] for each in usual]))
    if day["quantiles"] and len(pooled):
        points = np.concatenate([day["quantiles"], pooled])
        below = np.searchsorted(day["quantiles"], points, "right") / len(day["quantiles"])
        usually_below = np.searchsorted(pooled, points, "right") / len(pooled)
        apart += np.abs(below - usually_below).max() * min(shares[-1], usual_shares[-1])
    return float(apart)


def _shares(sketch: Sketch) -> list[float]:
    """Of each bucket, and last of numbers."""
    buckets = sketch["buckets"] or [0] * BUCKETS
    return [count / sketch["rows"] for count in (*buckets, sketch["rows"] - sum(buckets))]
