import numpy as np
import polars as pl
import pytest

from graphml.clock import DAY
from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import LABEL, Facts
from graphml.models.catalogue import DEFAULT_THRESHOLD
from graphml.models.model import Model
from tests.graphml.company import last_week, read, simulation, train


@pytest.fixture
def unlabelled():
    blank = simulation().transactions.with_columns(is_fraud=pl.lit(None, pl.Int8))
    return read(blank, simulation().mapping)


def test_with_no_labels_unusual_transactions_rank_first_and_the_model_says_so(unlabelled, tmp_path):
    dataset, mapping = unlabelled
    train(dataset, mapping, ["ensemble"])["ensemble"].save(tmp_path)
    model = Model.load(tmp_path)
    seqs, fraud = last_week(dataset)
    scores = model.score(dataset.history, seqs, dataset.columns)
    assert ranking_quality(fraud, scores)["ap"] > 2 * fraud.mean()
    assert 0 < (scores >= DEFAULT_THRESHOLD).mean() < 0.15
    assert fraud[scores >= DEFAULT_THRESHOLD].mean() > 2 * fraud.mean()
    assert (model.name, model.has_network, model.metrics["provisional"]) == ("unusual", False, True)
    assert "unusual structure and behaviour" in model.metrics["notes"][0]


@pytest.mark.slow
def test_verdicts_on_the_queue_build_a_first_model_that_does_not_flag_everyone(unlabelled):
    dataset, mapping = unlabelled
    history, (seqs, fraud) = dataset.history, last_week(dataset)
    first = train(dataset, mapping, ["trees"])["trees"]
    reviewed = np.argsort(-first.score(history, seqs, dataset.columns))[:90]
    today, same = history.now() + 400 * DAY, np.ones(len(reviewed), np.int64)
    numbers = history.cutoff + same.cumsum()
    history.append(facts=Facts(numbers, today * same, LABEL * same, seqs[reviewed], fraud[reviewed] * same))

    model = train(dataset, mapping, ["trees"], known_by=today)["trees"]
    assert (model.name, model.metrics["fitted_rows"], model.metrics["provisional"]) == ("trees", 90, True)
    assert model.metrics["validation"]["auc"] > 0.7
    honest = np.setdiff1d(seqs[~fraud], seqs[reviewed])
    assert (model.score(history, honest, dataset.columns) >= DEFAULT_THRESHOLD).mean() < 0.1


def test_a_small_shop_has_a_few_transactions_flagged_each_week():
    dataset, mapping = read(simulation().transactions[::8].with_columns(is_fraud=None), simulation().mapping)
    history, model = dataset.history, train(dataset, mapping, ["trees"])["trees"]
    later = np.argsort(history.times)[len(history) // 2 :]
    flagged = model.score(history, history.seqs[later], dataset.columns) >= DEFAULT_THRESHOLD
    assert 3 < flagged.sum() / (np.ptp(history.times[later]) / (7 * DAY)) < 10  # five is the aim, and 30 rows are few
