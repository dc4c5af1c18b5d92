"""The blend of a model's members: a weighted sum of their logits, turned into one calibrated probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from graphml.history.events import Floats


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    bias: float

    def probability(self, logits: dict[str, Floats]) -> Floats:
        return np.asarray(expit(sum(weight * logits[name] for name, weight in self.weights.items()) + self.bias))
