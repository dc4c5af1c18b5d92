"""Meesho's TrustMesh (AAAI 2026): a Transformer over a payer's graph embedding, the row, and the payer's past."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, scaled_dot_product_attention
from torch_geometric.data import HeteroData

from graphml.models import trustmesh_encoder
from graphml.models.graph_arrays import SEED, Relation
from graphml.models.loaders.trustmesh import PAST, PAST_COLUMNS, STATES, TrustMeshLoader
from graphml.models.member import Shape
from graphml.models.network import Network, Recipe, Tensors
from graphml.models.tabular import BinEmbedding, Dropout, PiecewiseTokens

WIDTH = 32
HEADS = 2
DROPOUT = 0.1
FIELD_BINS = 20
CATEGORY_TOKENS = 16  # more categorical columns than this share tokens


class TransformerLayer(nn.Module):
    """A pre-norm Transformer layer that can skip the tokens that nothing reads afterwards, which torch's own can't."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(  # the feed-forward block. Stored weights know it by this name
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, tokens: Tensor, present: Tensor, outputs: int | None = None) -> Tensor:
        normed = self.norm(tokens)
        parts = self.query(normed[:, :outputs]), *self.key_value(normed).chunk(2, dim=2)
        queries, keys, values = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        attended = scaled_dot_product_attention(queries, keys, values, present[:, None, None])
        tokens = tokens[:, :outputs] + self.merge(attended.transpose(1, 2).flatten(2))
        result: Tensor = tokens + self.feed(tokens)
        return result


class TrustMesh(Network):
    recipe = Recipe(3e-3, 0.05, batch=128, epochs=5, largest_epoch=32_768)
    loader_kind = TrustMeshLoader

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.categorical = list(shape.category_counts)
        self.numeric = [at for at in range(shape.inputs) if at not in shape.category_counts]
        self.mesh = trustmesh_encoder.TrustMeshEncoder(shape.schema, shape.source)
        self.payer = nn.Linear(trustmesh_encoder.WIDTH, WIDTH)
        self.numbers = PiecewiseTokens(len(self.numeric), WIDTH)
        self.categories = nn.ModuleList(nn.Embedding(count + 1, WIDTH) for count in shape.category_counts.values())
        self.states = nn.Embedding(2 ** len(STATES), WIDTH)
        self.fields = BinEmbedding(2 + min(shape.columns, PAST_COLUMNS), FIELD_BINS, WIDTH)
        self.positions = nn.Parameter(0.1 * torch.randn(PAST, 1, WIDTH))
        self.class_token, self.spacer = (nn.Parameter(0.1 * torch.randn(1, 1, WIDTH)) for _ in range(2))
        self.dropout = Dropout(DROPOUT)
        self.first, self.second = TransformerLayer(), TransformerLayer()
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def fit_scales(self, data: HeteroData) -> None:
        self.mesh.fit_bins(data)
        self.numbers.fit(data[SEED].x[:, self.numeric])
        self.fields.fit(torch.cat([past["fields"][past["present"]] for _, past in data.groups]))

    def encode(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: Tensors) -> Tensor:
        embeddings: Tensor = self.mesh(x_dict, edge_index_dict, data)
        return embeddings

    def decide(self, inputs: Tensor, embeddings: Tensor, arrays: dict[str, Tensor]) -> Tensor:
        """[seeds] logits from [seeds, inputs], the payer's [seeds, 1, WIDTH], and arrays of [seeds, past, ...]."""
        start, spacer = (token.expand(inputs.shape[0], -1, -1) for token in (self.class_token, self.spacer))
        payer = self.payer(embeddings)
        own = self.dropout(torch.cat((self.numbers(inputs[:, self.numeric]), *self._category_tokens(inputs)), dim=1))
        # The class token starts from the payer, or one token among hundreds would hardly train the graph stage.
        present = torch.cat((start + payer, payer, spacer, own, spacer), dim=1)

        states, fields = embedding(arrays["states"].unsqueeze(2), self.states.weight), self.fields(arrays["fields"])
        past = torch.cat((states, fields), dim=2) + self.positions[: states.shape[1]]
        tokens = torch.cat((present, past.flatten(1, 2)), dim=1)
        mask = arrays["present"].unsqueeze(2).expand(-1, -1, past.shape[2]).flatten(1)
        mask = torch.cat((mask.new_ones(present.shape[:2]), mask), dim=1)
        logits: Tensor = self.head(self.second(self.first(tokens, mask), mask, outputs=1))
        return logits.flatten()

    def _category_tokens(self, inputs: Tensor) -> list[Tensor]:
        codes = (inputs[:, self.categorical] + 1).nan_to_num(0.0).long()
        tokens = [table(codes[:, at, None]) for at, table in enumerate(self.categories)]
        return [torch.stack(tokens[at::CATEGORY_TOKENS]).sum(0) for at in range(min(len(tokens), CATEGORY_TOKENS))]
