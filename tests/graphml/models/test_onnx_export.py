import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.history.schema import Link, Schema
from graphml.models.network_classes import NETWORKS
from graphml.models.onnx_export import export_encoder, export_head
from graphml.models.onnx_network import ENCODER, HEAD, WEIGHTS, OnnxNetwork
from tests.graphml.company import cases, company, saved_folder
from tests.graphml.logs import index_of, random_log
from tests.graphml.models.test_networks import read, untrained
from tests.needs import REPOSITORY

pytestmark = pytest.mark.slow

SCHEMA = Schema((Link("from", "account", "payer"), Link("to", "account", "payee"), Link("device", "device")))


@cache
def both_forms(name):
    network = untrained(NETWORKS[name], index_of(SCHEMA, random_log(SCHEMA, seed=0, length=300)))
    files = {WEIGHTS: network.dump(), ENCODER: export_encoder(network), HEAD: export_head(network)}
    return network, OnnxNetwork(name, {name + suffix: content for suffix, content in files.items()}, network.shape)


@pytest.mark.parametrize("name", cases(NETWORKS))
@settings(max_examples=10)
@given(seed=st.integers(0, 1000), length=st.integers(1, 300))
def test_an_exported_network_gives_the_logits_of_its_torch_form(name, seed, length):
    history, (network, exported) = index_of(SCHEMA, random_log(SCHEMA, seed, length)), both_forms(name)
    for rows in (np.arange(len(history)), np.array([0]), np.array([len(history) - 1])):
        assert exported.predict(*read(history, rows)) == pytest.approx(network.predict(*read(history, rows)), abs=1e-5)


@pytest.mark.parametrize("name", cases(NETWORKS))
def test_its_files_name_no_path_and_give_back_the_torch_form(name):
    network, exported = both_forms(name)
    assert exported.network.dump() == network.dump()
    assert not any(bytes(REPOSITORY) in content for content in exported.files.values())


def test_a_loaded_model_scores_without_torch_or_telemetry(tmp_path):
    company()[0].history.save(tmp_path / "history")
    script = """
import sys
from pathlib import Path
import polars as pl
import psutil
from graphml.history.index import History
from graphml.models.model import Model
model = Model.load(Path(sys.argv[1]))
history = History.load(Path(sys.argv[2]), model.mapping.graph_schema)
assert 0 < model.score(history, history.seqs[-1:], lambda seqs: pl.DataFrame())[0] < 1
assert "torch" not in sys.modules
# Where ONNX Runtime queues its reports.
assert not any("onnxruntime.db" in file.path for file in psutil.Process().open_files())
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", script, saved_folder("ensemble"), tmp_path / "history"]
    subprocess.run(command, env=environment, check=True)
