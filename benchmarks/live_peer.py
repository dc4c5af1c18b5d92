"""Times stock PyG on one transaction at a time, for live.py. Like peers.py, it runs in the peers' environment."""

import json
import sys
from typing import Any

import numpy as np
import torch
from peers import FAN_OUTS, StockSage, stock_graph
from timing import each_in_ms
from torch_geometric.loader import NeighborLoader


@torch.inference_mode()
def time_one_row(data: Any, fan_out: list[int], seeds: Any) -> float:
    """With one thread or with all, whichever suits it. The graph is built beforehand, with the seeds in it."""
    loader = NeighborLoader(data, fan_out, input_nodes=("transaction", torch.from_numpy(seeds)), time_attr="time")
    model, threads, ms = StockSage(data, len(fan_out)).eval(), torch.get_num_threads(), []
    for count in sorted({1, threads}):
        torch.set_num_threads(count)
        ms.append(each_in_ms(lambda seed: model(loader([seed])), range(len(seeds))))
    return min(ms)


if __name__ == "__main__":
    arrays = np.load(sys.argv[1])
    graph, newest = stock_graph(arrays), arrays["test"][-int(sys.argv[2]) :]
    print(json.dumps({f"stock PyG, {name}": time_one_row(graph, each, newest) for name, each in FAN_OUTS.items()}))
