"""The ways to attribute a network's score to its edges. Pages import this without loading the engine."""

from enum import StrEnum


class AttributionMethod(StrEnum):
    INTEGRATED_GRADIENTS = "integrated_gradients"
    GNNEXPLAINER = "gnnexplainer"

    @property
    def label(self) -> str:
        return "GNNExplainer" if self is AttributionMethod.GNNEXPLAINER else "Integrated Gradients"


DEFAULT_METHOD = AttributionMethod.INTEGRATED_GRADIENTS
