"""Ringtrace's engine beside stock PyTorch Geometric and Snap ML, in one run. See docs/benchmarks.md."""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from timing import BATCH, rate

from graphml.clock import SECOND
from graphml.data.mapping import Mapping, load_mapping
from graphml.evaluation.dataset import read_dataset
from graphml.evaluation.ground_truth import END_OF_TIME
from graphml.history.events import BAD, Ints
from graphml.history.features import feature_names, read_features
from graphml.history.index import History
from graphml.models.blend import Blend
from graphml.models.column_encoder import ColumnEncoder
from graphml.models.inputs import Inputs
from graphml.models.member import Shape, Source
from graphml.models.model import Model
from graphml.models.sage import Sage
from graphml.training.examples import Examples
from graphml.training.network import Trainer

TRAINING_SEEDS = Sage.recipe.largest_epoch
SCORED_ROWS = 64 * BATCH


def read_history(folder: Path) -> History:
    return read_dataset(next(folder.glob("transactions.*")), load_mapping(folder / "mapping.toml")).history


def choose_rows(history: History) -> tuple[Ints, Ints]:
    """Training draws its seeds from all over the past. Scoring takes the newest rows in order."""
    order = np.argsort(history.times, kind="stable")
    return np.random.default_rng(0).choice(order, TRAINING_SEEDS, replace=False), order[-SCORED_ROWS:]


def write_arrays(history: History, path: Path) -> None:
    rows, (train, test) = np.arange(len(history)), choose_rows(history)
    fraud, own = history.labels(rows, END_OF_TIME) == BAD, read_features(history, rows, own_only=True)
    np.savez(
        path, time=history.times // SECOND, entities=history.entities, own=own, fraud=fraud, train=train, test=test
    )


def saved_and_loaded(history: History, mapping: Mapping, network: Sage) -> Model:
    inputs = Inputs(list(feature_names(history.schema)), ColumnEncoder({}))
    with TemporaryDirectory() as folder:
        Model("sage", mapping, inputs, {"sage": network.cpu()}, Blend({"sage": 1.0}, 0.0), {}, history.schema).save(
            Path(folder)
        )
        return Model.load(Path(folder))


def time_sage(history: History, mapping: Mapping) -> dict[str, float]:
    train, test = choose_rows(history)
    fraud = history.labels(train, END_OF_TIME) == BAD
    examples = Examples(train, fraud, np.ones(len(train)), read_features(history, train))
    source = Source(history, lambda rows: np.empty((len(rows), 0), np.float32))
    network = Sage(Shape(history.schema, len(feature_names(history.schema)), 0, {}))
    network.fit_scales(network.graph(source, train[:BATCH], examples.inputs[:BATCH]))
    trainer, drawn = Trainer(network, source, steps=1000), np.arange(len(train)).reshape(-1, BATCH)
    rng = np.random.default_rng(0)
    rates = {
        "sampling": rate(lambda: sum(1 for _ in trainer.batches(examples, drawn, rng)), len(train)),
        "training": rate(lambda: trainer.run(examples, drawn, rng), len(train)),
    }
    model, seqs = saved_and_loaded(history, mapping, network), history.seqs[test]
    return rates | {"scoring": rate(lambda: model.score(history, seqs, lambda seqs: pl.DataFrame()), len(test))}


def time_features(history: History) -> float:
    """The index is built anew each time, as Snap ML builds its graph."""
    rows = np.arange(len(history))
    return rate(lambda: read_features(history.at(history.cutoff - 1), rows), len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("payments", type=Path, help="a folder with transactions.* and mapping.toml, for the networks")
    parser.add_argument("transfers", type=Path, help="another, of account-to-account rows, for the features")
    parser.add_argument("--peers", type=Path, required=True, help="the Python that has pyg-lib and snapml")
    arguments = parser.parse_args()
    payments, transfers = read_history(arguments.payments), read_history(arguments.transfers)
    ours = time_sage(payments, load_mapping(arguments.payments / "mapping.toml"))
    ours["features"] = time_features(transfers)
    with TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("payments.npz", "transfers.npz")]
        write_arrays(payments, files[0])
        write_arrays(transfers, files[1])
        peers = json.loads(subprocess.check_output([arguments.peers, Path(__file__).with_name("peers.py"), *files]))

    table = [(work, ours[work], peer, rates[work]) for work in ours for peer, rates in peers.items() if work in rates]
    print("| work | Ringtrace, rows/s | peer | its rows/s | ratio |\n|---|---|---|---|---|")
    for work, own, peer, theirs in table:
        print(f"| {work} | {own:,.0f} | {peer} | {theirs:,.0f} | {own / theirs:.2f} |")


if __name__ == "__main__":
    main()
