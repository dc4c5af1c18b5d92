"""Meesho's TrustMesh (AAAI 2026): a Transformer over a payer's graph embedding, the row, and the payer's past."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, scaled_dot_product_attention
from torch_geometric.data import HeteroData

from graphml.clock import DAY
from graphml.history.events import Ints
from graphml.history.layout import Vector
from graphml.history.parties import NO_ROW, own_past
from graphml.history.profiles import TRANSACTION_PROFILE
from graphml.history.sampler import describe_transactions
from graphml.models import mesh
from graphml.models.graphs import SEED, Relation
from graphml.models.member import Shape, Source
from graphml.models.network import Network, Recipe
from graphml.models.tabular import BinEmbedding, PiecewiseTokens

WIDTH = 32
HEADS = 2
DROPOUT = 0.1
PAST = 50
PAST_COLUMNS = 2  # how many of the user's columns are fields of an earlier transaction, like quantity and reason
FIELD_BINS = 20
CATEGORY_TOKENS = 16  # more categorical columns than this share tokens
LENGTHS = (3, 8, 20, PAST)  # rows are grouped by the length of their past, since attention pays for padding

# What was known of an earlier transaction, as the digits of one code.
_STATES = [
    TRANSACTION_PROFILE.index(name) for name in ("fraud", "legitimate", "bad_outcome", "good_outcome", "attempt")
]
_SIZE = TRANSACTION_PROFILE.index("size")


class Layer(nn.Module):
    """A pre-norm Transformer layer that can skip the tokens that nothing reads afterwards, which torch's own can't."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.query, self.key_value = (
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, WIDTH),
            nn.Linear(WIDTH, 2 * WIDTH),
        )
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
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
    scoring_batch = 512

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.columns_read = tuple(range(min(shape.columns, PAST_COLUMNS)))
        self.categorical = list(shape.category_counts)
        self.numeric = [at for at in range(shape.inputs) if at not in shape.category_counts]
        self.mesh = mesh.Mesh(shape.schema)
        self.payer = nn.Linear(mesh.WIDTH, WIDTH)
        self.numbers = PiecewiseTokens(len(self.numeric), WIDTH)
        self.categories = nn.ModuleList(nn.Embedding(count + 1, WIDTH) for count in shape.category_counts.values())
        self.states = nn.Embedding(2 ** len(_STATES), WIDTH)
        self.fields = BinEmbedding(2 + len(self.columns_read), FIELD_BINS, WIDTH)
        self.positions = nn.Parameter(0.1 * torch.randn(PAST, 1, WIDTH))
        self.class_token, self.spacer = (nn.Parameter(0.1 * torch.randn(1, 1, WIDTH)) for _ in range(2))
        self.dropout = nn.Dropout(DROPOUT)
        self.first, self.second = Layer(), Layer()
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def graph(self, source: Source, rows: Ints, inputs: Vector, rng: np.random.Generator | None = None) -> HeteroData:
        history, data = source.history, HeteroData()
        data[SEED].x = torch.from_numpy(inputs)
        mesh.add_mesh(data, self.shape.schema, history.index, rows)

        past = own_past(history.index, rows, PAST)
        present = past != NO_ROW
        earlier, now = past[present], np.repeat(history.times[rows], present.sum(1))
        profiles = describe_transactions(history.index, earlier, now)
        states = np.zeros(past.shape, np.int64)
        states[present] = profiles[:, _STATES].astype(np.int64) @ (1 << np.arange(len(_STATES)))
        fields = np.zeros((*past.shape, 2 + len(self.columns_read)), np.float32)
        days_since = (now - history.times[earlier]) / DAY
        fields[present] = np.column_stack((profiles[:, _SIZE], days_since, source.columns(earlier, self.columns_read)))
        data[SEED].present, data[SEED].states, data[SEED].fields = map(torch.from_numpy, (present, states, fields))
        return data

    def read_ahead(self, source: Source, rows: Ints) -> None:
        past = own_past(source.history.index, rows, PAST)
        source.columns(np.unique(past[past != NO_ROW]), self.columns_read)

    def fit_scales(self, data: HeteroData) -> None:
        self.mesh.fit_bins(data)
        self.numbers.fit(data[SEED].x[:, self.numeric])
        self.fields.fit(data[SEED].fields[data[SEED].present])

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        inputs, seeds = x_dict[SEED], data[SEED]
        start, spacer = (token.expand(len(inputs), -1, -1) for token in (self.class_token, self.spacer))
        payer = self.payer(self.mesh(x_dict, edge_index_dict, data)).unsqueeze(1)
        own = self.dropout(torch.cat((self.numbers(inputs[:, self.numeric]), *self._category_tokens(inputs)), dim=1))
        # The class token starts from the payer, or one token among hundreds would hardly train the graph stage.
        present = torch.cat((start + payer, payer, spacer, own, spacer), dim=1)

        logits = torch.zeros(len(inputs), device=inputs.device)
        groups = torch.bucketize(seeds.present.sum(1), torch.tensor(LENGTHS, device=inputs.device))
        for group in torch.unique(groups).tolist():
            chosen, length = (groups == group).nonzero().squeeze(1), LENGTHS[group]
            states = embedding(seeds.states[chosen, :length, None], self.states.weight)
            past = torch.cat((states, self.fields(seeds.fields[chosen, :length])), dim=2) + self.positions[:length]
            tokens = torch.cat((present.index_select(0, chosen), past.flatten(1, 2)), dim=1)
            mask = seeds.present[chosen, :length].repeat_interleave(past.shape[2], dim=1)
            mask = torch.cat((mask.new_ones(len(chosen), present.shape[1]), mask), dim=1)
            decided = self.head(self.second(self.first(tokens, mask), mask, outputs=1))
            logits = logits.index_copy(0, chosen, decided.flatten().float())
        return logits

    def _category_tokens(self, inputs: Tensor) -> list[Tensor]:
        codes = (inputs[:, self.categorical] + 1).nan_to_num(0.0).long()
        tokens = [table(codes[:, at, None]) for at, table in enumerate(self.categories)]
        return [torch.stack(tokens[at::CATEGORY_TOKENS]).sum(0) for at in range(min(len(tokens), CATEGORY_TOKENS))]
