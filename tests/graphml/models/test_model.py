import json
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from graphml.data.mapping import parse_mapping
from graphml.data.mapping_parts import Completed
from graphml.errors import InputError
from graphml.explain.explainer import explain
from graphml.explain.whatif import WhatIf
from graphml.history.events import DECLINED, RESULTS
from graphml.history.overlays import rewritten
from graphml.models.column_encoder import FEW_ROWS, ColumnEncoder
from graphml.models.inputs import Inputs
from graphml.models.model import Model
from tests.graphml.company import company, last_week, models, saved_folder, simulation, train
from tests.graphml.logs import SHOP, START, Row, index_of

pytestmark = pytest.mark.slow  # they share trained models


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(saved_folder("ensemble"), tmp_path / "model")


@pytest.mark.parametrize("name", ["flat", "trees", "ensemble"])
def test_a_loaded_model_scores_single_rows_as_the_trained_one_scores_a_batch(name):
    dataset, model = company()[0], models()[name]
    seqs, _ = last_week(dataset)
    in_batch = model.score(dataset.history, seqs, dataset.columns)
    loaded = Model.load(saved_folder(name))
    assert loaded.score(dataset.history, seqs, dataset.columns) == pytest.approx(in_batch, abs=1e-5)
    assert (loaded.name, loaded.metrics, loaded.mapping) == (name, model.metrics, model.mapping)
    for at in (0, *np.argsort(in_batch)[-3:]):
        assert loaded.score(dataset.history, seqs[at : at + 1], dataset.columns) == pytest.approx(
            in_batch[at], abs=1e-5
        )
    assert {path.suffix for path in saved_folder(name).iterdir()} <= {".json", ".txt", ".safetensors", ".onnx"}
    first = dataset.history.seqs[:1]  # it has no graph at all
    alone = (each.score(dataset.history, first, dataset.columns) for each in (loaded, model))
    assert next(alone) == pytest.approx(next(alone), abs=1e-5)


