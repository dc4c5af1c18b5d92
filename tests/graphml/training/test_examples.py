from dataclasses import replace

import numpy as np
import pytest

from graphml.clock import DAY
from graphml.history.events import BAD, GOOD
from graphml.history.schema import Source
from graphml.progress import silent
from graphml.training import trees
from graphml.training.examples import Examples, Labelled, labelled_rows, subsample
from tests.graphml.logs import SHOP, START, Fact, Row, append, index_of

PER_DAY = 20
TODAY = START + 3000 * DAY


def export(days, fraud_delay, legitimate_delay=None, schema=SHOP):
    """One row in ten is fraud, and the file holds the labels that were known when it was exported."""
    rows = [Row(at + 1, START + at * DAY // PER_DAY, (0, 1, 2)) for at in range(days * PER_DAY)]
    facts = []
    for row in rows:
        value, delay = (BAD, fraud_delay) if row.seq % 10 == 0 else (GOOD, legitimate_delay)
        if delay is not None and row.time + delay * DAY < START + days * DAY:
            facts.append(Fact(len(rows) + row.seq, row.time + delay * DAY, row.seq, value))
    return index_of(schema, rows + facts)


def test_rows_too_young_for_a_legitimate_label_are_not_fitted():
    labelled = labelled_rows(export(40, fraud_delay=1, legitimate_delay=14), TODAY, None, TODAY)
    assert labelled.rows.tolist() == list(range(26 * PER_DAY))
    assert (labelled.fraud.mean(), labelled.provisional) == (0.1, None)


def test_rows_too_young_for_a_fraud_report_are_not_fitted_though_labelled_legitimate():
    labelled = labelled_rows(export(40, fraud_delay=10, legitimate_delay=0), TODAY, None, TODAY)
    assert labelled.rows.tolist() == list(range(30 * PER_DAY))


def test_labels_loaded_in_bulk_long_afterwards_are_all_fitted():
    history = append(export(40, None), [Fact(1000 + seq, TODAY, seq, int(seq % 10 == 0)) for seq in range(1, 801)])
    assert len(labelled_rows(history, TODAY, None, TODAY).rows) == 800


def test_rows_mature_by_the_clock_of_the_data_not_of_today():
    history = export(40, fraud_delay=1, schema=replace(SHOP, sources=(Source(legitimate_after=20 * DAY),)))
    labelled = labelled_rows(history, TODAY, None, TODAY)
    assert (len(labelled.rows), labelled.fraud.mean(), labelled.provisional) == (20 * PER_DAY, 0.1, None)


def test_unlabelled_rows_are_never_legitimate_unless_the_mapping_says_so():
    assert labelled_rows(export(40, fraud_delay=1), TODAY, None, TODAY).fraud.all()


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        (export(20, fraud_delay=1, legitimate_delay=14), "old enough"),
        (
            export(20, fraud_delay=1, schema=replace(SHOP, sources=(Source(legitimate_after=60 * DAY),))),
            "legitimate_after",
        ),
    ],
)
def test_too_few_mature_rows_make_a_provisional_model(history, cause):
    labelled = labelled_rows(history, TODAY, None, TODAY)
    assert labelled.enough
    assert cause in labelled.provisional


def test_only_rows_inside_the_window_are_fitted():
    labelled = labelled_rows(export(40, 1, 1), TODAY, START + 5 * DAY, START + 30 * DAY)
    assert labelled.rows.tolist() == list(range(5 * PER_DAY, 30 * PER_DAY))


def test_weights_undo_subsampling():
    rows = np.arange(100_000)
    kept, fraud, weight = subsample(Labelled(rows, rows % 1000 == 0), 100, np.random.default_rng(0))
    assert (len(kept), fraud.sum(), weight[fraud].sum()) == (20_100, 100, 100)
    assert weight.sum() == pytest.approx(100_000)


@pytest.mark.parametrize("fraud", [np.arange(200) % 5 == 0, np.arange(200) < 30, np.arange(200) >= 170])
def test_both_parts_of_a_split_hold_both_kinds(fraud):
    fit, check = Examples(np.arange(200), fraud, np.ones(200), np.zeros((200, 1))).split()
    assert sorted([*fit.rows, *check.rows]) == list(range(200))
    assert set(fit.fraud) == set(check.fraud) == {True, False}
    assert fit.rows[fit.fraud].max() < check.rows[check.fraud].min()


@pytest.mark.parametrize(("stands_for", "binned"), [(1, None), (10_000, 100)])
def test_only_beside_a_large_history_are_bins_picked_from_fewer_rows(monkeypatch, stands_for, binned):
    monkeypatch.setattr(trees, "MOST_BINNED_VALUES", 500)
    inputs = np.random.default_rng(0).random((400, 5), np.float32)
    examples = Examples(np.arange(400), inputs[:, 1] > 0.7, np.full(400, stands_for), inputs)
    booster = trees.fit_trees(*examples.split(), [], 0, silent).booster
    assert booster.params.get("bin_construct_sample_cnt") == binned
    assert ((booster.predict(inputs) > 0.5) == examples.fraud).mean() > 0.95
