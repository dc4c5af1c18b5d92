"""Heterogeneous GraphSAGE, after Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs".

`forward` is the PyTorch Geometric form, which explainers use. `logits` gives the same numbers from the same weights,
faster: it folds each projection into the layer after it, and computes only the nodes that the next layer reads.
"""

import warnings

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, linear, pad
from torch_geometric.nn import HeteroConv, SAGEConv

from graphml.history.layout import sides_of
from graphml.history.profiles import ENTITY_WIDTH, TRANSACTION_WIDTH
from graphml.history.sampler import BLANK
from graphml.history.schema import Schema
from graphml.models.graphs import (
    SEED,
    TRANSACTION,
    Batch,
    Relation,
    entity_type,
    first_links,
    to_entity,
    to_seed,
    to_transaction,
)
from graphml.models.tabular import InputEncoder, Standardise

WIDTH = 128
DROPOUT = 0.2


def _layer(relations: list[Relation], root_weight: bool = True) -> HeteroConv:
    # PyG warns of node types that a layer doesn't update. Later layers leave them out on purpose.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return HeteroConv({relation: SAGEConv(WIDTH, WIDTH, root_weight=root_weight) for relation in relations})


def _fused(layer: HeteroConv, relations: list[Relation]) -> tuple[Tensor, list[Tensor], Tensor]:
    """A sum of SAGE layers is one linear map of a node and its neighbours' means: its root, neighbour and bias terms."""
    convs = [layer.convs[relation] for relation in relations]
    root = torch.stack([conv.lin_r.weight for conv in convs]).sum(0)
    return root, [conv.lin_l.weight for conv in convs], torch.stack([conv.lin_l.bias for conv in convs]).sum(0)


class Sage(nn.Module):
    def __init__(self, schema: Schema, inputs: int, category_counts: dict[int, int]) -> None:
        super().__init__()
        self.schema = schema
        links = range(len(schema.links))
        types = [entity_type(schema, link) for link in first_links(schema)]
        self.entity_scale, self.transaction_scale = Standardise(ENTITY_WIDTH), Standardise(TRANSACTION_WIDTH)
        # A column of ones takes the place of a bias, so that a projection commutes with a mean over no neighbours.
        self.project = nn.ModuleDict({name: nn.Linear(ENTITY_WIDTH + 1, WIDTH, bias=False) for name in types})
        self.project[TRANSACTION] = nn.Linear(TRANSACTION_WIDTH + 1, WIDTH, bias=False)
        self.first = _layer([relation(schema, link) for link in links for relation in (to_transaction, to_entity)])
        self.first_norm = nn.ModuleDict({name: nn.LayerNorm(WIDTH) for name in (*types, TRANSACTION)})
        self.second = _layer([to_entity(schema, link) for link in links])
        self.second_norm = nn.ModuleDict({name: nn.LayerNorm(WIDTH) for name in types})
        self.gather = _layer([to_seed(schema, link) for link in links], root_weight=False)
        self.own = InputEncoder(inputs, category_counts, WIDTH)
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 1)
        )

    def fit_scales(self, batch: Batch) -> None:
        self.own.standardise.fit(batch.inputs)
        self.entity_scale.fit(batch.entity_profiles)
        self.transaction_scale.fit(batch.transaction_profiles)

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor]) -> Tensor:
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

    def _decide(self, own: Tensor, gathered: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.cat((own, gathered), dim=1).relu())
        return logits.squeeze(1)

    def _embed(self, batch: Batch) -> Tensor:
        """An embedding for each centre, and zeros for BLANK."""
        schema, links = self.schema, range(len(self.schema.links))
        entities = self._scaled(SEED, batch.entity_profiles)
        entities[BLANK] = 0
        transactions = self._scaled(TRANSACTION, batch.transaction_profiles)
        project_transaction = self.project[TRANSACTION].weight

        root, weights, bias = _fused(self.first, [to_transaction(schema, link) for link in links])
        folded = [weight @ self.project[entity_type(schema, link)].weight for link, weight in enumerate(weights)]
        joined = torch.cat((transactions, embedding(batch.transaction_entities, entities).flatten(1)), dim=1)
        hidden = linear(joined, torch.cat((root @ project_transaction, *folded), dim=1), bias)
        hidden = self.first_norm[TRANSACTION](hidden).relu_()

        def means(values: Tensor) -> tuple[Tensor, ...]:
            bags = embedding_bag(batch.neighbours, values, batch.offsets, mode="mean", include_last_offset=True)
            by_centre = bags.view(len(batch.centres) + 1, -1)
            return by_centre.index_select(0, batch.centres).split(batch.centre_counts)

        embeddings = []
        by_type = entities.index_select(0, batch.centres).split(batch.centre_counts)
        for link, own, raw, deep in zip(first_links(schema), by_type, means(transactions), means(hidden), strict=True):
            name, relations = entity_type(schema, link), [to_entity(schema, side) for side in sides_of(schema, link)]
            root, weights, bias = _fused(self.first, relations)
            weight = torch.cat((root @ self.project[name].weight, *(each @ project_transaction for each in weights)), 1)
            first = self.first_norm[name](_apply(weight, bias, own, raw)).relu()
            root, weights, bias = _fused(self.second, relations)
            embeddings.append(self.second_norm[name](_apply(torch.cat((root, *weights), 1), bias, first, deep)).relu())
        stacked = torch.cat(embeddings)
        return stacked.new_zeros(len(stacked) + 1, WIDTH).index_copy(0, batch.centres, stacked)


def _apply(weight: Tensor, bias: Tensor, own: Tensor, means: Tensor) -> Tensor:
    """Types with fewer sides than the most leave the last means unread."""
    return linear(torch.cat((own, means[:, : weight.shape[1] - own.shape[1]]), dim=1), weight, bias)
