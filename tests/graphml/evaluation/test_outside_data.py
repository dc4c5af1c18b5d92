from datetime import date

import pytest

from graphml.data.mapping import load_mapping
from graphml.evaluation.backtest import Split, run_backtest
from graphml.evaluation.dataset import read_dataset
from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import BAD
from tests import needs

pytestmark = pytest.mark.slow
BEST_PEER = 0.415


def test_trees_and_network_each_beat_the_best_peer_on_data_from_another_simulator():
    folder = needs.shared("data/transfers")
    mapping = load_mapping(folder / "mapping.toml")
    dataset = read_dataset(folder / "transactions.parquet", mapping)
    backtest = run_backtest(dataset, mapping, Split(date(2023, 3, 15)), "sage")
    fraud = dataset.history.labels(backtest.rows, known_by=2**62) == BAD
    precision = {name: ranking_quality(fraud, scores)["ap"] for name, scores in backtest.scores.items()}
    assert precision["flat"] < BEST_PEER < min(precision["trees"], precision["sage"])
