from types import SimpleNamespace

import numpy as np
import polars as pl

from graphml.clock import DAY
from graphml.evaluation.ring_metrics import match_rings, workload
from graphml.progress import silent
from graphml.rings.replay import replay_rings
from tests.graphml.logs import SHOP, START, Row, index_of


def rings(*groups):
    members = [(row, ring) for ring, rows in enumerate(groups) for row in rows]
    return pl.DataFrame(members, {"row": pl.Int64, "ring": pl.Int64}, orient="row")


def test_rings_match_above_half_an_overlap_and_small_ones_do_not_count():
    true = rings(range(6), range(10, 18), range(20, 24), range(30, 33))
    found = rings(range(4), range(10, 14), range(30, 33))
    expected = {"true": 3, "found": 2, "matched": 1, "precision": 0.5, "recall": 1 / 3, "f1": 0.4}
    assert match_rings(true, found) == expected
    assert (match_rings(true, rings())["precision"], match_rings(true, rings())["recall"]) == (None, 0)


def test_a_ring_costs_an_alert_on_each_day_that_it_grows_and_catches_its_low_scores():
    days, buyers, devices = [0, 0, 0, 0, 1, 1, 1], [10, 11, 12, 13, 14, 15, 15], [1, 1, 1, 1, 1, 2, 2]
    scores, fraud = np.array([0.9, 0.9, 0.9, 0.1, 0.9, 0.9, 0.9]), np.arange(7) < 5
    cells = enumerate(zip(days, buyers, devices, strict=True), 1)
    history = index_of(SHOP, [Row(seq, START + day * DAY, (buyer, on, 99 + seq)) for seq, (day, buyer, on) in cells])
    rows, dataset = np.arange(7), SimpleNamespace(history=history)
    replay = replay_rings(history, rows, scores, silent)
    found = workload(SimpleNamespace(dataset=dataset, rows=rows, replay=replay, name="m", scores={"m": scores}), fraud)
    assert found["with_rings"] == {"alerts": 3, "frauds": 5, "alerts_per_fraud": 0.6}
    assert found["without_rings"] == {"alerts": 5, "frauds": 4, "alerts_per_fraud": 1.25}
    assert found["by_transaction"] == {"alerts": 6, "frauds": 4, "alerts_per_fraud": 1.5}
