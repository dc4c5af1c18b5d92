"""Which rows a model learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.errors import InputError
from graphml.history.events import BAD, GOOD, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector

FEWEST_OF_EACH = 20
MATURE_COVERAGE = 0.8
CHECKED_SHARE = 0.2
MOST_FRAUDS = 40_000
LEGITIMATE_PER_FRAUD = 25
FEWEST_LEGITIMATE, MOST_LEGITIMATE = 20_000, 250_000
MOST_CELLS = 80_000_000


@dataclass(frozen=True)
class Examples:
    """Labelled rows in time order. A row's weight is how many rows it stands for after subsampling."""

    rows: Ints
    fraud: NDArray[np.bool_]
    weight: Floats
    inputs: Vector

    def take(self, chosen: Ints | slice) -> "Examples":
        return Examples(self.rows[chosen], self.fraud[chosen], self.weight[chosen], self.inputs[chosen])

    def split(self) -> tuple["Examples", "Examples"]:
        """Earlier rows to fit, and later ones to check the fit on. Both hold fraud and legitimate rows."""
        frauds = np.flatnonzero(self.fraud)
        boundary = int(frauds[int(len(frauds) * (1 - CHECKED_SHARE))])
        legitimate = ~self.fraud
        if min(legitimate[:boundary].sum(), legitimate[boundary:].sum()) >= FEWEST_OF_EACH * CHECKED_SHARE:
            return self.take(slice(boundary)), self.take(slice(boundary, None))
        # The two kinds hardly overlap in time, so each is cut at its own boundary.
        kinds = (frauds, np.flatnonzero(legitimate))
        later = np.sort(np.concatenate([kind[int(len(kind) * (1 - CHECKED_SHARE)) :] for kind in kinds]))
        return self.take(np.setdiff1d(np.arange(len(self.rows)), later)), self.take(later)


@dataclass(frozen=True)
class Labelled:
    rows: Ints
    fraud: NDArray[np.bool_]
    provisional: str | None = None  # why the labels can't be fully trusted

    @property
    def enough(self) -> bool:
        return bool(min(self.fraud.sum(), (~self.fraud).sum()) >= FEWEST_OF_EACH)


def _mature(times: Ints, labels: Ints) -> int:
    """How many of the rows, which are in time order, are old enough for either label.

    One label usually arrives sooner than the other, which skews recent days. Those days give themselves away: a smaller
    share of their rows is labelled than on the median day that has both labels.
    """
    _, firsts, counts = np.unique(times // DAY, return_index=True, return_counts=True)
    frauds, legitimate = (np.add.reduceat(labels == value, firsts, dtype=np.int64) for value in (BAD, GOOD))
    coverage, both = (frauds + legitimate) / counts, (frauds > 0) & (legitimate > 0)
    if not both.any():
        return 0
    last = np.flatnonzero((coverage >= MATURE_COVERAGE * np.median(coverage[both])) & (legitimate > 0))[-1]
    return int(firsts[last] + counts[last])


def labelled_rows(history: History, known_by: int, fit_from: int | None, fit_until: int) -> Labelled:
    times = history.times
    rows = np.flatnonzero((times < fit_until) & (fit_from is None or times >= fit_from))
    rows = rows[np.argsort(times[rows], kind="stable")]
    # An export says nothing of chargebacks after its end, however long ago that is.
    matured_by = min(known_by, int(times[times < known_by].max(initial=np.iinfo(np.int64).min)))
    labels = history.labels(rows, known_by, matured_by)
    known, fraud = labels != UNKNOWN, labels == BAD

    wait = history.schema.legitimate_after
    if wait is not None:
        mature = times[rows] + wait <= matured_by
    else:
        mature = np.arange(len(rows)) < (_mature(times[rows], labels) if len(rows) else 0)
    choices = [
        Labelled(rows[known & mature], fraud[known & mature]),
        Labelled(rows[known], fraud[known], "Too few rows are old enough for either label, so newer ones were fitted.")
        if wait is None
        else Labelled(
            rows, fraud, "Too few rows are older than legitimate_after, so newer ones counted as legitimate."
        ),
    ]
    for choice in choices:
        if choice.enough:
            return choice
    only_fraud = wait is None and fraud.any() and not (labels == GOOD).any()
    raise InputError(
        f"Too few labels to train on. It takes {FEWEST_OF_EACH} of each kind, and the {len(rows):,} transactions that "
        f"may be fitted have {fraud.sum():,} known frauds and {(~choices[-1].fraud).sum():,} known to be legitimate."
        + (' If only fraud is ever labelled, set legitimate_after = "60d" in the mapping.' if only_fraud else "")
    )


def subsample(labelled: Labelled, width: int, rng: np.random.Generator) -> tuple[Ints, NDArray[np.bool_], Floats]:
    """Rows, labels and weights, few enough that time and memory stay bounded whatever the size of the data."""
    frauds, legitimate = np.flatnonzero(labelled.fraud), np.flatnonzero(~labelled.fraud)
    room = MOST_CELLS // width
    kept_frauds = min(len(frauds), MOST_FRAUDS, room // 3)
    wanted = min(max(LEGITIMATE_PER_FRAUD * kept_frauds, FEWEST_LEGITIMATE), MOST_LEGITIMATE, room - kept_frauds)
    kept_legitimate = min(len(legitimate), wanted)
    chosen = np.sort(
        np.concatenate((rng.permutation(frauds)[:kept_frauds], rng.permutation(legitimate)[:kept_legitimate]))
    )
    fraud = labelled.fraud[chosen]
    return labelled.rows[chosen], fraud, np.where(fraud, len(frauds) / kept_frauds, len(legitimate) / kept_legitimate)
