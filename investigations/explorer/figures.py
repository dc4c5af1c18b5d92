"""Counts, money and fraud rates of some transactions, all together or by group."""

from dataclasses import dataclass

import numpy as np

from graphml.expressions.values import Bools, Floats
from graphml.history.events import Ints
from scoring.events.totals import UNIT

UNLABELLED, FRAUD, LEGITIMATE = range(3)
PAID, DECLINED, REFUNDED = range(3)


@dataclass(frozen=True)
class Figures:
    """Money is in the base currency. An attempt paid nobody, and nor did a refund, which has a negative amount."""

    count: int
    paid: float  # completed and pending
    declined: int
    attempted: float
    refunded: float
    fraud: int
    legitimate: int
    fraud_paid: float

    @property
    def labelled(self) -> int:
        return self.fraud + self.legitimate

    @property
    def unlabelled(self) -> int:
        return self.count - self.labelled

    @property
    def rate(self) -> float | None:
        """Unlabelled rows are neither fraud nor legitimate, so they are left out."""
        return self.fraud / self.labelled if self.labelled else None


def paid_and_refunded(amounts: Floats, is_declined: Bools) -> tuple[Floats, Floats]:
    """What each row adds to those two figures."""
    kinds = _kinds(amounts, is_declined)
    return np.where(kinds == PAID, amounts, 0), np.where(kinds == REFUNDED, -amounts, 0)


def _kinds(amounts: Floats, is_declined: Bools) -> Ints:
    return np.where(is_declined, DECLINED, (amounts < 0) * REFUNDED)


class Ledger:
    """Each row's label, kind of payment and amount."""

    def __init__(self, amounts: Floats, is_declined: Bools, is_fraud: Bools, is_legitimate: Bools) -> None:
        self._classes = 3 * (is_fraud * FRAUD + is_legitimate * LEGITIMATE) + _kinds(amounts, is_declined)
        self._units = np.rint(np.abs(amounts) * UNIT)

    def tally(self, groups: Ints | int = 0, size: int = 1) -> "Tally":
        """`groups` has each row's, from 0 to below `size`."""
        cells, shape = 9 * groups + self._classes, (size, 3, 3)
        counts, units = np.bincount(cells, minlength=9 * size), np.bincount(cells, self._units, 9 * size)
        return Tally(counts.reshape(shape), units.astype(np.float64, copy=False).reshape(shape))


@dataclass(frozen=True)
class Tally:
    """By group, label and kind of payment."""

    counts: Ints
    units: Floats

    def of(self, groups: Ints | int) -> Figures:
        """Of one group, or of several together."""
        counts, units = (each[groups].reshape(-1, 3, 3).sum(axis=0) for each in (self.counts, self.units))
        return Figures(
            count=int(counts.sum()),
            paid=float(units[:, PAID].sum() / UNIT),
            declined=int(counts[:, DECLINED].sum()),
            attempted=float(units[:, DECLINED].sum() / UNIT),
            refunded=float(units[:, REFUNDED].sum() / UNIT),
            fraud=int(counts[FRAUD].sum()),
            legitimate=int(counts[LEGITIMATE].sum()),
            fraud_paid=float(units[FRAUD, PAID] / UNIT),
        )

    def ranked(self, rank: str) -> Ints:
        """The groups by "count", "paid", "fraud" or "rate", greatest first. Among equals, the larger comes first."""
        by_label = np.einsum("glk->lg", self.counts)
        sizes, labelled = by_label.sum(axis=0), by_label[FRAUD] + by_label[LEGITIMATE]
        keys = {
            "count": sizes,
            "paid": self.units[:, :, PAID].sum(axis=1),
            "fraud": by_label[FRAUD],
            "rate": np.where(labelled, by_label[FRAUD] / np.maximum(labelled, 1), -1),
        }
        return np.lexsort((-sizes, -keys[rank]))
