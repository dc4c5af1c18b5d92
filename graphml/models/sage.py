"""Heterogeneous GraphSAGE, after Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs".

`forward` is the PyTorch Geometric form, which explainers use. `logits` gives the same numbers from the same weights,
faster: it folds each projection into the layer after it, and computes only the nodes that the next layer reads.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, linear, pad
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, SAGEConv

from graphml.history.events import Ints
from graphml.history.layout import Vector, sides_of
from graphml.history.profiles import ENTITY_WIDTH, TRANSACTION_WIDTH
from graphml.history.sampler import BLANK, LINK, sample
from graphml.history.schema import Schema
from graphml.models.graphs import SEED, Relation, add_edges, hetero_layer, places_within, type_number, type_numbers
from graphml.models.member import Shape, Source
from graphml.models.network import Network, Recipe
from graphml.models.tabular import InputEncoder, Standardise

WIDTH = 128
DROPOUT = 0.2
TRANSACTION = "transaction"


def entity_type(schema: Schema, link: int) -> str:
    return f"entity{type_number(schema, link)}"


def to_seed(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", SEED


def to_transaction(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", TRANSACTION


def to_entity(schema: Schema, link: int) -> Relation:
    return TRANSACTION, f"link{link}", entity_type(schema, link)


class Batch(NamedTuple):
    """A `Sample` as tensors, with the seeds' inputs."""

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


def _layer(relations: list[Relation], root_weight: bool = True) -> HeteroConv:
    return hetero_layer({relation: SAGEConv(WIDTH, WIDTH, root_weight=root_weight) for relation in relations})


def _fused(layer: HeteroConv, relations: list[Relation]) -> tuple[Tensor, list[Tensor], Tensor]:
    """A sum of SAGE layers is one linear map of a node and its neighbours' means: root, neighbour and bias terms."""
    convs = [layer.convs[relation] for relation in relations]
    root = torch.stack([conv.lin_r.weight for conv in convs]).sum(0)
    return root, [conv.lin_l.weight for conv in convs], torch.stack([conv.lin_l.bias for conv in convs]).sum(0)


