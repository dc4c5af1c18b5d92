"""From the members' logits to one calibrated probability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from graphml.history.events import Floats

PRIOR_STRENGTH = 20.0  # keeps the weights near an even mix when there are few frauds to learn them from
SMALLEST_WEIGHT = 0.05  # every member has a say, so that what explains a member bears on the score


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    bias: float

    @classmethod
    def fit(cls, logits: dict[str, Floats], fraud: NDArray[np.bool_], weight: Floats) -> "Blend":
        """Logistic regression on rows that no member was fitted on. `weight` undoes their subsampling."""
        design = np.column_stack((*logits.values(), np.ones(len(fraud))))
        even = 1 / len(logits)

        def loss(terms: Floats) -> tuple[float, Floats]:
            blended, drift = design @ terms, np.append(terms[:-1] - even, 0)
            value = weight @ (np.logaddexp(0, blended) - fraud * blended) + PRIOR_STRENGTH * drift @ drift
            return float(value), design.T @ (weight * (expit(blended) - fraud)) + 2 * PRIOR_STRENGTH * drift

        bounds = [(SMALLEST_WEIGHT, None)] * len(logits) + [(None, None)]
        *weights, bias = minimize(loss, [even] * len(logits) + [0.0], jac=True, bounds=bounds).x.tolist()
        return cls(dict(zip(logits, weights, strict=True)), bias)

    def probability(self, logits: dict[str, Floats]) -> Floats:
        return np.asarray(expit(sum(weight * logits[name] for name, weight in self.weights.items()) + self.bias))
