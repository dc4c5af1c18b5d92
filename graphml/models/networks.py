"""Running a graph network over transactions of a history."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch

from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.history.sampler import sample
from graphml.models.graphs import Batch, as_batch
from graphml.models.sage import Sage

Item = TypeVar("Item")

SCORING_BATCH = 2048
PREPARING_THREADS = 4


def make_batch(
    history: History, rows: Ints, inputs: Vector, drop: float = 0.0, rng: np.random.Generator | None = None
) -> Batch:
    return as_batch(history.schema, sample(history, rows, drop, rng), torch.from_numpy(inputs))


def prepared(items: Iterable[Item], prepare: Callable[[Item], Batch], device: torch.device) -> Iterator[Batch]:
    """Batches in order. For a GPU they are made ahead in threads; a CPU's cores are busy enough."""
    if device.type == "cpu":
        yield from map(prepare, items)
        return
    with ThreadPoolExecutor(PREPARING_THREADS) as pool:
        ahead: deque[Future[Batch]] = deque()
        for item in items:
            ahead.append(pool.submit(prepare, item))
            if len(ahead) > 2 * PREPARING_THREADS:
                yield ahead.popleft().result().to(device)
        while ahead:
            yield ahead.popleft().result().to(device)


@torch.inference_mode()
def network_logits(network: Sage, history: History, rows: Ints, inputs: Vector) -> Floats:
    parts = [slice(first, first + SCORING_BATCH) for first in range(0, len(rows), SCORING_BATCH)]
    device = next(network.parameters()).device
    batches = prepared(parts, lambda part: make_batch(history, rows[part], inputs[part]), device)
    return np.concatenate([np.zeros(0), *(network.logits(batch).cpu().numpy() for batch in batches)])
