"""Average precision, AUC, and the precision-recall curve. A row's weight is how many rows it stands for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Floats


class Curve(NamedTuple):
    """The frauds and legitimate rows that are flagged at each distinct score, from the highest down."""

    frauds: Floats
    legitimate: Floats

    @property
    def precision(self) -> Floats:
        return np.asarray(self.frauds / (self.frauds + self.legitimate))

    @property
    def recall(self) -> Floats:
        return np.asarray(self.frauds / self.frauds[-1])


def curve(fraud: NDArray[np.bool_], scores: Floats, weight: Floats | None = None) -> Curve:
    order = np.argsort(-scores)
    last_of_score = np.append(np.diff(scores[order]) != 0, True)
    weight = np.ones(len(order)) if weight is None else weight[order]
    return Curve(np.cumsum(weight * fraud[order])[last_of_score], np.cumsum(weight * ~fraud[order])[last_of_score])


def ranking_quality(fraud: NDArray[np.bool_], scores: Floats, weight: Floats | None = None) -> dict[str, float | None]:
    """Average precision and area under the ROC curve, which need both kinds of row."""
    counted = np.ones(len(fraud)) if weight is None else weight
    quality: dict[str, float | None] = {"rows": round(counted.sum()), "frauds": round(counted[fraud].sum())}
    if fraud.all() or not fraud.any():
        return quality | {"ap": None, "auc": None}
    flagged = curve(fraud, scores, weight)
    ap = np.diff(flagged.recall, prepend=0) @ flagged.precision
    auc = np.trapezoid(np.append(0, flagged.recall), np.append(0, flagged.legitimate / flagged.legitimate[-1]))
    return quality | {"ap": float(ap), "auc": float(auc)}
