"""A beam search for the few clauses that together fit the chosen rows best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphml.expressions.values import Floats
from graphml.rule_search.cuts import Clause

MOST_CLAUSES = 3
LEAST_COVERAGE = 0.4
WIDTH = 24
_CLAUSE_PRICE = 0.008  # in units of fit


class Found(NamedTuple):
    clauses: tuple[int, ...]  # places in the list that was searched
    fit: float


def fit(coverage: Floats, cost: Floats) -> Floats:
    """An F-measure in which hitting a good row is twice as bad as missing a chosen one.

    Both arguments are relative to the number of chosen rows.
    """
    return 2 * coverage / (coverage + 1 + 2 * cost)


def gain(coverage: Floats, cost: Floats, whole_cost: float) -> Floats:
    """FOIL's information gain. Unlike the fit, it favours a broad start that further clauses can narrow."""
    return coverage * np.log(np.maximum(coverage, 1e-9) / (coverage + cost + 1e-9) * (1 + whole_cost))


class BeamSearch:
    def __init__(self, clauses: Sequence[Clause], worth: Floats, cost: Floats) -> None:
        """`worth` adds up to 1 over the chosen rows, and `cost` is on the same scale for the others."""
        self._hits = np.array([clause.hits for clause in clauses]).T.copy()
        self._weights = np.array([worth, cost], np.float32)
        self._subjects = np.array([clause.subject for clause in clauses])
        # A few rows fit many conditions by chance, so each clause has more to prove.
        self._prices = np.array([clause.price for clause in clauses]) * (_CLAUSE_PRICE + 0.1 / np.count_nonzero(worth))
        self._whole_cost = float(cost.sum())
        self._extended: dict[tuple[int, ...], Floats] = {}

    def best(self, without: Sequence[str] = ()) -> Found | None:
        """The best condition that tests none of those subjects."""
        best, beam = None, [tuple[int, ...]()]
        for _ in range(MOST_CLAUSES):
            promising: dict[tuple[str, ...], Found] = {}
            for start in beam:
                coverage, cost = self._extend(start)
                is_new = ~np.isin(self._subjects, [*without, *self._subjects[list(start)]])
                prices = self._prices + self._prices[list(start)].sum()
                fits, gains = fit(coverage, cost) - prices, gain(coverage, cost, self._whole_cost) - prices
                for place in np.flatnonzero(is_new & (coverage >= LEAST_COVERAGE)).tolist():
                    clauses = tuple(sorted((*start, place)))
                    if best is None or fits[place] > best.fit + 1e-6:
                        best = Found(clauses, float(fits[place]))
                    # One place in the beam for each set of subjects, or the cuts of one number would fill it.
                    subjects = tuple(self._subjects[list(clauses)])
                    if subjects not in promising or gains[place] > promising[subjects].fit + 1e-6:
                        promising[subjects] = Found(clauses, float(gains[place]))
            beam = [found.clauses for found in sorted(promising.values(), key=lambda found: -found.fit)[:WIDTH]]
        return best

    def gains(self) -> Floats:
        """Of each clause by itself."""
        coverage, cost = self._extend(())
        return gain(coverage, cost, self._whole_cost)

    def _extend(self, start: tuple[int, ...]) -> Floats:
        """The coverage and cost of those clauses with each other one."""
        if start not in self._extended:
            rows = np.flatnonzero(self._hits[:, list(start)].all(axis=1))
            self._extended[start] = (self._weights[:, rows] @ self._hits[rows].astype(np.float32)).astype(np.float64)
        return self._extended[start]