@pytest.mark.parametrize("file", ["trees.txt", "sage.safetensors", "sage.head.onnx", "model.json"])
def test_a_damaged_or_missing_file_is_named(saved, file):
    (saved / file).write_bytes((saved / file).read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{file} is damaged"):
        Model.load(saved)
    (saved / file).unlink()
    with pytest.raises(InputError, match=f"{file} can't be read"):
        Model.load(saved)


def test_another_format_version_is_refused_by_name(saved):
    (saved / "model.json").write_text(json.dumps(json.loads((saved / "model.json").read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="format version 99"):
        Model.load(saved)


def test_another_mapping_is_refused_by_name():
    model, text = models()["trees"], simulation().mapping
    model.check_mapping(parse_mapping(f'date_order = "day-first"\n{text}'))
    with pytest.raises(InputError, match="other `entities`"):
        model.check_mapping(parse_mapping(text.replace('type = "device"', 'type = "browser"')))
    with pytest.raises(InputError, match="another mapping"):
        model.score(index_of(SHOP, [Row(1, START, (0, 1, 2))]), np.array([1]), company()[0].columns)


def test_columns_are_numbers_or_categories_as_the_fitted_rows_say():
    fitted = pl.DataFrame({"feature:n": ["1.5"] * 40 + ["n/a"], "feature:c": ["a"] * 15 + ["b"] * 25 + ["rare"]})
    later = pl.DataFrame({"feature:n": ["2", "x", None, "1e999"], "feature:c": ["a", "b", None, "new"]})
    expected = [[1, 2], [0, np.nan], [np.nan, np.nan], [2, 1e30]]
    np.testing.assert_allclose(ColumnEncoder.fit(fitted).encode(later, 4), expected, rtol=1e-6)


@given(
    st.lists(st.none() | st.text("019.eE+-_ infINa\u0661", max_size=5) | st.floats().map(str), min_size=1, max_size=8)
)
@example([" 1", "1 ", "1\n", "5.", "-.5", "+Infinity", "-nan", "1_0"])
def test_a_few_rows_are_encoded_as_they_are_among_many(texts):
    encoder = ColumnEncoder({"number": None, "category": ["1", "e"], "all rare": []})
    few = pl.DataFrame(dict.fromkeys(encoder.categories, texts), dict.fromkeys(encoder.categories, pl.String))
    many = pl.concat([few] * (FEW_ROWS + 1))
    np.testing.assert_array_equal(encoder.encode(few, len(few)), encoder.encode(many, len(many))[: len(few)])


def test_a_score_that_is_often_unknown_stays_a_number():
    fitted = pl.DataFrame({"feature:bureau": [*map(str, range(300, 400)), *["unknown"] * 40]})
    assert ColumnEncoder.fit(fitted).categories == {"feature:bureau": None}


def test_equally_common_categories_keep_their_order_of_appearance():
    assert ColumnEncoder.fit(pl.DataFrame({"c": ["m", "z", "a"] * 10})).categories == {"c": ["m", "z", "a"]}


@cache
def with_frauds_declined():
    dataset, mapping = company()
    history = dataset.history.at(dataset.history.cutoff)
    rows = np.flatnonzero(dataset.ids.is_in(simulation().frauds.implode()).to_numpy())
    values = history.values_of(rows)
    values["result"] = DECLINED
    history.rewrite(rows, values)
    return replace(dataset, history=history), mapping


@pytest.mark.parametrize(
    ("name", "labels"), [("flat", {}), pytest.param("ensemble", {}, marks=pytest.mark.slow), ("trees", {"known_by": 0})]
)
def test_a_rows_own_result_never_moves_its_score_though_it_gave_every_fraud_away(name, labels):
    """The last is `unusual`. test_networks.py holds each network to this."""
    dataset, mapping = with_frauds_declined()
    history, model = dataset.history, train(dataset, mapping, [name], **labels)[name]
    for rows in np.flatnonzero(history.results == DECLINED)[-5:, None]:
        values, scores = history.values_of(rows), set()
        for result in RESULTS.values():
            values["result"] = result
            with rewritten(history, rows, values) as view:
                scores.add(model.score(view, history.seqs[rows], dataset.columns).item())
        assert len(scores) == 1


def test_a_stored_model_that_names_the_attempt_reads_zero_and_gives_it_as_no_reason():
    dataset, model = with_frauds_declined()[0], models()["flat"]
    history = dataset.history
    stored = replace(model, inputs=Inputs(["attempt", *model.inputs.features[1:]], model.inputs.encoder))
    declined = np.flatnonzero(history.results == DECLINED)[-20:]
    assert stored.inputs.read(history, declined, dataset.columns)[:, 0].tolist() == [0] * 20
    explained = explain(WhatIf(stored, history, history.seqs[declined[-1]], dataset.columns), {})
    named = {feature.name for topic in explained.contributions for feature in topic.features}
    assert named and "attempt" not in named


@pytest.mark.parametrize("words", [("refused", "approved"), ("51", "00")])
def test_a_stored_model_that_learnt_from_the_result_column_reads_every_row_as_completed(tmp_path, words):
    dataset, mapping = company()
    history = dataset.history
    is_fraud = dataset.ids.is_in(simulation().frauds.implode()).to_numpy()

    def answers(refused):
        return replace(dataset, features=pl.DataFrame({"feature:answer": np.where(refused, *words)}))

    model = train(answers(is_fraud), mapping, ["flat"])["flat"]
    named = mapping.model_copy(update={"completed": Completed(column="answer", values=words[1:])})
    replace(model, mapping=named).save(tmp_path / "model")
    stored, seqs = Model.load(tmp_path / "model"), history.seqs[is_fraud][-20:]
    as_completed = model.score(history, seqs, answers(np.zeros_like(is_fraud)).columns)
    assert as_completed.mean() < model.score(history, seqs, answers(is_fraud).columns).mean()
    np.testing.assert_allclose(stored.score(history, seqs, answers(is_fraud).columns), as_completed)
    explained = explain(WhatIf(stored, history, seqs[-1], answers(is_fraud).columns), {})
    assert "answer" not in str(explained.contributions)
