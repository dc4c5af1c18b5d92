"""Times the peers on the arrays that speed.py writes, and prints their rates as JSON.

It runs in an environment of its own, since pyg-lib is built for one version of torch. It imports nothing of Ringtrace.
"""

import json
import sys
from typing import Any

import numpy as np
import torch
from snapml import GraphFeaturePreprocessor
from timing import BATCH, rate
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import HeteroConv, SAGEConv

WIDTH = 128
MONTH = 30 * 86_400
SNAP_BATCH = 128
QUICK_PATTERNS = ("vertex_stats", "fan", "degree", "scatter-gather", "temp-cycle")
SNAP_PATTERNS = {"all patterns": (*QUICK_PATTERNS, "lc-cycle"), "without simple cycles": QUICK_PATTERNS}

# Ringtrace takes 10 transactions of each of a seed's entities, and then their entities. Stock PyG spends its first
# hop on reaching the seed's entities, so it sees less with the usual two hops and needs three to see as much.
FAN_OUTS = {"two hops": [15, 10], "same neighbourhood": [15, 10, 10]}


class StockSage(nn.Module):
    def __init__(self, data: HeteroData, layers: int) -> None:
        super().__init__()
        self.project = nn.ModuleDict({name: nn.Linear(x.shape[1], WIDTH) for name, x in data.x_dict.items()})
        self.layers = nn.ModuleList(
            HeteroConv({relation: SAGEConv(WIDTH, WIDTH) for relation in data.edge_types}) for _ in range(layers)
        )
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, batch: HeteroData) -> Tensor:
        nodes = {name: self.project[name](x) for name, x in batch.x_dict.items()}
        for layer in self.layers:
            nodes = {name: x.relu() for name, x in layer(nodes, batch.edge_index_dict).items()}
        logits: Tensor = self.head(nodes["transaction"][: batch["transaction"].batch_size])
        return logits.squeeze(1)


def stock_graph(arrays: Any) -> HeteroData:
    data = HeteroData()
    data["transaction"].x = torch.from_numpy(arrays["own"])
    data["transaction"].time = torch.from_numpy(arrays["time"])
    data["transaction"].y = torch.from_numpy(arrays["fraud"]).float()
    for link, column in enumerate(arrays["entities"].T):
        rows = np.flatnonzero(column >= 0)
        values, numbers = np.unique(column[rows], return_inverse=True)
        name, edges = f"entity{link}", torch.from_numpy(np.stack((numbers, rows)))
        data[name].x, data[name].time = torch.ones(len(values), 1), torch.zeros(len(values), dtype=torch.int64)
        data[name, "on", "transaction"].edge_index = edges
        data["transaction", "has", name].edge_index = edges.flip(0)
    return data


def time_stock_pyg(arrays: Any, fan_out: list[int]) -> dict[str, float]:
    data = stock_graph(arrays)
    # Each batch costs the same, so a few time it well enough.
    seeds = BATCH * (16 if len(fan_out) == 2 else 4)
    training, scoring = (
        NeighborLoader(
            data,
            fan_out,
            input_nodes=("transaction", torch.from_numpy(arrays[part][:seeds])),
            time_attr="time",
            batch_size=BATCH,
        )
        for part in ("train", "test")
    )
    model = StockSage(data, len(fan_out))
    optimiser = torch.optim.AdamW(model.parameters())

    def train() -> None:
        for batch in training:
            optimiser.zero_grad()
            target = batch["transaction"].y[: batch["transaction"].batch_size]
            torch.autograd.backward(nn.functional.binary_cross_entropy_with_logits(model(batch), target))
            optimiser.step()

    return {
        "sampling": rate(lambda: sum(1 for _ in training), seeds),
        "training": rate(train, seeds, repeats=2),
        "scoring": rate(torch.inference_mode()(lambda: [model(batch) for batch in scoring]), seeds, repeats=2),
    }


def time_snap_ml(arrays: Any, patterns: tuple[str, ...]) -> float:
    edges = np.column_stack((np.arange(len(arrays["time"])), arrays["entities"], arrays["time"], arrays["own"][:, 0]))
    options = {"num_threads": torch.get_num_threads(), "time_window": MONTH, "vertex_stats_cols": [4]}
    for pattern in patterns:
        options |= {pattern: True, f"{pattern}_tw": MONTH}

    def run() -> None:
        preprocessor = GraphFeaturePreprocessor()
        preprocessor.set_params(options)
        for first in range(0, len(edges), SNAP_BATCH):
            preprocessor.transform(edges[first : first + SNAP_BATCH])

    return rate(run, len(edges), repeats=1)


if __name__ == "__main__":
    payments, transfers = map(np.load, sys.argv[1:])
    rates = {f"stock PyG, {name}": time_stock_pyg(payments, fan_out) for name, fan_out in FAN_OUTS.items()}
    rates |= {f"Snap ML, {name}": {"features": time_snap_ml(transfers, each)} for name, each in SNAP_PATTERNS.items()}
    print(json.dumps(rates))
