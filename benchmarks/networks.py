"""Times each network on random payments, on a GPU if there is one. Needs only torch, PyG, NumPy and Numba."""

import numpy as np
import torch
from timing import rate

from graphml.clock import DAY
from graphml.history.events import COMPLETED, LABEL, Facts, Transactions
from graphml.history.features import read_features
from graphml.history.index import History
from graphml.history.schema import Link, Schema
from graphml.models.htgnn import Htgnn
from graphml.models.member import Shape, Source
from graphml.models.network import Network
from graphml.models.sage import Sage
from graphml.models.trustmesh import TrustMesh
from graphml.training.examples import Examples
from graphml.training.network import Trainer, best_device

ROWS = 500_000
DAYS = 120
SEEDS = 8192
SCHEMA = Schema((Link("buyer", "user", "payer"), Link("device", "device"), Link("shop", "shop", "payee")))
BUYERS, SHOPS = 30_000, 3_000


def random_history(rng: np.random.Generator) -> History:
    seqs, times = np.arange(1, ROWS + 1), np.sort(rng.integers(DAYS * DAY, size=ROWS))
    buyers = rng.integers(BUYERS, size=ROWS)
    entities = np.column_stack((buyers, BUYERS + buyers // 2, 2 * BUYERS + rng.integers(SHOPS, size=ROWS)))
    history = History(SCHEMA)
    history.append(
        Transactions(seqs, times, rng.lognormal(3, 1, ROWS), np.full(ROWS, COMPLETED), entities),
        Facts(seqs + ROWS, times + 7 * DAY, np.full(ROWS, LABEL), seqs, rng.binomial(1, 0.02, ROWS)),
    )
    return history


def time_network(kind: type[Network], history: History, rng: np.random.Generator) -> tuple[float, float]:
    rows, newest = rng.permutation(ROWS)[:SEEDS], np.arange(ROWS - 2 * SEEDS, ROWS)
    examples = Examples(rows, rng.random(SEEDS) < 0.04, np.ones(SEEDS), read_features(history, rows))
    source = Source(history, lambda rows: np.empty((len(rows), 0), np.float32))
    network = kind(Shape(SCHEMA, examples.inputs.shape[1], 0, {}))
    network.fit_scales(network.graph(source, rows[:1024], examples.inputs[:1024]))
    trainer, batches = Trainer(network, source, steps=1000), np.arange(SEEDS).reshape(-1, kind.recipe.batch)

    def train() -> None:
        trainer.run(examples, batches, rng)
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    inputs = read_features(history, newest)
    return rate(train, SEEDS, repeats=2), rate(lambda: network.predict(source, newest, inputs), len(newest), repeats=2)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    payments = random_history(generator)
    print(f"| network on {best_device().type} | training, rows/s | scoring, rows/s |\n|---|---|---|")
    for each in (Sage, Htgnn, TrustMesh):
        training, scoring = time_network(each, payments, generator)
        print(f"| {each.__name__.lower()} | {training:,.0f} | {scoring:,.0f} |", flush=True)
