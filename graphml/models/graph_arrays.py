"""A network's input as plain arrays, laid out like PyTorch Geometric's `HeteroData`. Serving needs no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Ints
from graphml.history.layout import sides_of
from graphml.history.schema import Schema

Relation = tuple[str, str, str]
Arrays = dict[str, NDArray[Any]]
Graph = dict[str | Relation, Arrays]

SEED = "seed"  # the transactions being scored
ORIGINS = ("rows", "links")  # the transaction and the link that each edge stands for; networks don't read them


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


def edges(sources: Ints, targets: Ints, rows: Ints, links: Ints | int) -> Arrays:
    return {"edge_index": np.stack((sources, targets)), "rows": rows, "links": np.broadcast_to(links, len(rows))}


def padded(array: NDArray[Any]) -> NDArray[Any]:
    """The array with a last line that nothing counts, since an exported network can't take an empty set of nodes."""
    return np.concatenate((array, np.zeros((1, *array.shape[1:]), array.dtype)))


def input_name(key: str | Relation, name: str) -> str:
    """What an exported network calls one of a graph's arrays."""
    return f"{key if isinstance(key, str) else '_'.join(key)}_{name}"
