"""Sampling with known chances, weighted by money, and estimating a share with its confidence interval."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
CONFIDENCE = 0.95


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        return Interval(*(value * factor for value in self))


def chances_of(stakes: Floats, size: int) -> Floats:
    """Half of the chance is shared equally and half by money, so that neither count nor money rests on a rare pick."""
    weights = 1 + (stakes / stakes.mean() if stakes.any() else stakes)
    certain = np.zeros(len(stakes), bool)
    while not certain.all():
        chances = np.where(certain, 1, weights * (size - certain.sum()) / weights[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain |= chances >= 1
    return np.ones(len(stakes))


def draw(stakes: Floats, size: int, random: np.random.Generator) -> list[tuple[int, float]]:
    """The place and the chance of each pick. Equal steps through a shuffled list give each exactly its chance."""
    size = min(size, len(stakes))
    chances, order = chances_of(stakes, size), random.permutation(len(stakes))
    steps = np.searchsorted(np.cumsum(chances[order]), random.random() + np.arange(size), side="right")
    return [(int(place), float(chances[place])) for place in order[np.minimum(steps, len(order) - 1)]]


def share_of(hits: NDArray[np.bool_], values: Floats, chances: Floats) -> Interval:
    """The share of the population's value that lies with hits.

    The interval is Clopper and Pearson's, at the size of a simple sample that is worth as much as this weighted one.
    Unlike a normal interval, it stays wide when a small sample holds no hit.
    """
    from scipy.special import betaincinv

    weights = values / chances
    if not weights.any():
        return Interval(0, 0, 1)
    share = min(float(weights[hits].sum() / weights.sum()), 1)
    worth = weights.sum() ** 2 / (weights**2).sum()
    found, others, tail = worth * share, worth * (1 - share), (1 - CONFIDENCE) / 2
    low = betaincinv(found, others + 1, tail) if found else 0
    high = betaincinv(found + 1, others, 1 - tail) if others else 1
    return Interval(share, float(low), float(high))
