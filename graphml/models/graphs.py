"""Names and small tools for the `HeteroData` that PyTorch Geometric's layers and explainers take."""

import warnings

import numpy as np
import torch
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, MessagePassing

from graphml.history.events import Ints
from graphml.history.layout import sides_of
from graphml.history.schema import Schema

Relation = tuple[str, str, str]

SEED = "seed"  # the transactions being scored


def type_number(schema: Schema, link: int) -> int:
    """Users' names for links and types could be anything, so a graph numbers each type by its first link."""
    return sides_of(schema, link)[0]


def type_numbers(schema: Schema) -> list[int]:
    return sorted({type_number(schema, link) for link in range(len(schema.links))})


def places_within(types: Ints) -> Ints:
    """Each node's number among the nodes of its own type."""
    places = np.empty(len(types), np.int64)
    for number in np.unique(types):
        chosen = types == number
        places[chosen] = np.arange(chosen.sum())
    return places


def add_edges(
    data: HeteroData, relation: Relation, sources: Ints, targets: Ints, rows: Ints, links: Ints | int
) -> None:
    """`rows` and `links` name the transaction and link that each edge stands for."""
    data[relation].edge_index = torch.from_numpy(np.stack((sources, targets)))
    data[relation].rows = rows
    data[relation].links = np.broadcast_to(links, len(rows))


def hetero_layer(convs: dict[Relation, MessagePassing]) -> HeteroConv:
    # PyG warns of node types that a layer doesn't update. Ours leave them out on purpose.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return HeteroConv(convs)
