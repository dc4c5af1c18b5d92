"""Training one network in several processes, through torch's distributed data parallelism."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import distributed, multiprocessing

from graphml.history.events import Floats
from graphml.history.index import History
from graphml.models.member import Shape, Source
from graphml.models.network import Network
from graphml.progress import Progress, ReportLoss, silent
from graphml.training.examples import Examples
from graphml.training.network import best_device, fit_network

POLL_SECONDS = 0.5

Arguments = tuple[type[Network], Shape, Source, Examples, int]


def _work(rank: int, processes: int, folder: Path, reports: Any, arguments: Arguments) -> None:
    device = best_device(rank)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    torch.set_num_threads(max(1, torch.get_num_threads() // processes))
    # The processes share one machine, so they talk over loopback and open no port to the network.
    loopback = "lo" if Path("/sys/class/net/lo").exists() else "lo0"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    backend = "nccl" if torch.cuda.device_count() >= processes else "gloo"
    distributed.init_process_group(backend, (folder / "meeting").as_uri(), world_size=processes, rank=rank)

    def send(kind: str, *values: object) -> None:
        if rank == 0:
            reports.put((kind, values))

    _, shape, source, *_ = arguments
    source.history = History.load(folder / "history", shape.schema)
    try:
        network, logits = fit_network(*arguments, partial(send, "progress"), partial(send, "loss"))
        np.save(folder / f"logits{rank}.npy", logits)
        (folder / f"weights{rank}").write_bytes(network.dump())
    finally:
        distributed.destroy_process_group()


def fit_in_processes(
    processes: int,
    kind: type[Network],
    shape: Shape,
    source: Source,
    examples: Examples,
    seed: int,
    progress: Progress,
    losses: ReportLoss = silent,
) -> tuple[Network, Floats]:
    """As `fit_network`. With several processes, each takes a GPU of its own where there are enough."""
    if processes == 1:
        return fit_network(kind, shape, source, examples, seed, progress, losses)
    kind.loader_kind(shape).read_ahead(source, examples.rows)
    reports = multiprocessing.get_context("spawn").SimpleQueue()
    with TemporaryDirectory() as name:
        folder = Path(name)
        source.history.save(folder / "history")  # so that the processes share one copy
        work = (processes, folder, reports, (kind, shape, source, examples, seed))
        group = multiprocessing.spawn(_work, work, processes, join=False, daemon=True)  # type: ignore[attr-defined,no-untyped-call]
        listeners: dict[str, Callable[..., None]] = {"progress": progress, "loss": losses}
        ended = False
        while not ended:
            ended = group.join(POLL_SECONDS)
            while not reports.empty():
                listener, values = reports.get()
                listeners[listener](*values)
        weights = {(folder / f"weights{rank}").read_bytes() for rank in range(processes)}
        logits = np.load(folder / "logits0.npy")
    if len(weights) > 1:
        raise RuntimeError("the training processes ended with different weights")
    return kind.restore(weights.pop(), shape), logits
