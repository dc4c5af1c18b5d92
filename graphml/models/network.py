"""What the graph networks share. Each is an encoder of entities as of the start of the day, and a head for the row."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData

from graphml.history.events import Floats, Ints
from graphml.history.layout import Vector
from graphml.models.graphs import Relation
from graphml.models.member import Shape, Source

Item = TypeVar("Item")

MOST_THREADS = 8


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    learning_rate: float
    weight_decay: float
    decoupled_decay: bool = True  # AdamW rather than Adam
    batch: int = 512
    epochs: int = 10
    largest_epoch: int = 65_536
    in_time_order: bool = False


def prepared(items: Sequence[Item], prepare: Callable[[Item], Any], device: torch.device) -> Iterator[Any]:
    """Batches in order. They are made ahead in threads, since sampling mostly waits for memory."""
    if len(items) == 1:
        yield prepare(items[0]).to(device)
        return
    threads = min(MOST_THREADS, numba.config.NUMBA_NUM_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Any]] = deque()
        for item in items:
            ahead.append(pool.submit(prepare, item))
            if len(ahead) > threads:
                yield ahead.popleft().result().to(device)
        while ahead:
            yield ahead.popleft().result().to(device)


class Network(nn.Module, ABC):
    recipe: ClassVar[Recipe]
    scoring_batch: ClassVar[int]

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    @abstractmethod
    def graph(self, source: Source, rows: Ints, inputs: Vector, rng: np.random.Generator | None = None) -> HeteroData:
        """What `forward` reads. On a relation that stands for links, `rows` and `links` say which each edge is."""

    @abstractmethod
    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        """The seeds' logits, in the form that PyTorch Geometric's explainers call."""

    @abstractmethod
    def fit_scales(self, data: HeteroData) -> None:
        """Fix means, spreads and bins from a sample of the fitted rows."""

    def read_ahead(self, source: Source, rows: Ints) -> None:
        """Have the source read the columns that `graph` will ask for: other threads and processes have no database."""

    def batch(self, source: Source, rows: Ints, inputs: Vector, rng: np.random.Generator | None = None) -> Any:
        """What `logits` reads. A network with a fast path overrides both."""
        return self.graph(source, rows, inputs, rng)

    def logits(self, batch: Any) -> Tensor:
        return self.forward(batch.x_dict, batch.edge_index_dict, batch)

    @torch.inference_mode()
    def predict(self, source: Source, rows: Ints, inputs: Vector) -> Floats:
        self.read_ahead(source, rows)
        parts = [slice(first, first + self.scoring_batch) for first in range(0, len(rows), self.scoring_batch)]
        device = next(self.parameters()).device
        batches = prepared(parts, lambda part: self.batch(source, rows[part], inputs[part]), device)
        return np.concatenate([np.zeros(0), *(self.logits(batch).cpu().numpy() for batch in batches)])

    def dump(self) -> bytes:
        from safetensors.torch import save  # training and timing need no more than torch, PyG, NumPy and Numba

        return save(self.state_dict())

    @classmethod
    def restore(cls, content: bytes, shape: Shape) -> Self:
        from safetensors.torch import load

        network = cls(shape).eval()
        network.load_state_dict(load(content))
        return network
