"""Scoring with a network, in its torch form or exported: embed each entity and day once, then run the head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.history.sampler import ONLY_BLANK
from graphml.models.graph_arrays import Arrays, Graph
from graphml.models.loaders.base import Loader, made_ahead
from graphml.models.member import Source

SEEDS_EMBEDDED_TOGETHER = 32_768  # a multiple of every loader's `seeds_at_once`


def in_pieces(centres: Ints, size: int) -> list[Ints]:
    """Like the whole, each piece starts with BLANK."""
    if len(centres) <= size:
        return [centres]
    return [np.concatenate((ONLY_BLANK, centres[first : first + size])) for first in range(1, len(centres), size)]


class Predictor(ABC):
    """A network that scores NumPy arrays: `predict` turns rows and their inputs [rows, inputs] into logits [rows].

    The torch and ONNX forms supply only the encoder and the head, so they sample and batch alike.
    """

    loader: Loader

    @abstractmethod
    def run_encoder(self, graph: Graph) -> Vector: ...

    @abstractmethod
    def run_head(self, inputs: Vector, embeddings: Vector, arrays: Arrays) -> Vector: ...

    def embeddings(self, history: History, centres: Ints) -> Vector:
        """One for each centre. The first must be BLANK."""
        loader, index = self.loader, history.index
        pieces = in_pieces(centres, loader.centres_at_once)

        def make(some: Sequence[Ints]) -> list[Graph]:
            return loader.around(index, some, [None] * len(some))

        graphs = made_ahead(pieces, make, loader.centres_sampled_together // loader.centres_at_once)
        return np.concatenate([self.run_encoder(graph)[min(at, 1) :] for at, graph in enumerate(graphs)])

    def predict(self, source: Source, rows: Ints, inputs: Vector) -> Floats:
        loader, logits = self.loader, np.empty(len(rows))
        for first in range(0, len(rows), SEEDS_EMBEDDED_TOGETHER):
            ids, centres = loader.centres(source.history.index, rows[first : first + SEEDS_EMBEDDED_TOGETHER])
            embeddings = self.look_up(source, ids)
            for start in range(0, len(centres), loader.seeds_at_once):
                for chosen, arrays in loader.groups(source, rows[first + start :][: loader.seeds_at_once]):
                    at = first + start + chosen
                    logits[at] = self.run_head(inputs[at], embeddings[centres[start + chosen]], arrays)
        return logits

    def look_up(self, source: Source, centres: Ints) -> Vector:
        return self.embeddings(source.history, centres)
