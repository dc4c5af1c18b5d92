import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from graphml.clock import DAY
from graphml.history.feature_plan import FIRST, Scope
from graphml.history.features import feature_names, read_features
from graphml.models.member import Shape, Source
from graphml.models.network_classes import NETWORKS
from graphml.models.sage import Sage
from graphml.models.tabular import Dropout
from tests.graphml.logs import (
    SHOP,
    SHOP_AND_SIGN_INS,
    START,
    THREE_SOURCES,
    Fact,
    Row,
    index_of,
    logs,
    past_of,
    random_log,
    standing_rows,
)

pytestmark = pytest.mark.slow  # they share trained models

each_network = pytest.mark.parametrize("kind", NETWORKS.values(), ids=NETWORKS)


def read(history, rows, scope=FIRST):
    """The source and inputs of rows that have one categorical column, which follows from their seq."""

    def column(rows):
        return (history.seqs[rows, None] % 3).astype(np.float32)

    return Source(history, column), rows, np.hstack((read_features(history, rows, scope=scope), column(rows)))


def batch_of(network, source, rows, inputs):
    return network.loader.batches(source, [rows], [inputs], [None])[0]


def untrained(kind, history, scope=FIRST):
    torch.manual_seed(0)
    features = len(feature_names(history.schema, scope))
    network = kind(Shape(history.schema, features + 1, 1, {features: 3}, scope.source)).eval()
    network.fit_scales(network.graph(*read(history, np.flatnonzero(history.is_of(scope.source)), scope)))
    return network


@each_network
@settings(max_examples=15)
@given(log=logs())
def test_a_row_scored_alone_with_only_its_past_and_no_result_gets_its_score_in_a_batch(kind, log):
    schema, events = log
    whole = index_of(schema, events)
    network = untrained(kind, whole)
    in_batch = network.predict(*read(whole, np.arange(len(whole))))
    assert np.isfinite(in_batch).all()
    for row in standing_rows(events)[-3:]:
        (at,) = whole.rows_of(np.array([row.seq]))
        alone = index_of(schema, past_of(events, row))
        assert network.predict(*read(alone, alone.rows_of(np.array([row.seq])))) == pytest.approx(
            in_batch[at], abs=1e-5
        )


@each_network
@pytest.mark.parametrize("source", [None, "s", "t"])
def test_with_several_sources_a_row_reads_nothing_later_and_the_explained_form_agrees(kind, source):
    events, scope = random_log(THREE_SOURCES, seed=3, length=240, entities_per_type=6), Scope(source)
    whole = index_of(THREE_SOURCES, events)
    rows, network = np.flatnonzero(whole.is_of(source)), untrained(kind, whole, scope)
    in_batch, data = network.predict(*read(whole, rows, scope)), network.graph(*read(whole, rows, scope))
    assert network(data.x_dict, data.edge_index_dict, data).tolist() == pytest.approx(in_batch, abs=1e-4)
    for at, row in list(enumerate(rows))[-3:]:
        alone = index_of(THREE_SOURCES, past_of(events, standing_rows(events)[row]))
        found = network.predict(*read(alone, alone.rows_of(whole.seqs[[row]]), scope))
        assert found == pytest.approx(in_batch[at], abs=1e-5)


@each_network
def test_a_network_reads_who_else_signed_in_from_the_payers_device(kind):
    def logit(others_device):
        sign_ins = [
            Row(1, START, (-1, -1, others_device, -1, 2), 0, source=1),
            Row(2, START, (-1, -1, 5, -1, 1), 0, source=1),
        ]
        history = index_of(SHOP_AND_SIGN_INS, [*sign_ins, Row(3, START + 2 * DAY, (1, 9, -1, -1, -1))])
        source, rows, inputs = read(history, np.array([2]))
        return network.predict(source, rows, np.zeros_like(inputs))[0]

    network = untrained(kind, index_of(SHOP_AND_SIGN_INS, random_log(SHOP_AND_SIGN_INS, seed=0, length=60)))
    assert logit(5) != logit(6)


