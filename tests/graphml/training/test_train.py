import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from graphml.clock import to_datetime
from graphml.errors import InputError
from graphml.evaluation.metrics import ranking_quality
from graphml.models.catalogue import MODEL_NAMES, NETWORK_NAMES
from graphml.training.blend import fit_blend
from tests.graphml.company import (
    OTHER_NETWORKS,
    cases,
    company,
    last_week,
    last_week_start,
    models,
    read,
    simulation,
    train,
)


def average_precision(model):
    dataset = company()[0]
    seqs, fraud = last_week(dataset)
    return ranking_quality(fraud, model.score(dataset.history, seqs, dataset.columns))["ap"]


@pytest.mark.parametrize("name", cases(["trees", *NETWORK_NAMES, "ensemble"]))
def test_history_and_graph_beat_the_rows_own_columns(name):
    assert average_precision(models()[name]) > average_precision(models()["flat"]) + 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [sorted({*MODEL_NAMES} - {*OTHER_NETWORKS}), pytest.param(OTHER_NETWORKS, marks=pytest.mark.slow)],
    ids="+".join,
)
def test_a_model_is_the_same_without_later_rows_and_with_other_labels_not_yet_known(names):
    start = to_datetime(last_week_start())
    flipped = pl.when(pl.col("label_at") > start).then(1 - pl.col("is_fraud")).otherwise("is_fraud")
    changed = simulation().transactions.filter(pl.col("created_at") < start).with_columns(is_fraud=flipped)
    for name, theirs in train(*read(changed, simulation().mapping), names).items():
        ours = models()[name]
        assert (theirs.inputs, theirs.blend, theirs.metrics) == (ours.inputs, ours.blend, ours.metrics)
        assert [each.dump() for each in theirs.members.values()] == [each.dump() for each in ours.members.values()]


@pytest.mark.slow
def test_two_processes_train_one_network(monkeypatch):
    models()["sage"]  # in one process, even if no earlier test has asked for them
    monkeypatch.setenv("RINGTRACE_TRAINING_PROCESSES", "2")
    steps, losses = [], []
    watching = {"progress": lambda step, done: steps.append(step), "losses": lambda *loss: losses.append(loss)}
    shared = train(*company(), ["sage"], **watching)["sage"]
    assert losses[0][0] == "sage" and losses[-1][1] < losses[0][1]
    assert shared.members["sage"].dump() != models()["sage"].members["sage"].dump()
    assert average_precision(shared) > average_precision(models()["sage"]) - 0.1
    assert steps.count("Training the graph network") > 1


def test_a_bad_number_of_processes_is_named(monkeypatch):
    monkeypatch.setenv("RINGTRACE_TRAINING_PROCESSES", "two")
    with pytest.raises(InputError, match="RINGTRACE_TRAINING_PROCESSES must be a whole number"):
        train(*company(), ["sage"])


def test_without_entities_the_ensemble_is_trees_and_a_network_is_refused():
    text = 'time = "created_at"\namount = "amount"\nlabel = "is_fraud"\nlabel_time = "label_at"'
    dataset, mapping = read(simulation().transactions, text)
    assert list(train(dataset, mapping, ["ensemble"])["ensemble"].members) == ["trees"]
    with pytest.raises(InputError, match=r"no \[entities\]"):
        train(dataset, mapping, ["htgnn"])


def test_probabilities_are_calibrated_after_legitimate_rows_were_subsampled():
    rng = np.random.default_rng(0)
    truth = rng.normal(-5, 2, 200_000)
    fraud = rng.random(len(truth)) < expit(truth)
    kept = fraud | (rng.random(len(truth)) < 0.1)
    logits = {"informed": 1.3 * truth + 2, "noise": rng.normal(size=len(truth))}
    blend = fit_blend(
        {name: each[kept] for name, each in logits.items()}, fraud[kept], np.where(fraud, 1.0, 10.0)[kept]
    )
    assert np.abs(blend.probability(logits) - expit(truth)).max() < 0.06
    assert blend.probability(logits).mean() == pytest.approx(fraud.mean(), rel=0.05)