class Sage(Network):
    recipe = Recipe(learning_rate=6e-3, weight_decay=0.3)
    scoring_batch = 4096

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.schema = schema = shape.schema
        links = range(len(schema.links))
        types = [entity_type(schema, link) for link in type_numbers(schema)]
        self.entity_scale, self.transaction_scale = Standardise(ENTITY_WIDTH), Standardise(TRANSACTION_WIDTH)
        # A column of ones takes the place of a bias, so that a projection commutes with a mean over no neighbours.
        self.project = nn.ModuleDict({name: nn.Linear(ENTITY_WIDTH + 1, WIDTH, bias=False) for name in types})
        self.project[TRANSACTION] = nn.Linear(TRANSACTION_WIDTH + 1, WIDTH, bias=False)
        self.first = _layer([relation(schema, link) for link in links for relation in (to_transaction, to_entity)])
        self.first_norm = nn.ModuleDict({name: nn.LayerNorm(WIDTH) for name in (*types, TRANSACTION)})
        self.second = _layer([to_entity(schema, link) for link in links])
        self.second_norm = nn.ModuleDict({name: nn.LayerNorm(WIDTH) for name in types})
        self.gather = _layer([to_seed(schema, link) for link in links], root_weight=False)
        self.own = InputEncoder(shape, WIDTH)
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 1)
        )

    def graph(self, source: Source, rows: Ints, inputs: Vector, rng: np.random.Generator | None = None) -> HeteroData:
        schema, index = self.schema, source.history.index
        around = sample(index, rows, rng)
        earlier, types = around.transactions, around.entity_ids[:, LINK]
        data = HeteroData()
        data[SEED].x = torch.from_numpy(inputs)
        data[TRANSACTION].x = torch.from_numpy(around.transaction_profiles)
        for number in type_numbers(schema):
            data[entity_type(schema, number)].x = torch.from_numpy(around.entity_profiles[types == number])

        places = places_within(types)
        centres, centre_links = earlier.edges(around.entity_ids, index)
        ends = (to_seed, around.seed_entities, rows), (to_transaction, around.transaction_entities, earlier.rows)
        for link in range(len(schema.links)):
            for relation, entities, linked in ends:
                filled = np.flatnonzero(entities[:, link] != BLANK)
                add_edges(data, relation(schema, link), places[entities[filled, link]], filled, linked[filled], link)
            nodes, targets = earlier.nodes[centre_links == link], places[centres[centre_links == link]]
            add_edges(data, to_entity(schema, link), nodes, targets, earlier.rows[nodes], link)
        return data

    def batch(self, source: Source, rows: Ints, inputs: Vector, rng: np.random.Generator | None = None) -> Batch:
        around = sample(source.history.index, rows, rng)
        types = around.entity_ids[: around.seed_entities.max() + 1, LINK]
        centres = [np.flatnonzero(types == number) for number in type_numbers(self.schema)]
        arrays = (
            inputs,
            around.seed_entities,
            around.entity_profiles,
            around.transaction_profiles,
            around.transaction_entities,
            around.transactions.nodes,
            around.transactions.offsets,
            np.concatenate(centres),
        )
        return Batch._make((*map(torch.from_numpy, arrays), [len(nodes) for nodes in centres]))

    def fit_scales(self, data: HeteroData) -> None:
        self.own.standardise.fit(data[SEED].x)
        self.entity_scale.fit(torch.cat([data[name].x for name in self.second_norm]))
        self.transaction_scale.fit(data[TRANSACTION].x)

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        nodes = {name: project(self._scaled(name, x_dict[name])) for name, project in self.project.items()}
        for layer, norms in ((self.first, self.first_norm), (self.second, self.second_norm)):
            nodes = {name: norms[name](summed).relu() for name, summed in layer(nodes, edge_index_dict).items()}
        own = self.own(x_dict[SEED])
        return self._decide(own, self.gather({**nodes, SEED: own}, edge_index_dict)[SEED])

    def logits(self, batch: Batch) -> Tensor:
        embeddings = self._embed(batch)
        convs = [self.gather.convs[to_seed(self.schema, link)].lin_l for link in range(len(self.schema.links))]
        weight, bias = torch.cat([conv.weight for conv in convs], 1), torch.stack([conv.bias for conv in convs]).sum(0)
        gathered = linear(embedding(batch.seed_entities, embeddings).flatten(1), weight, bias)
        return self._decide(self.own(batch.inputs), gathered)

    def _scaled(self, node_type: str, profiles: Tensor) -> Tensor:
        scale = self.transaction_scale if node_type == TRANSACTION else self.entity_scale
        return pad(scale(profiles), (0, 1), value=1.0)

    def _projection(self, node_type: str) -> Tensor:
        return self.project[node_type].get_parameter("weight")

    def _decide(self, own: Tensor, gathered: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.cat((own, gathered), dim=1).relu())
        return logits.squeeze(1)

    def _embed(self, batch: Batch) -> Tensor:
        """An embedding for each centre, and zeros for BLANK."""
        schema, links = self.schema, range(len(self.schema.links))
        entities = self._scaled(SEED, batch.entity_profiles)
        entities[BLANK] = 0
        transactions = self._scaled(TRANSACTION, batch.transaction_profiles)
        project_transaction = self._projection(TRANSACTION)

        root, weights, bias = _fused(self.first, [to_transaction(schema, link) for link in links])
        folded = [weight @ self._projection(entity_type(schema, link)) for link, weight in enumerate(weights)]
        joined = torch.cat((transactions, embedding(batch.transaction_entities, entities).flatten(1)), dim=1)
        # The bias rides on the column of ones, which saves a pass over the largest tensor.
        own_weight = root @ project_transaction + pad(bias.unsqueeze(1), (TRANSACTION_WIDTH, 0))
        hidden = linear(joined, torch.cat((own_weight, *folded), dim=1))
        hidden = self.first_norm[TRANSACTION](hidden).relu_()

        def means(values: Tensor) -> tuple[Tensor, ...]:
            bags = embedding_bag(batch.neighbours, values, batch.offsets, mode="mean", include_last_offset=True)
            by_centre = bags.view(len(batch.centres) + 1, -1)
            return torch.split(by_centre.index_select(0, batch.centres), batch.centre_counts)

        embeddings = []
        by_type = torch.split(entities.index_select(0, batch.centres), batch.centre_counts)
        for link, own, raw, deep in zip(type_numbers(schema), by_type, means(transactions), means(hidden), strict=True):
            name, relations = entity_type(schema, link), [to_entity(schema, side) for side in sides_of(schema, link)]
            root, weights, bias = _fused(self.first, relations)
            weight = torch.cat((root @ self._projection(name), *(each @ project_transaction for each in weights)), 1)
            first = self.first_norm[name](_apply(weight, bias, own, raw)).relu()
            root, weights, bias = _fused(self.second, relations)
            embeddings.append(self.second_norm[name](_apply(torch.cat((root, *weights), 1), bias, first, deep)).relu())
        stacked = torch.cat(embeddings)
        return stacked.new_zeros(len(stacked) + 1, WIDTH).index_copy(0, batch.centres, stacked)


def _apply(weight: Tensor, bias: Tensor, own: Tensor, means: Tensor) -> Tensor:
    """Types with fewer sides than the most leave the last means unread."""
    return linear(torch.cat((own, means[:, : weight.shape[1] - own.shape[1]]), dim=1), weight, bias)
