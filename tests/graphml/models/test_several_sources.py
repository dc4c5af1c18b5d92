"""Models of one source among several, from files to explanations."""

import numpy as np
import polars as pl
import pytest

from graphml.clock import DAY
from graphml.data.mapping import load_mapping, parse_mapping
from graphml.data.simulator import simulate_customers
from graphml.errors import InputError
from graphml.evaluation.backtest import scored_first
from graphml.evaluation.dataset import read_dataset
from graphml.explain.explainer import explain
from graphml.explain.whatif import WhatIf
from graphml.models.model import Model
from graphml.training.train import train_model
from tests.graphml.company import simulation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The transactions, and sign-ins of which the password resets are labelled as fraud."""
    folder, customers = tmp_path_factory.mktemp("sources"), simulate_customers(simulation())
    transactions, mapping = customers.simulation.write(folder)
    events, of_events = customers.write_sign_ins(folder)
    is_fraud = pl.col("kind") != pl.col("kind").mode().first()
    pl.read_csv(events).with_columns(bad=is_fraud).write_csv(events)
    labelled = parse_mapping('label = "bad"\nlabel_delay = "1d"\n' + of_events.read_text())
    return (transactions, load_mapping(mapping)), (events, labelled)


def trained(scored, other, name):
    mapping, also = scored_first(scored[1], [other])
    dataset = read_dataset(scored[0], mapping, also=also)
    start = dataset.history.now() - 7 * DAY
    model = train_model(dataset.history, dataset.columns, mapping, name=name, known_by=start, fit_until=start)
    own = dataset.history.is_of(None)
    return dataset, model, dataset.history.seqs[own & (dataset.history.times >= start)]


def explained(model, dataset, seq):
    names = {entity: f"No. {entity}" for entity in range(dataset.history.entities.max() + 1)}
    return explain(WhatIf(model, dataset.history, seq, dataset.columns), names)


def test_a_model_that_reads_events_is_stored_with_their_schema_and_scores_only_its_own_source(files, tmp_path):
    dataset, model, seqs = trained(*files, "ensemble")
    history = dataset.history
    assert model.metrics["fitted_rows"] < len(dataset.ids) < len(history)
    assert ("sign-ins", "password_reset") in model.inputs.scope.kinds
    model.save(tmp_path)
    loaded, scores = Model.load(tmp_path), model.score(history, seqs, dataset.columns)
    assert loaded.schema == history.schema
    assert loaded.score(history, seqs, dataset.columns) == pytest.approx(scores, abs=1e-4)
    assert explained(loaded, dataset, seqs[scores.argmax()]).reasons[0].raises
    with pytest.raises(InputError, match="another source"):
        loaded.score(history, history.seqs[-1:], dataset.columns)


def test_a_source_without_amounts_learns_from_its_own_labels(files):
    dataset, model, seqs = trained(*reversed(files), "trees")
    history = dataset.history
    scores, fraud = model.score(history, seqs, dataset.columns), history.labels(seqs - 1, 2**62) == 1
    assert np.median(scores[fraud]) > 0.9 > 0.1 > np.median(scores[~fraud])
    texts = [reason.text for reason in explained(model, dataset, seqs[scores.argmax()]).reasons]
    assert any(text.startswith("Its kind is") for text in texts) and not any("amount" in text for text in texts)
