"""The loader of `sage`: an entity's newest transactions, and all their entities."""

from collections.abc import Sequence

import numpy as np

from graphml.history.events import Ints
from graphml.history.layout import NO_LINK, SIBLINGS, Index
from graphml.history.sampler import FAN_OUT, LINK, Sample, sample
from graphml.history.schema import Schema
from graphml.models.graph_arrays import Graph, padded, type_number, type_numbers
from graphml.models.loaders.base import Loader, Rngs
from graphml.models.member import Shape

TRANSACTION = "transaction"
ENTITY = "entity"


def entity_type(schema: Schema, link: int) -> str:
    return f"entity{type_number(schema, link)}"


class SageLoader(Loader):
    centres_at_once = 512
    seeds_at_once = 1024
    centres_sampled_together = 32_768

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._types = [(entity_type(self.schema, number), number) for number in type_numbers(self.schema)]

    def around(self, index: Index, pieces: Sequence[Ints], rngs: Rngs) -> list[Graph]:
        sides = index.links.shape[1] - SIBLINGS
        return [self._in_fixed_shapes(each, sides) for each in sample(index, pieces, rngs)]

    def _in_fixed_shapes(self, around: Sample, sides: int) -> Graph:
        """Centres go one type after another, each led by BLANK. Bags of neighbours are filled up with shares of 0."""
        earlier = around.transactions
        counts = (earlier.offsets[1:] - earlier.offsets[:-1]).reshape(-1, sides, 1)
        filled = np.arange(FAN_OUT) < counts
        bags = np.full(filled.shape, len(earlier.rows))
        bags[filled] = earlier.nodes
        shares = (filled / np.maximum(counts, 1)).astype(np.float32)

        graph: Graph = {
            TRANSACTION: {"x": padded(around.transaction_profiles), "entities": padded(around.transaction_entities)}
        }
        types = around.entity_ids[: len(bags), LINK]
        places, taken, blank = np.empty(len(bags), np.int64), 0, types == NO_LINK
        for name, number in self._types:
            (centres,) = ((types == number) | blank).nonzero()
            graph[name] = {"centres": centres, "bags": bags[centres], "shares": shares[centres]}
            places[centres] = taken + np.arange(len(centres))
            taken += len(centres)
        real = (around.entity_ids[:, LINK, None] != NO_LINK).astype(np.float32)
        graph[ENTITY] = {"x": around.entity_profiles, "real": real, "places": places}
        return graph
