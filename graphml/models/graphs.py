"""A sample as tensors, and as the `HeteroData` that PyTorch Geometric's layers and explainers take."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from graphml.history.layout import sides_of
from graphml.history.sampler import BLANK, Sample
from graphml.history.schema import Schema

Relation = tuple[str, str, str]

# Node types. Users' names for links and types could be anything, so the graph numbers them instead.
SEED = "seed"
TRANSACTION = "transaction"


def entity_type(schema: Schema, link: int) -> str:
    return f"entity{sides_of(schema, link)[0]}"


def to_seed(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", SEED


def to_transaction(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", TRANSACTION


def to_entity(schema: Schema, link: int) -> Relation:
    return TRANSACTION, f"link{link}", entity_type(schema, link)


def first_links(schema: Schema) -> list[int]:
    """One link for each entity type."""
    return sorted({sides_of(schema, link)[0] for link in range(len(schema.links))})


class Batch(NamedTuple):
    """The fields of a `Sample` that a network reads, with the seeds' inputs."""

    inputs: Tensor
    seed_entities: Tensor
    entity_profiles: Tensor
    transaction_profiles: Tensor
    transaction_entities: Tensor
    neighbours: Tensor
    offsets: Tensor
    centres: Tensor  # their entity nodes, one type after another
    centre_counts: list[int]

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(field.to(device) if isinstance(field, Tensor) else field for field in self)


def as_batch(schema: Schema, sample: Sample, inputs: Tensor) -> Batch:
    types = sample.entity_ids[: sample.seed_entities.max(initial=BLANK) + 1, 1]
    centres = [np.flatnonzero(types == link) for link in first_links(schema)]
    arrays = (
        sample.seed_entities,
        sample.entity_profiles,
        sample.transaction_profiles,
        sample.transaction_entities,
        sample.neighbours,
        sample.offsets,
        np.concatenate([np.zeros(0, np.int64), *centres]),
    )
    return Batch._make((inputs, *map(torch.from_numpy, arrays), [len(nodes) for nodes in centres]))


def as_hetero_data(schema: Schema, sample: Sample, inputs: Tensor) -> HeteroData:
    data = HeteroData()
    data[SEED].x = inputs
    data[TRANSACTION].x = torch.from_numpy(sample.transaction_profiles)
    within_type = np.zeros(len(sample.entity_ids), np.int64)
    for link in first_links(schema):
        nodes = np.flatnonzero(sample.entity_ids[:, 1] == link)
        within_type[nodes] = np.arange(len(nodes))
        data[entity_type(schema, link)].x = torch.from_numpy(sample.entity_profiles[nodes])

    sides = max((len(sides_of(schema, link)) for link in first_links(schema)), default=1)
    centre, side = np.divmod(np.repeat(np.arange(len(sample.offsets) - 1), np.diff(sample.offsets)), sides)
    for link in range(len(schema.links)):
        for relation, entities in ((to_seed, sample.seed_entities), (to_transaction, sample.transaction_entities)):
            filled = np.flatnonzero(entities[:, link] != BLANK)
            edges = np.stack((within_type[entities[filled, link]], filled))
            data[relation(schema, link)].edge_index = torch.from_numpy(edges)
        siblings = sides_of(schema, link)
        chosen = (sample.entity_ids[centre, 1] == siblings[0]) & (side == siblings.index(link))
        edges = np.stack((sample.neighbours[chosen], within_type[centre[chosen]]))
        data[to_entity(schema, link)].edge_index = torch.from_numpy(edges)
    return data
