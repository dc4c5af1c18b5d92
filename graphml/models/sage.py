"""Heterogeneous GraphSAGE (Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs", 2017).

`graph` and `forward` are the PyTorch Geometric form, which explainers use. `encode` and `decide` give the same numbers
from the same weights, faster: they fold each projection into the layer after it, and compute only what the next reads.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, linear, pad
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, SAGEConv

from graphml.history.borrowing import holders
from graphml.history.events import Ints
from graphml.history.layout import Vector, sides_of
from graphml.history.node_features import ENTITY_WIDTH, TRANSACTION_WIDTH
from graphml.history.sampler import BLANK, LINK, sample
from graphml.history.schema import Schema
from graphml.models.graph_arrays import SEED, Graph, Relation, edges, places_within, type_numbers
from graphml.models.loaders.sage import ENTITY, TRANSACTION, SageLoader, entity_type
from graphml.models.member import Shape, Source
from graphml.models.network import Network, Recipe, Tensors, hetero_layer, to_hetero
from graphml.models.tabular import Dropout, InputEncoder, ProfileScale

WIDTH = 128
DROPOUT = 0.2


def to_seed(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", SEED


def to_transaction(schema: Schema, link: int) -> Relation:
    return entity_type(schema, link), f"link{link}", TRANSACTION


def to_entity(schema: Schema, link: int) -> Relation:
    return TRANSACTION, f"link{link}", entity_type(schema, link)


def _layer(relations: list[Relation], root_weight: bool = True) -> HeteroConv:
    return hetero_layer({relation: SAGEConv(WIDTH, WIDTH, root_weight=root_weight) for relation in relations})


def _fused(layer: HeteroConv, relations: list[Relation]) -> tuple[Tensor, list[Tensor], Tensor]:
    """A sum of SAGE layers is one linear map of a node and its neighbours' means: root, neighbour and bias terms."""
    convs = [layer.convs[relation] for relation in relations]
    root = torch.stack([conv.lin_r.weight for conv in convs]).sum(0)
    return root, [conv.lin_l.weight for conv in convs], torch.stack([conv.lin_l.bias for conv in convs]).sum(0)


