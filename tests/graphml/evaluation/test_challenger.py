import numpy as np
import pytest

from frontend.templatetags.models import verdict_reason
from graphml.clock import DAY
from graphml.evaluation import held_out
from graphml.evaluation.challenger import compare_scores
from graphml.evaluation.challenger_verdict import verdict_on
from graphml.evaluation.ground_truth import final_labels
from graphml.history.events import BAD
from graphml.history.overlays import rewritten
from tests.graphml.company import company

OPPOSITE = {"better": "worse", "worse": "better", "level": "level"}


def labelled_history():
    dataset = company()[0]
    rows = held_out.held_out_rows(dataset.history, dataset.history.now() - 20 * DAY)
    return dataset.history, rows, final_labels(dataset, rows) == BAD


@pytest.mark.parametrize("seed", range(8))
def test_what_is_caught_is_each_days_top_and_the_verdict_turns_with_the_sides(seed):
    (history, rows, fraud), rng = labelled_history(), np.random.default_rng(seed)
    ours, theirs = (rng.normal(size=len(rows)) + skill * fraud for skill in rng.uniform(0, 3, 2))
    budget, days = int(rng.integers(1, 30)), history.times[rows] // DAY
    result, turned = (compare_scores(history, rows, *sides, budget) for sides in ((ours, theirs), (theirs, ours)))
    top = [np.flatnonzero(days == day)[np.argsort(-ours[days == day])[:budget]] for day in np.unique(days)]
    assert result["challenger"]["caught"] == fraud[np.concatenate(top)].sum() == turned["live"]["caught"]
    assert turned["verdict"] == OPPOSITE[result["verdict"]]
    low, high = result["gains"]["recall"]["interval"]
    assert low <= result["challenger"]["recall"] - result["live"]["recall"] <= high
    same = compare_scores(history, rows, ours, ours * 2, budget)
    assert (same["verdict"], same["agreement"]) == ("level", 1)


def test_with_too_few_frauds_or_no_rows_there_is_no_verdict():
    history, rows, fraud = labelled_history()
    for chosen in (rows[:0], rows[~fraud], rows[~fraud | (np.cumsum(fraud) <= 4)], rows[fraud]):
        scores = np.linspace(0, 1, len(chosen))
        assert compare_scores(history, chosen, scores, -scores, 5)["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("recall", "ap", "verdict"),
    [
        ((-0.01, [-0.015, -0.005]), (0.1, [0.05, 0.15]), "worse"),
        ((0.03, [-0.02, 0.08]), (-0.2, [-0.3, -0.1]), "worse"),
        ((-0.03, [-0.08, 0.02]), (-0.05, [-0.12, 0.02]), "level"),
        ((-0.15, [-0.4, 0.02]), (0.15, [-0.02, 0.4]), "worse"),
        ((0.0, None), (0.15, None), "better"),
        ((-0.01, [-0.03, 0.01]), (-0.0001, [-0.0002, -0.00005]), "level"),
    ],
)
def test_a_clear_gap_counts_before_a_doubtful_one_and_the_budget_before_the_ranking(recall, ap, verdict):
    side = {"caught": 1, "ap": 0.5}
    gains = {name: {"gain": gain, "interval": span} for name, (gain, span) in (("recall", recall), ("ap", ap))}
    assert verdict_on({"challenger": side, "live": side, "budget": 5, "frauds": 90}, gains)["verdict"] == verdict


@pytest.mark.parametrize(
    ("caught", "ap", "verdict", "reason"),
    [
        (20, 0.5, "worse", "average precision 0.500 against 0.800"),
        (21, 0.5, "worse", "average precision 0.500 against 0.800"),
        (10, 0.95, "worse", "catches 10 against 20"),
        (19, 0.8, "level", "catches 19 against 20, within chance"),
    ],
)
def test_the_reason_that_is_given_is_the_measure_that_decided(caught, ap, verdict, reason):
    gains = {"recall": {"gain": (caught - 20) / 30, "interval": None}, "ap": {"gain": ap - 0.8, "interval": None}}
    figures = {"challenger": {"caught": caught, "ap": ap}, "live": {"caught": 20, "ap": 0.8}, "budget": 5, "frauds": 30}
    result = figures | {"gains": gains} | verdict_on(figures, gains)
    assert (result["verdict"], verdict_reason(result)) == (verdict, reason)
    assert ("catches" in result["summary"].split(". ")[0]) == ("catches" in reason)


def test_noise_seldom_blocks_a_challenger_and_a_real_loss_always_does():
    (history, rows, fraud), rng = labelled_history(), np.random.default_rng(0)

    def verdict(skill):
        shared = rng.normal(size=len(rows))
        ours, live = (shared + 0.5 * rng.normal(size=len(rows)) + each * fraud for each in (skill, 3))
        return compare_scores(history, rows, ours, live, 5)["verdict"]

    assert [verdict(3) for _ in range(20)].count("worse") <= 2
    assert {verdict(1.5) for _ in range(5)} == {"worse"}


def test_of_too_many_held_out_rows_the_oldest_whole_days_are_taken(monkeypatch):
    history, rows, _ = labelled_history()
    monkeypatch.setattr(held_out, "MOST_ROWS", 200)
    some = held_out.held_out_rows(history, history.now() - 20 * DAY)
    days = history.times // DAY
    assert some.tolist() == rows[days[rows] <= days[some].max()].tolist()
    assert (days[some] < days[some].max()).sum() < 200 <= len(some)


def test_voided_rows_are_in_no_evaluation():
    history, rows, fraud = labelled_history()
    values = history.values_of(rows[fraud])
    values["voided"] = True
    with rewritten(history, rows[fraud], values) as view:
        assert held_out.held_out_rows(view, history.times[rows].min() - 1).tolist() == rows[~fraud].tolist()
        result = compare_scores(view, rows, fraud * 1.0, fraud * 1.0, 5)
    assert (result["rows"], result["frauds"]) == ((~fraud).sum(), 0)
