"""The torch base class of the graph networks, their training settings, and the conversion of arrays to tensors."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, MessagePassing

from graphml.history.events import Ints
from graphml.history.layout import Vector
from graphml.models.graph_arrays import ORIGINS, SEED, Arrays, Graph, Relation
from graphml.models.loaders.base import Batch, Group, Loader
from graphml.models.member import Shape, Source
from graphml.models.prediction import Predictor

Tensors = dict[str | Relation, dict[str, Tensor]]  # a `Graph`; a `HeteroData` reads the same way
Groups = list[tuple[Tensor, dict[str, Tensor]]]


@dataclass(frozen=True)
class Recipe:
    """A network's training settings. `learning_rate` is the schedule's peak; `batch` and `largest_epoch` count rows."""

    learning_rate: float
    weight_decay: float
    decoupled_decay: bool = True  # AdamW rather than Adam
    batch: int = 512
    epochs: int = 10
    largest_epoch: int = 65_536
    in_time_order: bool = False
    bfloat16_on_cpu: bool = False  # it repays its conversions only in large products


def hetero_layer(convs: dict[Relation, MessagePassing]) -> HeteroConv:
    # PyG warns of node types that a layer doesn't update. Ours leave them out on purpose.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return HeteroConv(convs)


def _tensors(arrays: Arrays, device: torch.device | None = None) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items() if name not in ORIGINS}


def _groups(groups: list[Group], device: torch.device | None = None) -> Groups:
    return [(torch.as_tensor(chosen, device=device), _tensors(arrays, device)) for chosen, arrays in groups]


def to_hetero(graph: Graph) -> HeteroData:
    data = HeteroData()
    for key, arrays in graph.items():
        data[key].update(arrays | _tensors(arrays))
    return data


class Network(nn.Module, Predictor, ABC):
    """A graph network in torch: an encoder of *centres*, and a head that scores *seeds*.

    A centre is an entity as of the start of a day, and a seed is a transaction. The encoder gives [centres, width]. The
    head takes inputs [seeds, inputs] and embeddings [seeds, links, width], and gives logits [seeds]. The two are apart
    so that a day's embeddings can be cached.
    """

    recipe: ClassVar[Recipe]
    loader_kind: ClassVar[type[Loader]]

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.loader = shape, self.loader_kind(shape)

    @abstractmethod
    def fit_scales(self, data: HeteroData) -> None:
        """Fix means, spreads and bins from a sample of the fitted rows."""

    @abstractmethod
    def encode(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: Tensors) -> Tensor:
        """An embedding for each centre."""

    @abstractmethod
    def decide(self, inputs: Tensor, embeddings: Tensor, arrays: dict[str, Tensor]) -> Tensor:
        """The logits of one group of seeds."""

    def graph(self, source: Source, rows: Ints, inputs: Vector) -> HeteroData:
        """What `forward` reads. On a relation that stands for links, `rows` and `links` say which each edge is."""
        (batch,) = self.loader.batches(source, [rows], [inputs], [None])
        data = to_hetero(batch.graph | {SEED: {"x": inputs, "centres": batch.centres}})
        data.groups = _groups(batch.groups)
        return data

    def forward(self, x_dict: dict[str, Tensor], edge_index_dict: dict[Relation, Tensor], data: HeteroData) -> Tensor:
        """The seeds' logits, in the form that PyTorch Geometric's explainers call."""
        embeddings = self.encode(x_dict, edge_index_dict, data)
        return self._decide_groups(x_dict[SEED], embedding(data[SEED].centres, embeddings), data.groups)

    def embed(self, graph: Tensors) -> Tensor:
        x_dict = {key: store["x"] for key, store in graph.items() if isinstance(key, str) and "x" in store}
        edge_index_dict = {key: store["edge_index"] for key, store in graph.items() if isinstance(key, tuple)}
        return self.encode(x_dict, edge_index_dict, graph)

    def logits(self, batch: Batch) -> Tensor:
        embeddings = embedding(self._tensor(batch.centres), self._embed_arrays(batch.graph))
        return self._decide_groups(self._tensor(batch.inputs), embeddings, _groups(batch.groups, self.device))

    @torch.inference_mode()
    def run_encoder(self, graph: Graph) -> Vector:
        return self._embed_arrays(graph).cpu().numpy()

    @torch.inference_mode()
    def run_head(self, inputs: Vector, embeddings: Vector, arrays: Arrays) -> Vector:
        return self.decide(self._tensor(inputs), self._tensor(embeddings), _tensors(arrays, self.device)).cpu().numpy()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def dump(self) -> bytes:
        from safetensors.torch import save  # training and timing need no more than torch, PyG, NumPy and Numba

        return save(self.state_dict())

    @classmethod
    def restore(cls, content: bytes, shape: Shape) -> Self:
        from safetensors.torch import load

        network = cls(shape).eval()
        network.load_state_dict(load(content))
        return network

    def _tensor(self, array: np.ndarray[Any, Any]) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def _embed_arrays(self, graph: Graph) -> Tensor:
        return self.embed({key: _tensors(arrays, self.device) for key, arrays in graph.items()})

    def _decide_groups(self, inputs: Tensor, embeddings: Tensor, groups: Groups) -> Tensor:
        if len(groups) == 1:
            return self.decide(inputs, embeddings, groups[0][1])
        logits = [self.decide(inputs[chosen], embeddings.index_select(0, chosen), arrays) for chosen, arrays in groups]
        return torch.cat(logits).index_select(0, torch.cat([chosen for chosen, _ in groups]).argsort())
