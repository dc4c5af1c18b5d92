"""The first stage of `trustmesh`: payers' embeddings, [centres, WIDTH], from the graph of payers and payees."""

from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from graphml.history.node_features import ENTITY_WIDTH
from graphml.history.party_graph import PAYER
from graphml.history.schema import Schema
from graphml.models.graph_arrays import Relation
from graphml.models.loaders.trustmesh import LAYERS, ROLES, relations
from graphml.models.network import Tensors, hetero_layer
from graphml.models.tabular import BinEmbedding

WIDTH = 32
BINS = 20
BIN_WIDTH = 16


class TrustMeshEncoder(nn.Module):
    def __init__(self, schema: Schema, source: str | None) -> None:
        super().__init__()
        ties = list(relations(schema, source))
        self.roles = sorted({target for _, _, target in ties})
        self.bins = nn.ModuleDict({role: BinEmbedding(ENTITY_WIDTH, BINS, BIN_WIDTH) for role in self.roles})
        self.project = nn.ModuleDict({role: nn.Linear(ENTITY_WIDTH * BIN_WIDTH, WIDTH) for role in self.roles})
        self.layers = nn.ModuleList(
            hetero_layer({each: SAGEConv(WIDTH, WIDTH) for each in ties if left or each[2] == ROLES[PAYER]})
            for left in reversed(range(LAYERS))
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(LAYERS))
        self.mlp = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))

    def fit_bins(self, data: Tensors) -> None:
        for role, bins in self.bins.items():
            assert isinstance(bins, BinEmbedding)
            bins.fit(data[role]["x"])

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: Tensors) -> Tensor:
        nodes = {role: self.project[role](self.bins[role](x_dict[role]).flatten(1)) for role in self.roles}
        for layer, norm in zip(self.layers, self.norms, strict=True):
            nodes = {role: nodes[role] + norm(summed).relu() for role, summed in layer(nodes, edge_index_dict).items()}
        embeddings: Tensor = self.mlp(nodes[ROLES[PAYER]].index_select(0, data[ROLES[PAYER]]["centres"]))
        return embeddings