@settings(max_examples=25)
@given(logs())
def test_the_fast_path_of_sage_equals_its_pyg_form(log):
    history = index_of(*log)
    network, arguments = untrained(Sage, history), read(history, np.arange(len(history)))
    data = network.graph(*arguments)
    slow, fast = network(data.x_dict, data.edge_index_dict, data), network.logits(batch_of(network, *arguments))
    torch.testing.assert_close(fast, slow, atol=1e-5, rtol=1e-4)
    weights = list(network.parameters())
    gradients = (torch.autograd.grad(logits.sum(), weights, materialize_grads=True) for logits in (fast, slow))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@each_network
def test_training_explaining_and_scoring_give_the_same_logits(kind, monkeypatch):
    history = index_of(SHOP, random_log(SHOP, seed=0, length=400, entities_per_type=10))
    network, arguments = untrained(kind, history), read(history, np.arange(len(history)))
    monkeypatch.setattr("graphml.models.prediction.SEEDS_EMBEDDED_TOGETHER", 96)
    for name, size in {"seeds_at_once": 32, "centres_at_once": 16, "centres_sampled_together": 32}.items():
        monkeypatch.setattr(kind.loader_kind, name, size)
    data, in_pieces = network.graph(*arguments), network.predict(*arguments)
    for logits in (network(data.x_dict, data.edge_index_dict, data), network.logits(batch_of(network, *arguments))):
        assert logits.detach().numpy() == pytest.approx(in_pieces, abs=1e-5)


def test_dropout_drops_its_share_at_every_place_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.2)(torch.ones(20_000, 8))
    assert (dropped == 0).float().mean(0).numpy() == pytest.approx(0.2, abs=0.012)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.005)


@each_network
def test_a_label_two_hops_away_reaches_the_score_through_the_graph(kind):
    network = untrained(kind, index_of(SHOP, random_log(SHOP, seed=0, length=400, entities_per_type=30)))
    day = 24 * 3600 * 10**6
    # Buyer 0 shares device 1 with buyer 3, whose earlier order on another device and at another shop is fraud.
    rows = [Row(1, START, (3, 4, 5)), Row(2, START + 3 * day, (3, 1, 8)), Row(3, START + 3 * day, (0, 1, 2))]
    rows.append(Row(4, START + 5 * day, (0, 1, 2)))
    clean, tainted = index_of(SHOP, rows), index_of(SHOP, [*rows, Fact(5, START + day, 1, 1)])
    source, seed, inputs = read(clean, np.array([3]))
    assert abs(network.predict(source, seed, inputs) - network.predict(read(tainted, seed)[0], seed, inputs)) > 1e-6


def test_networks_and_their_trainer_load_on_a_machine_with_only_torch_pyg_numpy_and_numba():
    absent = dict.fromkeys(["django", "lightgbm", "polars", "pydantic", "safetensors"])
    modules = "graphml.training.distributed, graphml.models.sage, graphml.models.htgnn, graphml.models.trustmesh"
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules.update({absent}); import {modules}"], check=True)


@each_network
def test_mixed_precision_as_on_a_gpu_stays_close_and_trains_the_same_weights(kind, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its bfloat16 LSTM needs a recent processor
    history = index_of(SHOP, random_log(SHOP, seed=0, length=300, entities_per_type=10))
    network = untrained(kind, history)
    batch = batch_of(network, *read(history, np.arange(len(history))))
    full = network.logits(batch)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = network.logits(batch).float()
    torch.testing.assert_close(mixed, full, atol=0.05, rtol=0)
    gradients = [
        torch.autograd.grad(each.sum(), list(network.parameters()), allow_unused=True) for each in (mixed, full)
    ]
    assert [each is None for each in gradients[0]] == [each is None for each in gradients[1]]
