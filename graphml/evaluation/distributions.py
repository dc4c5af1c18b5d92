"""Histograms of scores, and their calibration: Brier score, expected calibration error and reliability bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import BAD, GOOD, UNKNOWN, Floats, Ints

RELIABILITY_BINS = 10
HISTOGRAM_BINS = 20


def calibration(fraud: NDArray[np.bool_], probabilities: Floats) -> dict[str, Any]:
    bins = np.minimum((probabilities * RELIABILITY_BINS).astype(np.int64), RELIABILITY_BINS - 1)
    rows, expected, found = (np.bincount(bins, weights) for weights in (None, probabilities, fraud))
    return {
        "brier": float(np.mean((probabilities - fraud) ** 2)),
        "ece": float(np.abs(expected - found).sum() / len(fraud)),
        "expected_frauds": float(expected.sum()),
        "reliability": [
            {"rows": int(rows[at]), "score": float(expected[at] / rows[at]), "fraud_rate": float(found[at] / rows[at])}
            for at in np.flatnonzero(rows)
        ],
    }


def histogram(labels: Ints, scores: Floats, span: tuple[float, float] | None) -> dict[str, list[float]]:
    """Counts by label over `span`, or over the scores' own range. Blank scores are left out."""
    given = ~np.isnan(scores)
    low, high = span or ((scores[given].min(), scores[given].max()) if given.any() else (0, 1))
    steps = np.linspace(0, 1, HISTOGRAM_BINS + 1)
    edges = np.sort(np.clip(low * (1 - steps) + high * steps, low, high))
    kinds = {"fraud": BAD, "legitimate": GOOD, "unlabelled": UNKNOWN}
    counts = {kind: np.histogram(scores[given & (labels == label)], edges)[0].tolist() for kind, label in kinds.items()}
    return {"edges": edges.tolist()} | counts
