"""The `trees` member: a fitted LightGBM booster, scored through `Forest`."""

import sys
from dataclasses import dataclass
from functools import cached_property

import lightgbm

from graphml.history.events import Floats, Ints
from graphml.history.layout import Vector
from graphml.models.compiled_trees import Forest
from graphml.models.member import Source

# torch and LightGBM each bring an OpenMP runtime, and on macOS the two crash unless one keeps to a single thread.
# Elsewhere, 0 lets LightGBM use every core.
THREADS = 1 if sys.platform == "darwin" else 0


@dataclass(frozen=True)
class Trees:
    booster: lightgbm.Booster

    @cached_property
    def forest(self) -> Forest:
        return Forest.of(self.booster.dump_model())

    def predict(self, source: Source, rows: Ints, inputs: Vector) -> Floats:
        return self.forest.logits(inputs)

    def dump(self) -> bytes:
        return self.booster.model_to_string().encode()

    @classmethod
    def restore(cls, content: bytes) -> "Trees":
        return cls(lightgbm.Booster(model_str=content.decode()))
