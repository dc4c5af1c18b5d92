"""A stored network, run by ONNX Runtime. Its torch form is loaded only for those who ask for it."""

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numba
import onnxruntime

from graphml.history.events import Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.models.embeddings import cached_embeddings
from graphml.models.graph_arrays import Arrays, Graph, input_name
from graphml.models.loaders.base import Loader
from graphml.models.loaders.htgnn import HtgnnLoader
from graphml.models.loaders.sage import SageLoader
from graphml.models.loaders.trustmesh import TrustMeshLoader
from graphml.models.member import EmbeddingCache, Shape, Source
from graphml.models.prediction import Predictor

if TYPE_CHECKING:
    from graphml.models.network import Network

LOADERS: dict[str, type[Loader]] = {"sage": SageLoader, "htgnn": HtgnnLoader, "trustmesh": TrustMeshLoader}
WEIGHTS, ENCODER, HEAD = ".safetensors", ".encoder.onnx", ".head.onnx"
FEWEST_SHARED = 20_000  # input values. With fewer, a request would wait longer for other threads than they help


class _Session:
    def __init__(self, content: bytes) -> None:
        self._content, self._alone = content, _started(content, threads=1)
        self._names = [each.name for each in self._alone.get_inputs()]

    @cached_property
    def _shared(self) -> Any:
        threads = numba.config.NUMBA_NUM_THREADS
        return _started(self._content, threads) if threads > 1 else self._alone

    def run(self, arrays: dict[str, Any]) -> Vector:
        given = {name: arrays[name] for name in self._names}
        session = self._shared if sum(array.size for array in given.values()) >= FEWEST_SHARED else self._alone
        result: Vector = session.run(None, given)[0]
        return result


def _started(content: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A thread that spins for more work would take a core from the sampler, or from the next request.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


class OnnxNetwork(Predictor):
    def __init__(self, name: str, files: dict[str, bytes], shape: Shape) -> None:
        self.name, self.shape, self.loader = name, shape, LOADERS[name](shape)
        self.files = {name + suffix: files[name + suffix] for suffix in (WEIGHTS, ENCODER, HEAD)}
        self._encoder, self._head = _Session(files[name + ENCODER]), _Session(files[name + HEAD])
        self._fingerprint = hashlib.sha256(files[name + ENCODER]).digest()[:8]

    @cached_property
    def network(self) -> "Network":
        from graphml.models.network_classes import NETWORKS

        return NETWORKS[self.name].restore(self.files[self.name + WEIGHTS], self.shape)

    def run_encoder(self, graph: Graph) -> Vector:
        return self._encoder.run({input_name(key, name): graph[key][name] for key in graph for name in graph[key]})

    def run_head(self, inputs: Vector, embeddings: Vector, arrays: Arrays) -> Vector:
        return self._head.run({"inputs": inputs, "embeddings": embeddings, **arrays})

    def look_up(self, source: Source, centres: Ints) -> Vector:
        if source.cache is None:
            return self.embeddings(source.history, centres)
        return cached_embeddings(self, self._fingerprint, source.history, centres, source.cache)

    def warm(self, history: History, centres: Ints, cache: EmbeddingCache) -> None:
        cached_embeddings(self, self._fingerprint, history, centres, cache)

    def dump(self) -> bytes:
        return self.files[self.name + WEIGHTS]
