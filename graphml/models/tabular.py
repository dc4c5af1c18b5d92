"""Torch layers for tabular inputs of [rows, columns], where NaN is a blank: scaling, gating, bins and tokens."""

import torch
from torch import Tensor, nn

from graphml.models.member import Shape

FARTHEST = 6.0  # standard deviations
TAIL = 1.5
FIRST_GATE = 0.2
PACE = 8.0  # gates and bends move this much faster than other weights
INPUT_DROPOUT = 0.1
CATEGORY_WIDTH = 8
NUMBER_TOKENS = 12
PIECE_LEVELS = (0.001, 0.1, 0.35, 0.65, 0.9, 0.97, 0.999)


def _squash(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()


class Dropout(nn.Module):
    """Dropout with eight masks from each random draw. On a CPU, torch's own spends a sixth of a step on drawing."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped = round(256 * share)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        draws = values.new_empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: values.numel()].view(values.shape) >= self.dropped
        return values * kept.to(values.dtype).mul_(256 / (256 - self.dropped))


class Standardise(nn.Module):
    """Z-scores of signed logarithms, by statistics fixed before training. NaN becomes the mean."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.zeros(width))

    def fit(self, values: Tensor) -> None:
        self._fit(_squash(values))

    def _fit(self, values: Tensor) -> None:
        self.mean = values.nanmean(0).nan_to_num()
        spread = (values - self.mean).square().nanmean(0).nan_to_num().sqrt()
        # An input that never varied has untrained weights, so it must stay silent when it does vary.
        self.scale = torch.where(spread > 1e-4, 1 / spread.clamp(min=0.1), 0.0)

    def forward(self, values: Tensor) -> Tensor:
        return ((_squash(values) - self.mean) * self.scale).nan_to_num(0.0).clamp(-FARTHEST, FARTHEST)


class ProfileScale(Standardise):
    """Plain z-scores, for nodes' features, which hold logarithms and rates and no blanks. A graph has many of them."""

    def fit(self, values: Tensor) -> None:
        self._fit(values)

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(-self.mean * self.scale, values, self.scale).clamp(-FARTHEST, FARTHEST)


class InputEncoder(nn.Module):
    """A transaction's inputs projected to [rows, width].

    Of hundreds of inputs a few matter, and mostly in their tails. So each has a learnt gate, which starts nearly
    shut, and a learnt slope for each tail and value for a blank.
    """

    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        inputs, category_counts = shape.inputs, shape.category_counts
        self.places = list(category_counts)
        self.standardise = Standardise(inputs)
        self.gates = nn.Parameter(torch.full((inputs,), FIRST_GATE / PACE))
        self.bends = nn.Parameter(torch.zeros(3, inputs))
        self.dropout = Dropout(INPUT_DROPOUT)
        self.categories = nn.ModuleList(nn.Embedding(count + 1, CATEGORY_WIDTH) for count in category_counts.values())
        self.project = nn.Linear(inputs + CATEGORY_WIDTH * len(self.places), width)

    def forward(self, inputs: Tensor) -> Tensor:
        codes = (inputs[:, self.places] + 1).nan_to_num(0.0).long()
        embedded = [embedding(codes[:, at]) for at, embedding in enumerate(self.categories)]
        scaled, (high, low, blank) = self.standardise(inputs), PACE * self.bends
        bent = scaled + high * (scaled - TAIL).relu() + low * (-scaled - TAIL).relu() + blank * inputs.isnan()
        projected: Tensor = self.project(torch.cat([self.dropout(bent * (PACE * self.gates)), *embedded], dim=1))
        return projected


def _quantiles(values: Tensor, levels: Tensor) -> Tensor:
    """[columns, levels]. A column with no values has zeros."""
    if not len(values):
        return torch.zeros(values.shape[1], len(levels))
    return values.nanquantile(levels, dim=0, interpolation="nearest").nan_to_num().T.contiguous()


class BinEmbedding(nn.Module):
    """[..., columns, width]: a learnt vector for each column and quantile bin, and one for a blank."""

    edges: Tensor

    def __init__(self, columns: int, bins: int, width: int) -> None:
        super().__init__()
        self.bins = bins
        self.register_buffer("edges", torch.zeros(columns, bins - 1))
        self.table = nn.Embedding(columns * (bins + 1), width)
        nn.init.normal_(self.table.weight, std=0.1)

    def fit(self, values: Tensor) -> None:
        self.edges = _quantiles(values, torch.arange(1, self.bins) / self.bins)

    def forward(self, values: Tensor) -> Tensor:
        bins = (values.unsqueeze(-1) > self.edges).sum(-1).masked_fill(values.isnan(), self.bins)
        offsets = torch.arange(len(self.edges), device=values.device) * (self.bins + 1)
        embedded: Tensor = self.table(bins + offsets)
        return embedded


class PiecewiseTokens(nn.Module):
    """Numbers in piecewise-linear encoding (Gorishniy, Rubachev and Babenko, 2022), as [rows, tokens, width].

    There are hundreds of history features, and attention costs the square of the tokens, so each token sums many.
    """

    edges: Tensor

    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.tokens = min(NUMBER_TOKENS, columns)
        self.padding = -columns % self.tokens
        self.register_buffer("edges", torch.zeros(columns, len(PIECE_LEVELS)))
        shape = self.tokens, (columns + self.padding) // self.tokens, len(PIECE_LEVELS), width
        self.weight = nn.Parameter(torch.randn(shape) * 0.5 / (shape[1] * shape[2]) ** 0.5)
        self.bias = nn.Parameter(0.1 * torch.randn(self.tokens, width))

    def fit(self, values: Tensor) -> None:
        self.edges = _quantiles(values, torch.tensor(PIECE_LEVELS))

    def forward(self, values: Tensor) -> Tensor:
        widths = self.edges.diff(dim=1)
        pieces = ((values.unsqueeze(2) - self.edges[:, :-1]) * torch.where(widths > 0, 1 / widths, 0.0)).clamp(0, 1)
        encoded = torch.cat(((2 * pieces - 1).nan_to_num(0.0) * (widths > 0), values.isnan().unsqueeze(2)), dim=2)
        grouped = torch.unflatten(nn.functional.pad(encoded, (0, 0, 0, self.padding)), 1, (-1, self.tokens))
        return torch.einsum("bctp,tcpw->btw", grouped, self.weight) + self.bias
