"""The part of every network's head that reads a transaction's own line of inputs."""

import torch
from torch import Tensor, nn

from graphml.models.member import Shape

FARTHEST = 6.0  # standard deviations
CATEGORY_WIDTH = 8


def _squash(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()


class Standardise(nn.Module):
    """Bring numbers of any scale near zero, by statistics fixed before training. NaN becomes the mean."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.zeros(width))

    def fit(self, values: Tensor) -> None:
        squashed = _squash(values)
        self.mean = squashed.nanmean(0).nan_to_num()
        spread = (squashed - self.mean).square().nanmean(0).nan_to_num().sqrt()
        # An input that never varied has untrained weights, so it must stay silent when it does vary.
        self.scale = torch.where(spread > 1e-4, 1 / spread.clamp(min=0.1), 0.0)

    def forward(self, values: Tensor) -> Tensor:
        return ((_squash(values) - self.mean) * self.scale).nan_to_num(0.0).clamp(-FARTHEST, FARTHEST)


class InputEncoder(nn.Module):
    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        inputs, category_counts = shape.inputs, shape.category_counts
        self.places = list(category_counts)
        self.standardise = Standardise(inputs)
        self.categories = nn.ModuleList(nn.Embedding(count + 1, CATEGORY_WIDTH) for count in category_counts.values())
        self.project = nn.Linear(inputs + CATEGORY_WIDTH * len(self.places), width)

    def forward(self, inputs: Tensor) -> Tensor:
        codes = (inputs[:, self.places] + 1).nan_to_num(0.0).long()
        embedded = [embedding(codes[:, at]) for at, embedding in enumerate(self.categories)]
        projected: Tensor = self.project(torch.cat([self.standardise(inputs), *embedded], dim=1))
        return projected
