"""A release's networks, each with the scores that it gave. They have two links, since each link adds a megabyte."""

import json
import shutil
import tempfile
from pathlib import Path

import polars as pl

from graphml.data.mapping import load_mapping
from graphml.data.simulator import simulate
from graphml.evaluation.dataset import read_dataset
from graphml.models.model import Model
from graphml.models.network_classes import NETWORKS
from graphml.training.train import train_models

SCORED = 40
MAPPING = """
time = "created_at"
amount = "amount"
label = "is_fraud"
label_time = "label_at"

[entities]
payer = { type = "account", role = "payer" }
device = { type = "device" }
"""


def read(folder):
    return read_dataset(folder / "transactions.parquet", load_mapping(folder / "mapping.toml"))


def newest_scores(model, dataset):
    return model.score(dataset.history, dataset.history.seqs[-SCORED:], dataset.columns).tolist()


def store_networks(destination, size):
    """Writes `destination`.tar.xz."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        columns = pl.col("created_at", "amount", "is_fraud", "label_at", "payer", "device")
        simulate(**size).transactions.select(columns).write_parquet(folder / "transactions.parquet")
        (folder / "mapping.toml").write_text(MAPPING)
        dataset, mapping = read(folder), load_mapping(folder / "mapping.toml")
        now = dataset.history.now()
        trained = train_models(dataset.history, dataset.columns, mapping, list(NETWORKS), known_by=now, fit_until=now)
        for name, model in trained.items():
            model.save(folder / name)
        scores = {name: newest_scores(Model.load(folder / name), dataset) for name in trained}
        (folder / "scores.json").write_text(json.dumps(scores))
        shutil.make_archive(destination, "xztar", folder)
