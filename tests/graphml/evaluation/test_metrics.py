import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from graphml.clock import DAY
from graphml.evaluation.bootstrap import draw_blocks, interval, resampled_ap, resampling_blocks
from graphml.evaluation.comparison import ScoreComparison
from graphml.evaluation.distributions import calibration, histogram
from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import BAD, GOOD, NO_ENTITY, UNKNOWN
from tests.graphml.logs import SHOP, START, Row, index_of

seeds = st.integers(0, 10**6)


def scored(seed, rows=300):
    """Labels and probabilities, with many ties."""
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, rng.choice([2, 7, 1000]), rows) / 1000 + rng.integers(0, 2, rows) * 1e-4 + 1e-5
    return rng.random(rows) < 0.1 + scores / 2, scores


@given(seeds, st.booleans())
def test_average_precision_and_auc_are_those_of_scikit_learn(seed, weighted):
    fraud, scores = scored(seed)
    weight = np.random.default_rng(seed).uniform(1, 30, len(fraud)) if weighted else None
    quality = ranking_quality(fraud, scores, weight)
    assert quality["ap"] == pytest.approx(average_precision_score(fraud, scores, sample_weight=weight))
    assert quality["auc"] == pytest.approx(roc_auc_score(fraud, scores, sample_weight=weight))


@pytest.mark.parametrize("fraud", [[], [True, True], [False, False]])
def test_ranking_needs_both_kinds_of_row(fraud):
    quality = ranking_quality(np.array(fraud, bool), np.zeros(len(fraud)))
    assert (quality["ap"], quality["auc"]) == (None, None)


@pytest.mark.parametrize("seed", range(5))
def test_a_replicate_is_the_average_precision_of_the_resampled_rows(seed):
    fraud, scores = scored(seed)
    blocks = np.arange(len(fraud)) % 12
    draws = draw_blocks(blocks)
    replicates = resampled_ap(fraud, scores, blocks, draws)
    for at in (0, 1, 450, -1):
        rows = np.repeat(np.arange(len(fraud)), draws[blocks, at].astype(int))
        assert replicates[at] == pytest.approx(average_precision_score(fraud[rows], scores[rows]))


def test_fraud_that_comes_in_clusters_widens_the_interval():
    days = np.repeat(np.arange(20), 100)
    fraud = np.arange(2000) % 100 < 10
    scores = np.random.default_rng(0).random(2000) + (
        fraud & (days % 2 == 0)
    )  # a day's fraud is all seen or all missed
    widths = []
    for blocks in (days, np.random.default_rng(1).permutation(2000) % 200):
        low, high = interval(resampled_ap(fraud, scores, blocks, draw_blocks(blocks)))
        assert low < average_precision_score(fraud, scores) < high
        widths.append(high - low)
    assert widths[0] > 2 * widths[1]


def test_fraud_in_one_block_gives_no_interval():
    blocks = np.arange(100) // 10
    assert interval(resampled_ap(np.arange(100) < 5, np.linspace(1, 0, 100), blocks, draw_blocks(blocks))) is None


def test_days_are_resampled_and_payers_when_days_are_few():
    payers = [0, 3, 0, NO_ENTITY, NO_ENTITY, *[3] * 10]
    history = index_of(SHOP, [Row(at + 1, START + max(at - 4, 0) * DAY, (who, 1, 2)) for at, who in enumerate(payers)])
    unit, blocks = resampling_blocks(history, np.arange(15))
    assert (unit, len(set(blocks)), len(set(blocks[:5]))) == ("day", 11, 1)
    unit, blocks = resampling_blocks(history, np.arange(5))
    assert (unit, len(set(blocks)), blocks[0]) == ("buyer", 4, blocks[2])


def test_a_paired_interval_finds_a_steady_gain_that_separate_intervals_hide():
    rng = np.random.default_rng(0)
    fraud, blocks = rng.random(3000) < 0.05, np.arange(3000) % 30
    worse = rng.normal(size=3000) + 1.5 * fraud
    comparison = ScoreComparison(
        fraud, {"a": worse + 0.1 * fraud, "b": worse, "c": 2 * worse}, blocks, draw_blocks(blocks)
    )
    assert comparison.quality("a")["ap_interval"][0] < comparison.quality("b")["ap"]
    assert comparison.gain("a", "b")["interval"][0] > 0
    assert comparison.gain("c", "b") == {"ap": 0, "interval": [0, 0]}


def test_thinned_curves_keep_their_area():
    rng = np.random.default_rng(0)
    fraud = rng.random(50_000) < 0.02
    scores, blocks = np.maximum(rng.normal(size=50_000) + 2 * fraud, 0.5), np.zeros(50_000, int)
    curves = ScoreComparison(fraud, {"a": scores}, blocks, draw_blocks(blocks)).curves("a")
    recall = np.array([0, *curves["recall"]])
    assert len(recall) <= 401
    assert np.diff(recall) @ curves["precision"] == pytest.approx(average_precision_score(fraud, scores), abs=0.005)
    area = np.trapezoid(recall, [0, *curves["false_positive_rate"]])
    assert area == pytest.approx(roc_auc_score(fraud, scores), abs=0.001)


@given(seeds)
def test_calibration_is_that_of_scikit_learn(seed):
    fraud, scores = scored(seed)
    found = calibration(fraud, scores)
    rates, means = calibration_curve(fraud, scores, n_bins=10)
    assert found["brier"] == pytest.approx(brier_score_loss(fraud, scores))
    assert [each["fraud_rate"] for each in found["reliability"]] == pytest.approx(rates)
    assert [each["score"] for each in found["reliability"]] == pytest.approx(means)


def test_calibration_error_weighs_each_bin_by_its_rows():
    found = calibration(np.array([False, False, True, True]), np.array([0.0, 0.0, 0.06, 1.0]))
    assert found["ece"] == pytest.approx(3 / 4 * (1 / 3 - 0.02))


@pytest.mark.parametrize("scores", [[-5, 0, 900], [0.7] * 3, [-1e308, 0, 1e308], [1e17, 1e17, 1e17 + 16]])
def test_a_histogram_holds_every_score_on_any_scale(scores):
    found = histogram(np.array([BAD, GOOD, UNKNOWN, BAD]), np.array([*scores, np.nan]), None)
    assert [sum(found[kind]) for kind in ("fraud", "legitimate", "unlabelled")] == [1, 1, 1]
    assert (found["edges"][0], found["edges"][-1]) == (scores[0], scores[-1])
