"""A small simulated company, and models trained on it. Each is built once for the whole test run."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from graphml.clock import DAY
from graphml.data.mapping import parse_mapping
from graphml.data.simulator import SMALL, simulate
from graphml.evaluation.dataset import read_dataset
from graphml.models.catalogue import MODEL_NAMES
from graphml.training.train import train_models

OTHER_NETWORKS = ("htgnn", "trustmesh")


def cases(names):
    """Parameters for a test of each model. The networks that the default model lacks take long to train and export."""
    return [pytest.param(name, marks=[pytest.mark.slow] if name in OTHER_NETWORKS else []) for name in names]


@cache
def simulation():
    return simulate(**SMALL)


def read(transactions, mapping_text):
    mapping = parse_mapping(mapping_text)
    with TemporaryDirectory() as folder:
        transactions.write_parquet(Path(folder) / "transactions.parquet")
        return read_dataset(Path(folder) / "transactions.parquet", mapping), mapping


@cache
def company():
    return read(simulation().transactions, simulation().mapping)


def last_week_start():
    return company()[0].history.now() - 7 * DAY


def train(dataset, mapping, names, **options):
    options = {"known_by": last_week_start(), "fit_until": last_week_start()} | options
    return train_models(dataset.history, dataset.columns, mapping, names, **options)


class _Models(Mapping):
    """Each is trained when it is first asked for. Those that share members are trained together."""

    def __getitem__(self, name):
        return _trained((name,) if name in (*OTHER_NETWORKS, "flat") else ("trees", "sage", "ensemble"))[name]

    def __iter__(self):
        return iter(MODEL_NAMES)

    def __len__(self):
        return len(MODEL_NAMES)


@cache
def _trained(names):
    return train(*company(), names)


def models():
    return _Models()


@cache
def without_labels():
    """The model that an installation starts with."""
    return train(*company(), ["trees"], known_by=0)["trees"]


@cache
def saved_folder(name):
    """Exporting a network takes seconds, so each model is saved once. Don't change the files."""
    folder = Path(tempfile.mkdtemp(prefix="ringtrace-model-"))
    atexit.register(shutil.rmtree, folder)
    models()[name].save(folder)
    return folder


def last_week(dataset):
    """Its seqs, and which of them are truly fraud."""
    recent = dataset.history.times >= last_week_start()
    return dataset.history.seqs[recent], dataset.ids.is_in(simulation().frauds.implode()).to_numpy()[recent]
