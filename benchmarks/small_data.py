"""The ensemble beside velocity features on about 3,000 fitted rows with 200 frauds, from fresh simulations."""

from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np

from graphml.clock import DAY
from graphml.data.mapping import load_mapping
from graphml.data.simulator import simulate
from graphml.evaluation.dataset import read_dataset
from graphml.evaluation.metrics import ranking_quality
from graphml.history.feature_plan import OWN_FEATURES
from graphml.history.features import feature_names
from graphml.models.inputs import Inputs
from graphml.training.examples import labelled_rows
from graphml.training.train import train_model

SEEDS = range(101, 107)
TEST_DAYS = 14
VELOCITY = tuple(
    f"/{figure}_{window}" for figure in ("count", "amount", "fraud_rate") for window in ("1d", "7d", "30d")
)


def compare(seed: int) -> tuple[int, int, float, float]:
    simulation = simulate(seed=seed, days=80, customers=480, fraud_rate=0.1)
    with TemporaryDirectory() as folder:
        transactions, mapping_file = simulation.write(Path(folder))
        mapping = load_mapping(mapping_file)
        dataset = read_dataset(transactions, mapping)
    history, columns = dataset.history, dataset.columns
    start = history.now() - TEST_DAYS * DAY
    test = np.flatnonzero(history.times >= start)
    fraud = dataset.ids.is_in(simulation.frauds.implode()).to_numpy()[test]

    model = train_model(history, columns, mapping, known_by=start, fit_until=start)
    names = [name for name in feature_names(history.schema) if name in OWN_FEATURES or name.endswith(VELOCITY)]
    velocity, fitted = Inputs(names, model.inputs.encoder), labelled_rows(history, start, None, start)
    examples = lightgbm.Dataset(velocity.read(history, fitted.rows, columns), fitted.fraud)
    trees = lightgbm.train({"objective": "binary", "learning_rate": 0.05, "verbosity": -1}, examples, 200)
    scores = model.score(history, history.seqs[test], columns), trees.predict(velocity.read(history, test, columns))
    ours, theirs = (ranking_quality(fraud, np.asarray(each))["ap"] or 0.0 for each in scores)
    return len(fitted.rows), int(fitted.fraud.sum()), ours, theirs


if __name__ == "__main__":
    print("| seed | fitted rows | frauds | ensemble AP | velocity AP |\n|---|---|---|---|---|")
    for seed in SEEDS:
        print("| {} | {:,} | {} | {:.3f} | {:.3f} |".format(seed, *compare(seed)), flush=True)
