"""The heterogeneous temporal graph network of Nguyen and Le, ICAART 2025 (doi:10.5220/0013161300003890).

BatchNet embeds entities over two hops: a block of spatial, temporal and semantic layers, then a last spatial and
temporal layer. SpeedNet scores a transaction from those embeddings and its own inputs.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch_geometric.data import HeteroData
from torch_geometric.nn import GATConv

from graphml.history.node_features import ENTITY_WIDTH, TRANSACTION_WIDTH
from graphml.history.schema import Schema
from graphml.models.graph_arrays import SEED, Relation, type_numbers
from graphml.models.loaders.htgnn import FAR, NEAR, HtgnnLoader, frames_at, into_frame, transactions_at
from graphml.models.member import Shape
from graphml.models.network import Network, Recipe, Tensors, hetero_layer
from graphml.models.tabular import Dropout, InputEncoder, Standardise

WIDTH = 32
HEAD_WIDTH = 128
HEADS = 2
DROPOUT = 0.2


class SpatialTemporal(nn.Module):
    """Attention over each frame's transactions, then an LSTM for each entity type over the frames."""

    def __init__(self, schema: Schema, hop: int) -> None:
        super().__init__()
        self.hop = hop
        names = [frames_at(hop, number) for number in type_numbers(schema)]
        self.own = nn.ModuleDict({name: nn.Linear(ENTITY_WIDTH + 1, WIDTH) for name in names})
        relations = [into_frame(schema, hop, link) for link in range(len(schema.links))]
        self.spatial = hetero_layer(
            {relation: GATConv((WIDTH, WIDTH), WIDTH // HEADS, HEADS, add_self_loops=False) for relation in relations}
        )
        self.temporal = nn.ModuleDict({name: nn.LSTM(2 * WIDTH, WIDTH, batch_first=True) for name in names})
        self.norm = nn.LayerNorm(WIDTH, bias=False)

    def forward(
        self, transactions: Tensor, frames: dict[str, Tensor], edges: dict[Relation, Tensor], data: Tensors
    ) -> Tensor:
        """[entities, WIDTH]: each one's vector after its last frame. One with no frames has zeros."""
        own = {name: project(frames[name]).relu() for name, project in self.own.items()}
        attended = self.spatial({transactions_at(self.hop): transactions, **own}, edges)
        vectors = [torch.zeros(1, WIDTH, device=transactions.device)]
        for name, lstm in self.temporal.items():
            joined = torch.cat((attended[name].relu(), own[name]), dim=1).float()
            states, _ = lstm(embedding(data[name]["sequences"], joined))
            last = states.gather(1, data[name]["last"].view(-1, 1, 1).expand(-1, 1, WIDTH))
            vectors.append(self.norm(last.squeeze(1)).float())
        return embedding(data[transactions_at(self.hop)]["places"], torch.cat(vectors))


class Semantic(nn.Module):
    """Attention among a transaction [rows, WIDTH] and its entities [rows, links, WIDTH], joined into [rows, width]."""

    def __init__(self, links: int, width: int) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.zeros(links + 1, WIDTH))
        self.attend = nn.Linear(WIDTH, 3 * WIDTH)
        self.join = nn.Linear((links + 1) * WIDTH, width)

    def forward(self, transactions: Tensor, entities: Tensor) -> Tensor:
        tokens = torch.cat((transactions.unsqueeze(1), entities), dim=1) + self.places
        queries, keys, values = self.attend(tokens).chunk(3, dim=2)
        weights = (queries @ keys.transpose(1, 2) / WIDTH**0.5).softmax(2)
        joined: Tensor = self.join((tokens + weights @ values).flatten(1))
        return joined.relu()


class Htgnn(Network):
    # In time order, each batch is a window whose last frame is the target, and weights carry over to the next.
    recipe = Recipe(1e-3, 1e-4, decoupled_decay=False, batch=128, epochs=5, largest_epoch=32_768, in_time_order=True)
    loader_kind = HtgnnLoader

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        schema, links = shape.schema, len(shape.schema.links)
        self.frame_scale, self.transaction_scale = Standardise(ENTITY_WIDTH + 1), Standardise(TRANSACTION_WIDTH)
        self.transaction = nn.Sequential(nn.Linear(TRANSACTION_WIDTH, WIDTH), nn.ReLU())
        self.block, self.block_semantic = SpatialTemporal(schema, FAR), Semantic(links, WIDTH)
        self.last = SpatialTemporal(schema, NEAR)
        self.dropout = Dropout(DROPOUT)

        self.own = InputEncoder(shape, HEAD_WIDTH)
        self.own_token = nn.Linear(HEAD_WIDTH, WIDTH)
        self.semantic = Semantic(links, HEAD_WIDTH)
        self.head = nn.Sequential(
            nn.Linear(2 * HEAD_WIDTH, HEAD_WIDTH), nn.ReLU(), self.dropout, nn.Linear(HEAD_WIDTH, 1)
        )

    def fit_scales(self, data: HeteroData) -> None:
        self.own.standardise.fit(data[SEED].x)
        self.frame_scale.fit(torch.cat([data[name].x for name in self.last.own]))
        self.transaction_scale.fit(data[transactions_at(NEAR)].x)

    def encode(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: Tensors) -> Tensor:
        """BatchNet: [centres, WIDTH]."""
        frames = {name: self.frame_scale(x_dict[name]) for name in (*self.block.own, *self.last.own)}
        near, far = (self.transaction(self.transaction_scale(x_dict[transactions_at(hop)])) for hop in (NEAR, FAR))
        previous = embedding(data[transactions_at(NEAR)]["entities"], self.block(far, frames, edge_index_dict, data))
        embeddings: Tensor = self.last(self.dropout(self.block_semantic(near, previous)), frames, edge_index_dict, data)
        return embeddings

    def decide(self, inputs: Tensor, embeddings: Tensor, arrays: dict[str, Tensor]) -> Tensor:
        """SpeedNet: [seeds] logits from [seeds, inputs] and [seeds, links, WIDTH]."""
        own = self.dropout(self.own(inputs).relu())
        attended = self.semantic(self.own_token(own), embeddings)
        logits: Tensor = self.head(torch.cat((own, self.dropout(attended)), dim=1))
        return logits.squeeze(1)
