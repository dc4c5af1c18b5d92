"""The fitting of a blend's weights and calibration, on rows that no member saw. `weight` undoes subsampling."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import Floats
from graphml.models.blend import Blend

SHARES = np.linspace(0, 0.7, 8)
SMALLEST_SHARE = 0.05  # the network always has a say, so that what explains it bears on the score
HALF_TRUST_FRAUDS = 100  # a share found on so few frauds is partly luck, and is halved
SLOPE_PRIOR = 10.0
SMALLEST_SLOPE = 0.05


def _share(first: Floats, second: Floats, fraud: NDArray[np.bool_], weight: Floats) -> float:
    precisions = [ranking_quality(fraud, first + share * (second - first), weight)["ap"] or 0.0 for share in SHARES]
    trust = fraud.sum() / (fraud.sum() + HALF_TRUST_FRAUDS)
    return max(float(SHARES[np.argmax(precisions)] * trust), SMALLEST_SHARE)


def _calibrate(logits: Floats, fraud: NDArray[np.bool_], weight: Floats) -> tuple[float, float]:
    """Platt scaling. The prior keeps the slope finite when a few frauds are perfectly separated."""

    def loss(terms: Floats) -> tuple[float, Floats]:
        slope, bias = terms
        scaled = slope * logits + bias
        errors = weight * (expit(scaled) - fraud)
        value = weight @ (np.logaddexp(0, scaled) - fraud * scaled) + SLOPE_PRIOR * (slope - 1) ** 2
        return float(value), np.array([errors @ logits + 2 * SLOPE_PRIOR * (slope - 1), errors.sum()])

    slope, bias = minimize(loss, [1.0, 0.0], jac=True, bounds=[(SMALLEST_SLOPE, None), (None, None)]).x.tolist()
    return slope, bias


def fit_blend(logits: dict[str, Floats], fraud: NDArray[np.bool_], weight: Floats) -> Blend:
    """The first member is the base, and each later one gets the share that raises average precision most."""
    (base, mixed), *others = logits.items()
    shares = {base: 1.0}
    for name, theirs in others:
        share = _share(mixed, theirs, fraud, weight)
        shares = {earlier: (1 - share) * part for earlier, part in shares.items()} | {name: share}
        mixed = mixed + share * (theirs - mixed)
    slope, bias = _calibrate(mixed, fraud, weight)
    return Blend({name: slope * share for name, share in shares.items()}, bias)