class Sage(Network):
    recipe = Recipe(learning_rate=6e-3, weight_decay=0.3, bfloat16_on_cpu=True)
    loader_kind = SageLoader

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.schema = schema = shape.schema
        links = range(len(schema.links))
        types = [entity_type(schema, link) for link in type_numbers(schema)]
        self.entity_scale, self.transaction_scale = ProfileScale(ENTITY_WIDTH), ProfileScale(TRANSACTION_WIDTH)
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
            Dropout(DROPOUT), nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), Dropout(DROPOUT), nn.Linear(WIDTH, 1)
        )

    def graph(self, source: Source, rows: Ints, inputs: Vector) -> HeteroData:
        schema, index = self.schema, source.history.index
        centre_ids, seed_entities = self.loader.centres(index, rows)
        (around,) = sample(index, [centre_ids], [None])
        earlier, types = around.transactions, around.entity_ids[:, LINK]
        graph: Graph = {SEED: {"x": inputs}, TRANSACTION: {"x": around.transaction_profiles}}
        for number in type_numbers(schema):
            graph[entity_type(schema, number)] = {"x": around.entity_profiles[types == number]}

        places = places_within(types)
        centres, centre_links = earlier.edges(around.entity_ids, index)
        for link, held_by in enumerate(holders(index, rows).T):
            ends = (to_seed, seed_entities, held_by), (to_transaction, around.transaction_entities, earlier.rows)
            for relation, entities, linked in ends:
                filled = np.flatnonzero(entities[:, link] != BLANK)
                graph[relation(schema, link)] = edges(places[entities[filled, link]], filled, linked[filled], link)
            nodes, targets = earlier.nodes[centre_links == link], places[centres[centre_links == link]]
            graph[to_entity(schema, link)] = edges(nodes, targets, earlier.rows[nodes], link)
        return to_hetero(graph)

    def fit_scales(self, data: HeteroData) -> None:
        self.own.standardise.fit(data[SEED].x)
        self.entity_scale.fit(torch.cat([data[name].x for name in self.second_norm]))
        self.transaction_scale.fit(data[TRANSACTION].x)

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        nodes = {name: project(self._scaled(name, x_dict[name])) for name, project in self.project.items()}
        for layer, norms in ((self.first, self.first_norm), (self.second, self.second_norm)):
            nodes = {name: norms[name](summed).relu() for name, summed in layer(nodes, edge_index_dict).items()}
        own = self.own(x_dict[SEED])
        return self._score(own, self.gather({**nodes, SEED: own}, edge_index_dict)[SEED])

    def decide(self, inputs: Tensor, embeddings: Tensor, arrays: dict[str, Tensor]) -> Tensor:
        """[seeds] logits from [seeds, inputs] and [seeds, links, WIDTH]."""
        convs = [self.gather.convs[to_seed(self.schema, link)].lin_l for link in range(len(self.schema.links))]
        weight, bias = torch.cat([conv.weight for conv in convs], 1), torch.stack([conv.bias for conv in convs]).sum(0)
        return self._score(self.own(inputs), linear(embeddings.flatten(1), weight, bias))

    def encode(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: Tensors) -> Tensor:
        """[centres, WIDTH]. BLANK's embedding is zeros."""
        schema, real = self.schema, data[ENTITY]["real"]
        entities = self._scaled(ENTITY, x_dict[ENTITY]) * real
        transactions = self._scaled(TRANSACTION, x_dict[TRANSACTION])
        hidden = self._hidden_transactions(transactions, embedding(data[TRANSACTION]["entities"], entities))

        bags, shares = (torch.cat([data[name][field] for name in self.second_norm]) for field in ("bags", "shares"))
        counts = [data[name]["bags"].shape[0] for name in self.second_norm]
        means = [torch.split(_means(values, bags, shares), counts) for values in (transactions, hidden)]
        embeddings = []
        for link, raw, deep in zip(type_numbers(schema), *means, strict=True):
            name, relations = entity_type(schema, link), [to_entity(schema, side) for side in sides_of(schema, link)]
            centres = data[name]["centres"]
            root, weights, bias = _fused(self.first, relations)
            folded = [root @ self._projection(name), *(each @ self._projection(TRANSACTION) for each in weights)]
            first = _apply(torch.cat(folded, 1), bias, embedding(centres, entities), raw)
            root, weights, bias = _fused(self.second, relations)
            second = _apply(torch.cat((root, *weights), 1), bias, self.first_norm[name](first).relu(), deep)
            embeddings.append(self.second_norm[name](second).relu() * embedding(centres, real).to(second.dtype))
        return embedding(data[ENTITY]["places"], torch.cat(embeddings))

    def _hidden_transactions(self, transactions: Tensor, entities: Tensor) -> Tensor:
        """The first layer's output is by far the largest tensor, so its LayerNorm is worked out on the narrow input."""
        schema, norm = self.schema, self.first_norm[TRANSACTION]
        assert isinstance(norm, nn.LayerNorm)
        root, weights, bias = _fused(self.first, [to_transaction(schema, link) for link in range(len(schema.links))])
        own = root @ self._projection(TRANSACTION) + pad(bias.unsqueeze(1), (TRANSACTION_WIDTH, 0))
        folded = [weight @ self._projection(entity_type(schema, link)) for link, weight in enumerate(weights)]
        weight = torch.cat((own, *folded), dim=1)
        weight = weight - weight.mean(0)

        joined = torch.cat((transactions, entities.flatten(1)), dim=1)
        variance = (joined @ (weight.T @ weight / WIDTH) * joined).sum(1, keepdim=True).relu()
        return linear(joined * (variance + norm.eps).rsqrt(), norm.weight.unsqueeze(1) * weight, norm.bias).relu_()

    def _scaled(self, node_type: str, profiles: Tensor) -> Tensor:
        scale = self.transaction_scale if node_type == TRANSACTION else self.entity_scale
        return pad(scale(profiles), (0, 1), value=1.0)

    def _projection(self, node_type: str) -> Tensor:
        return self.project[node_type].get_parameter("weight")

    def _score(self, own: Tensor, gathered: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.cat((own, gathered), dim=1).relu())
        return logits.squeeze(1)


def _means(values: Tensor, bags: Tensor, shares: Tensor) -> Tensor:
    """[centres, sides * width]"""
    if torch.compiler.is_exporting():  # ONNX has bags only as a slow loop
        return (shares.unsqueeze(2) @ embedding(bags, values)).flatten(1)
    weights = shares.flatten(0, 1).to(values.dtype)
    return embedding_bag(bags.flatten(0, 1), values, mode="sum", per_sample_weights=weights).view(len(bags), -1)


def _apply(weight: Tensor, bias: Tensor, own: Tensor, means: Tensor) -> Tensor:
    """Types with fewer sides than the most leave the last means unread."""
    return linear(torch.cat((own, means[:, : weight.shape[1] - own.shape[1]]), dim=1), weight, bias)
