"""Training examples: which labelled rows are mature, their subsampling, and the split for validation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY, STRAGGLER_GAP, to_datetime
from graphml.history.events import BAD, GOOD, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.models.catalogue import FEWEST_OF_EACH

MATURE_COVERAGE = 0.8
REPORTED_SHARE = 0.9
CHECKED_SHARE = 0.2
MOST_FRAUDS = 40_000
LEGITIMATE_PER_FRAUD = 25
FEWEST_LEGITIMATE, MOST_LEGITIMATE = 20_000, 250_000
MOST_CELLS = 80_000_000
SPREAD_ROWS = 50_000
MOST_KINDS, FEWEST_OF_KIND = 12, 20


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
    """The rows that may be fitted, in time order, and whether each is fraud."""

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


def _fraud_is_known_until(history: History, source: str | None, known_by: int, now: int) -> int:
    """Rows after this time may be fraud that is yet to be reported. Coverage doesn't show that: fraud is too rare."""
    known_at, rows, values = history.label_events(known_by)
    # Labels loaded in bulk, long after the data ends, say nothing of how long a report takes.
    timely = (values == BAD) & (known_at <= now) & history.is_of(source, rows)
    if timely.sum() < FEWEST_OF_EACH:
        return known_by
    later = np.unique(np.append(known_at[known_at > now], now))
    labels_end = later[np.append(np.diff(later) > STRAGGLER_GAP, True).argmax()]
    return int(labels_end - np.quantile(known_at[timely] - history.times[rows[timely]], REPORTED_SHARE))


def rows_between(history: History, first: int | None, end: int, source: str | None = None) -> Ints:
    """A source's rows that aren't voided, in time order."""
    times = history.times
    rows = np.flatnonzero((times < end) & (first is None or times >= first) & ~history.voided & history.is_of(source))
    return rows[np.argsort(times[rows], kind="stable")]


def _choices(history: History, source: str | None, rows: Ints, known_by: int) -> tuple[Labelled, Labelled]:
    """The rows that are old enough for either label, and all that could be fitted at a pinch."""
    times, wait = history.times, history.schema.source(source).legitimate_after
    # An export says nothing of chargebacks after its end, however long ago that is.
    matured_by = history.now_of(source, before=known_by)
    labels = history.labels(rows, known_by, matured_by)
    known, fraud = labels != UNKNOWN, labels == BAD
    if wait is None:
        mature = known & (np.arange(len(rows)) < (_mature(times[rows], labels) if len(rows) else 0))
        mature &= times[rows] <= _fraud_is_known_until(history, source, known_by, matured_by)
        caveat = "Too few rows are old enough for either label, so newer ones were fitted."
        fallback = Labelled(rows[known], fraud[known], caveat)
    else:
        mature = times[rows] + wait <= matured_by
        caveat = "Too few rows are older than legitimate_after, so newer ones counted as legitimate."
        fallback = Labelled(rows, fraud, caveat)
    return Labelled(rows[mature], fraud[mature]), fallback


def labelled_rows(
    history: History, known_by: int, fit_from: int | None, fit_until: int, source: str | None = None
) -> Labelled:
    """The soundest set of labels that is large enough. If none is, the largest."""
    for choice in _choices(history, source, rows_between(history, fit_from, fit_until, source), known_by):
        if choice.enough:
            return choice
    # In an installation that began without labels, all there are may be verdicts on the days that are held back.
    _, everything = _choices(history, source, rows_between(history, fit_from, known_by, source), known_by)
    return replace(everything, provisional="Older rows have too few labels, so the newest days were fitted too.")


def subsample(labelled: Labelled, width: int, rng: np.random.Generator) -> tuple[Ints, NDArray[np.bool_], Floats]:
    """Rows, labels and weights, few enough that time and memory stay bounded whatever the size of the data."""
    frauds, legitimate = np.flatnonzero(labelled.fraud), np.flatnonzero(~labelled.fraud)
    room = MOST_CELLS // width
    kept_frauds = min(len(frauds), MOST_FRAUDS, room // 3)
    wanted = min(max(LEGITIMATE_PER_FRAUD * kept_frauds, FEWEST_LEGITIMATE), MOST_LEGITIMATE, room - kept_frauds)
    kept_legitimate = min(len(legitimate), wanted)
    drawn = rng.permutation(frauds)[:kept_frauds], rng.permutation(legitimate)[:kept_legitimate]
    chosen = np.sort(np.concatenate(drawn))
    fraud = labelled.fraud[chosen]
    return labelled.rows[chosen], fraud, np.where(fraud, len(frauds) / kept_frauds, len(legitimate) / kept_legitimate)


def spread(rows: Ints) -> Ints:
    """An even sample, large enough to learn a column's values or quantiles from."""
    return rows[:: -(-len(rows) // SPREAD_ROWS)]


def common_kinds(history: History, scored: str | None, end: int) -> tuple[tuple[str | None, str], ...]:
    """The kinds of event that get features: the commonest on each other source before a time, if it has several."""
    found: list[tuple[str | None, str]] = []
    for source in history.schema.sources:
        if source.kind and source != history.schema.source(scored):
            kinds = history.kinds[history.is_of(source.name) & (history.times < end) & ~history.voided]
            codes, counts = np.unique(kinds, return_counts=True)
            named = zip(counts.tolist(), map(history.kind_names.get, codes.tolist()), strict=True)
            common = sorted((-count, name) for count, name in named if name and FEWEST_OF_KIND <= count < len(kinds))
            found += [(source.name, name) for _, name in common[:MOST_KINDS]]
    return tuple(found)


def describe_rows(history: History, rows: Ints, notes: list[str]) -> dict[str, Any]:
    """The start of a model's metrics. Each note gives a reason why the model is provisional."""
    first, last = (to_datetime(time).isoformat() for time in history.times[rows[[0, -1]]].tolist())
    return {
        "fitted_rows": len(rows),
        "fitted_from": first,
        "fitted_until": last,
        "provisional": bool(notes),
        "notes": notes,
    }
