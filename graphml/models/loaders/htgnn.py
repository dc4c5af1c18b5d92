"""The loader of `htgnn`: entities' earlier transactions, cut into frames of a day."""

from collections.abc import Sequence

import numpy as np

from graphml.clock import DAY
from graphml.history import sampler
from graphml.history.events import Ints
from graphml.history.layout import DAY_START, Index, sides_of
from graphml.history.sampler import AS_OF, LINK
from graphml.history.schema import Schema
from graphml.models.graph_arrays import Graph, Relation, edges, padded, places_within, type_number, type_numbers
from graphml.models.loaders.base import Loader, Rngs

NEAR, FAR = 1, 2  # hops
FAN_OUT = {NEAR: 8, FAR: 3}


def transactions_at(hop: int) -> str:
    return f"transaction{hop}"


def frames_at(hop: int, number: int) -> str:
    return f"frame{hop}of{number}"


def into_frame(schema: Schema, hop: int, link: int) -> Relation:
    return transactions_at(hop), f"link{link}", frames_at(hop, type_number(schema, link))


class HtgnnLoader(Loader):
    centres_at_once = 1024
    seeds_at_once = 1024
    centres_sampled_together = 1024

    def around(self, index: Index, pieces: Sequence[Ints], rngs: Rngs) -> list[Graph]:
        return [self._two_hops(index, centres) for centres in pieces]

    def _two_hops(self, index: Index, centres: Ints) -> Graph:
        graph: Graph = {}
        rows = _add_frames(graph, self.schema, index, NEAR, centres)
        # A transaction meets its entities as they were at the end of the frame before its own.
        ids, nodes = sampler.link_entities(index, rows, index.rows[rows, DAY_START])
        graph[transactions_at(NEAR)]["entities"] = padded(nodes)
        _add_frames(graph, self.schema, index, FAR, ids)
        return graph


def _add_frames(graph: Graph, schema: Schema, index: Index, hop: int, ids: Ints) -> Ints:
    """Add the entities' newest transactions, and a frame for each entity and day that has any. Returns their rows.

    A frame's features are the entity's at the end of that day, and how long ago that was. An entity's frames make
    one of its type's `sequences`, in time order. `places` counts through all types' sequences from 1; 0 is none.
    """
    earlier = sampler.newest_transactions(index, ids, FAN_OUT[hop])
    entities, links = earlier.edges(ids, index)
    rows = earlier.rows[earlier.nodes]
    days = index.rows[rows, DAY_START]
    days_ago = (ids[entities, AS_OF] - days + DAY // 2) // DAY
    _, firsts, frames = np.unique((entities << 16) - days_ago, return_index=True, return_inverse=True)
    frame_ids = ids[entities[firsts]]
    frame_ids[:, AS_OF] = np.minimum(frame_ids[:, AS_OF], days[firsts] + DAY)
    recency = np.log(days_ago[firsts], dtype=np.float32)
    features = np.column_stack((sampler.describe_entities(index, frame_ids), recency))
    owners = entities[firsts]
    steps = np.arange(len(owners)) - np.searchsorted(owners, owners)

    targets = places_within(frame_ids[:, LINK])
    places, taken = np.zeros(len(ids), np.int64), 1
    for number in type_numbers(schema):
        chosen = frame_ids[:, LINK] == number
        members, sequence, lengths = np.unique(owners[chosen], return_inverse=True, return_counts=True)
        sequences = np.zeros((len(members) + 1, FAN_OUT[hop] * len(sides_of(schema, number))), np.int64)
        sequences[sequence, steps[chosen]] = targets[chosen]
        last = padded(lengths - 1)
        graph[frames_at(hop, number)] = {"x": padded(features[chosen]), "sequences": sequences, "last": last}
        places[members] = taken + np.arange(len(members))
        taken += len(sequences)
    profiles = sampler.describe_transactions(index, earlier.rows, earlier.days)
    graph[transactions_at(hop)] = {"x": padded(profiles), "places": places}
    for link in range(len(schema.links)):
        chosen = links == link
        graph[into_frame(schema, hop, link)] = edges(earlier.nodes[chosen], targets[frames[chosen]], rows[chosen], link)
    return earlier.rows
