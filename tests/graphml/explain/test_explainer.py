import json
from dataclasses import asdict
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

from graphml.explain import reasons as explain_reasons
from graphml.explain.contributions import contributions
from graphml.explain.explainer import explain
from graphml.explain.reasons import brief_reasons
from graphml.explain.results import contradicts
from graphml.explain.topics import Theme, Topic
from graphml.explain.whatif import WhatIf, as_scored
from graphml.history.events import BENIGN, GOOD, UNKNOWN
from graphml.models.catalogue import MODEL_NAMES
from tests.graphml.company import cases, company, last_week, models, read, simulation, without_labels
from tests.graphml.logs import Fact, append

pytestmark = pytest.mark.slow  # they share trained models


def model_named(name):
    return without_labels() if name == "unusual" else models()[name]


@cache
def ranked(name):
    dataset = company()[0]
    seqs, _ = last_week(dataset)
    return seqs[np.argsort(-model_named(name).score(dataset.history, seqs, dataset.columns))].tolist()


def top(name, count=1):
    dataset = company()[0]
    return [WhatIf(model_named(name), dataset.history, seq, dataset.columns) for seq in ranked(name)[:count]]


def names_of(what_if):
    return {entity: f"No. {entity}" for entity in range(what_if.history.entities.max() + 1)}


@pytest.mark.parametrize("name", cases([*MODEL_NAMES, "unusual"]))
def test_every_model_gives_reasons_in_plain_words_and_the_same_ones_twice(name):
    (what_if,) = top(name)
    assert (what_if.model.name == "unusual") == (name == "unusual")
    found = explain(what_if, names_of(what_if))
    assert found.reasons[0].raises
    assert found.contributions
    for reason in found.reasons:
        assert not any(feature in reason.text for feature in what_if.model.inputs.names if "/" in feature)
        assert all(what_if.history.times[seq - 1] <= what_if.history.times[what_if.row] for seq in reason.transactions)
    assert json.dumps(asdict(found), allow_nan=False) == json.dumps(asdict(explain(what_if, names_of(what_if))))


def test_what_speaks_for_innocence_is_told_too():
    for name in ("trees", "unusual"):
        found = [explain(each, names_of(each)).reasons for each in top(name, 3)]
        assert any(not reason.raises for reasons in found for reason in reasons)


def test_a_reason_that_its_own_test_contradicts_is_told_only_for_want_of_any_other():
    assert [contradicts(raises, 0.74, after) for raises in (True, False) for after in (0.8, 0.741, 0.57)] == [
        *(True, False, False),
        *(False, False, True),
    ]
    for what_if in top("trees", 60)[::4]:
        reasons = explain(what_if, names_of(what_if)).reasons
        for raises in (True, False):
            side = [reason for reason in reasons if reason.raises == raises]
            failing = [each for each in side if each.test and contradicts(raises, what_if.score, each.test.score)]
            assert not failing or len(side) == 1
            assert [each.test is None for each in side] == sorted(each.test is None for each in side)
            scores = [each.test.score for each in side if each.test]
            assert scores == sorted(scores, reverse=not raises)


@pytest.mark.parametrize("name", cases([*MODEL_NAMES, "unusual"]))
def test_a_what_if_gives_the_score_of_a_file_that_never_had_the_entity(name):
    (what_if,) = top(name)
    history, table = what_if.history, simulation().transactions
    link = [each.name for each in history.schema.links].index("device")
    device = pl.col("device")
    blank, _ = read(
        table.with_columns(pl.when(device != table["device"][what_if.row]).then(device)), simulation().mapping
    )
    seqs = history.seqs[what_if.rows]
    after = what_if.without(entities=[int(history.entities[what_if.row, link])])
    assert logit(after) == pytest.approx(logit(what_if.model.score(blank.history, seqs, blank.columns)[0]), abs=1e-4)
    assert what_if.score == what_if.model.score(history, seqs, company()[0].columns)[0]
    assert (what_if.without(entities=history.entities[what_if.row].tolist()) == what_if.score) == (name == "flat")


@pytest.mark.parametrize("name", cases(["trees", "sage", "htgnn", "trustmesh"]))
def test_discounting_an_entity_is_discounting_each_of_its_links(name):
    for what_if in top(name, 2):
        history, before = what_if.history, what_if.history.entities.copy()
        for entity in history.entities[max(what_if.row - 1, 0) : what_if.row + 1, :3].ravel().tolist():
            if entity >= 0:
                assert what_if.without(entities=[entity]) == what_if.without(
                    zip(*history.cells_of(entity), strict=True)
                )
        assert (history.entities == before).all()


def test_the_links_found_lower_the_score_by_what_they_say_and_more_than_others():
    rng, falls = np.random.default_rng(0), []
    for what_if in top("trees", 4):
        numbers = [link.name for link in what_if.history.schema.links]
        links = explain(what_if, names_of(what_if)).links[:3]
        places = [(link.transaction - 1, numbers.index(link.link)) for link in links]
        assert what_if.without(places) == links[-1].score_without_all < what_if.score
        assert what_if.without(places[-1:]) == links[-1].score_without
        others = [(what_if.row, link) for link in rng.permutation(len(numbers))[:3]]
        falls.append(logit(what_if.without(others)) - logit(what_if.without(places)))
    assert np.mean(falls) > 0


def test_a_device_that_was_benign_for_a_score_is_named_even_after_the_mark_is_lifted():
    (first,) = top("trees")
    history, seq = first.history.at(first.history.cutoff), int(first.history.seqs[first.row])
    link = [each.name for each in history.schema.links].index("device")
    device, cutoff = int(history.entities[first.row, link]), history.cutoff + 1
    append(history, [Fact(cutoff, 0, device, GOOD, BENIGN), Fact(cutoff + 1, 0, device, UNKNOWN, BENIGN)])
    with as_scored(first.model, history, seq, cutoff, company()[0].columns) as what_if:
        (reason,) = explain_reasons.tested_reasons(what_if, {Topic(Theme.FRAUD, link, link): 1.0}, names_of(first))
    assert reason.text == f"Device No. {device} was marked benign, so it was scored as if it had no device"
    assert reason.entity == device


def test_the_trees_contributions_add_up_to_the_differences_between_scores():
    first, *_, last = top("trees", 30)
    sums = [contributions(each.model, each.source(), each.rows, each.inputs).sum() for each in (first, last)]
    assert sums[0] - sums[1] == pytest.approx(logit(first.score) - logit(last.score), abs=1e-4)


@pytest.mark.parametrize("name", ["ensemble", "sage", "unusual"])
def test_brief_reasons_are_the_same_alone_and_in_a_batch(name):
    first, second = top(name, 2)
    history, columns, names = first.history, company()[0].columns, names_of(first) | names_of(second)
    seqs = history.seqs[[first.row, second.row]]
    together = brief_reasons(first.model, history, seqs, columns, names)
    assert all(1 <= len(each) <= 3 for each in together)
    assert together[1:] == brief_reasons(first.model, history, seqs[1:], columns, names)
