"""Average precision, AUC and their curves for several scores on the same labelled rows, with paired intervals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.evaluation.bootstrap import interval, resampled_ap
from graphml.evaluation.metrics import curve, ranking_quality
from graphml.history.events import Floats, Ints

CURVE_POINTS = 200


class ScoreComparison:
    def __init__(self, fraud: NDArray[np.bool_], scores: dict[str, Floats], blocks: Ints, draws: Floats) -> None:
        self.fraud, self._scores, self._blocks, self._draws = fraud, scores, blocks, draws
        self._quality = {name: ranking_quality(fraud, each) for name, each in scores.items()}
        self._replicates = {name: resampled_ap(fraud, each, blocks, draws) for name, each in scores.items()}

    def within(self, chosen: NDArray[np.bool_]) -> "ScoreComparison":
        scores = {name: each[chosen] for name, each in self._scores.items()}
        return ScoreComparison(self.fraud[chosen], scores, self._blocks[chosen], self._draws)

    def quality(self, name: str) -> dict[str, Any]:
        quality = self._quality[name]
        return {"ap": quality["ap"], "ap_interval": interval(self._replicates[name]), "auc": quality["auc"]}

    def gain(self, name: str, over: str) -> dict[str, Any] | None:
        """The difference in average precision. Both scores see the same resamples, so what they share cancels."""
        ours, theirs = self._quality[name]["ap"], self._quality[over]["ap"]
        if ours is None or theirs is None:
            return None
        return {"ap": ours - theirs, "interval": interval(self._replicates[name] - self._replicates[over])}

    def curves(self, name: str) -> dict[str, list[float]] | None:
        """Enough points to draw precision against recall, and recall against the false positive rate."""
        if self._quality[name]["ap"] is None:
            return None
        flagged = curve(self.fraud, self._scores[name])
        false_rate = flagged.legitimate / flagged.legitimate[-1]
        # Both ends of every stretch that the curves cross, so that the jump over a tie keeps its shape.
        after = np.searchsorted(flagged.recall + false_rate, np.linspace(0, 2, CURVE_POINTS))
        kept = np.unique(np.concatenate((after, np.maximum(after - 1, 0))))
        figures = {"recall": flagged.recall, "precision": flagged.precision, "false_positive_rate": false_rate}
        return {figure: values[kept].round(5).tolist() for figure, values in figures.items()}
