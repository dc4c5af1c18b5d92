"""Entities' earlier transactions cut into frames of a day, as `htgnn` reads them."""

import numpy as np
import torch
from torch_geometric.data import HeteroData

from graphml.clock import DAY
from graphml.history.events import Ints
from graphml.history.layout import DAY_START, Index
from graphml.history.sampler import AS_OF, LINK, describe_entities, describe_transactions, newest_transactions
from graphml.history.schema import Schema
from graphml.models.graphs import Relation, add_edges, places_within, type_number, type_numbers


def transactions_at(hop: int) -> str:
    return f"transaction{hop}"


def frames_at(hop: int, number: int) -> str:
    return f"frame{hop}of{number}"


def into_frame(schema: Schema, hop: int, link: int) -> Relation:
    return transactions_at(hop), f"link{link}", frames_at(hop, type_number(schema, link))


def add_frames(data: HeteroData, schema: Schema, index: Index, hop: int, ids: Ints, fan_out: int) -> Ints:
    """Add the entities' newest transactions, and a frame for each entity and day that has any. Returns their rows.

    Frames are in time order for one entity after another. Each has its `entity` node, and its `step` among that
    entity's frames. Its features are the entity's at the end of that day, and how long ago that was.
    """
    earlier = newest_transactions(index, ids, fan_out)
    entities, links = earlier.edges(ids, index)
    rows = earlier.rows[earlier.nodes]
    days = index.rows[rows, DAY_START]
    days_ago = (ids[entities, AS_OF] - days + DAY // 2) // DAY
    _, firsts, frames = np.unique((entities << 16) - days_ago, return_index=True, return_inverse=True)
    frame_ids = ids[entities[firsts]]
    frame_ids[:, AS_OF] = np.minimum(frame_ids[:, AS_OF], days[firsts] + DAY)
    features = np.column_stack((describe_entities(index, frame_ids), np.log(days_ago[firsts], dtype=np.float32)))
    owners = entities[firsts]
    steps = np.arange(len(owners)) - np.searchsorted(owners, owners)

    data[transactions_at(hop)].x = torch.from_numpy(describe_transactions(index, earlier.rows, earlier.days))
    for number in type_numbers(schema):
        chosen, store = frame_ids[:, LINK] == number, data[frames_at(hop, number)]
        store.x, store.entity, store.step = (torch.from_numpy(each[chosen]) for each in (features, owners, steps))
    targets = places_within(frame_ids[:, LINK])[frames]
    for link in range(len(schema.links)):
        chosen = links == link
        add_edges(data, into_frame(schema, hop, link), earlier.nodes[chosen], targets[chosen], rows[chosen], link)
    return earlier.rows
