"""The export of a network on the CPU to two ONNX models, its encoder and its head, so that scoring needs no torch."""

import logging
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from graphml.history.events import COMPLETED, Transactions
from graphml.history.index import History
from graphml.models.graph_arrays import ORIGINS, input_name
from graphml.models.loaders.base import Batch
from graphml.models.member import Source
from graphml.models.network import Network, Tensors

# Tracing reads only shapes, and takes a size of 0 or 1 as fixed.
EXAMPLE_SIZE = 3


class _Traced(nn.Module):
    def __init__(self, network: Network, function: Callable[[list[Tensor]], Tensor]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, tensors: list[Tensor]) -> Tensor:
        return self.function(tensors)


def _example(network: Network) -> Batch:
    shape, history = network.shape, History(network.shape.schema)
    one, entities = np.ones(1, np.int64), np.arange(len(shape.schema.links))[None]
    history.append(Transactions(one, one, one.astype(np.float64), np.full(1, COMPLETED), entities))
    source = Source(history, lambda rows: np.zeros((len(rows), shape.columns), np.float32))
    return network.loader.batches(source, [one - 1], [np.zeros((1, shape.inputs), np.float32)], [None])[0]


def _trace(
    network: Network, function: Callable[[list[Tensor]], Tensor], inputs: dict[str, tuple[Any, list[int]]]
) -> bytes:
    """`inputs` has an example of each array, and the axes along which its size varies."""
    examples, shapes = [], []
    for array, axes in inputs.values():
        sizes = [EXAMPLE_SIZE if axis in axes else size for axis, size in enumerate(array.shape)]
        examples.append(torch.from_numpy(np.zeros(sizes, array.dtype)))
        shapes.append(dict.fromkeys(axes, Dim.DYNAMIC))
    # The exporter reports on its own insides, and on libraries that Ringtrace doesn't use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Traced(network, function).eval(),
            (examples,),
            input_names=list(inputs),
            dynamic_shapes=(shapes,),
            verbose=False,
            optimize=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, which name local paths
    return bytes(model.SerializeToString())


def export_encoder(network: Network) -> bytes:
    graph = _example(network).graph
    fields = [(key, name) for key, arrays in graph.items() for name in arrays if name not in ORIGINS]

    def embed(tensors: list[Tensor]) -> Tensor:
        stores: Tensors = {key: {} for key in graph}
        for (key, name), tensor in zip(fields, tensors, strict=True):
            stores[key][name] = tensor
        return network.embed(stores)

    inputs = {input_name(key, name): (graph[key][name], [int(name == "edge_index")]) for key, name in fields}
    return _trace(network, embed, inputs)


def export_head(network: Network) -> bytes:
    batch = _example(network)
    arrays = batch.groups[0].arrays
    inputs = {"inputs": (batch.inputs, [0]), "embeddings": (network.run_encoder(batch.graph)[batch.centres], [0])}
    inputs |= {name: (array, [0, 1]) for name, array in arrays.items()}

    def decide(tensors: list[Tensor]) -> Tensor:
        return network.decide(tensors[0], tensors[1], dict(zip(arrays, tensors[2:], strict=True)))

    return _trace(network, decide, inputs)
