import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from investigations.queues.weighted_sampling import chances_of, draw, share_of


@given(
    st.lists(st.sampled_from([0, 0.01, 1, 50, 1e9]), min_size=1, max_size=30), st.integers(1, 30), st.integers(0, 99)
)
def test_a_draw_has_its_size_and_leaves_every_alert_a_chance(stakes, size, seed):
    stakes, size = np.array(stakes, float), min(size, len(stakes))
    chances = chances_of(stakes, size)
    assert chances.sum() == pytest.approx(size)
    assert chances.max() <= 1
    assert chances.min() >= size / len(stakes) / 2 - 1e-9
    assert len({place for place, _ in draw(stakes, size, np.random.default_rng(seed))}) == size


def test_alerts_are_picked_as_often_as_their_recorded_chances_say():
    stakes, random, picked = np.array([0, 1, 1, 5, 20, 400.0]), np.random.default_rng(0), np.zeros(6)
    for _ in range(3000):
        for place, chance in draw(stakes, 3, random):
            picked[place] += 1 / chance
    assert picked / 3000 == pytest.approx(np.ones(6), abs=0.06)


@pytest.mark.parametrize(
    ("rate", "tilt", "days", "size"),
    [(0.02, 0, 10, 2), (0.3, 0, 1, 2), (0.1, 1.5, 5, 10), (0.3, -1.5, 5, 10), (0.005, 3, 3, 40), (0.9, 0, 5, 10)],
)
def test_the_interval_covers_the_truth(rate, tilt, days, size):
    """Amounts have a long tail, fraud leans to large or small ones, and each day has its own backlog and rate."""
    random, covered, errors = np.random.default_rng(1), [], []
    for _ in range(200):
        sample, truth = [], np.zeros((2, 2))
        for _ in range(days):
            logs = random.normal(size=random.integers(100, 600))
            stakes = np.exp(4 + 1.5 * logs)
            fraud = random.random(len(logs)) < 1 / (1 + (1 / rate - 1) * np.exp(random.normal() - tilt * logs))
            truth += [[fraud.sum(), len(fraud)], [stakes[fraud].sum(), stakes.sum()]]
            sample += [(fraud[place], stakes[place], chance) for place, chance in draw(stakes, size, random)]
        hits, stakes, chances = map(np.array, zip(*sample, strict=True))
        found = [share_of(hits, values, chances) for values in (np.ones(len(hits)), stakes)]
        pairs = list(zip(found, truth[:, 0] / truth[:, 1], strict=True))
        covered.append([each.low <= true <= each.high for each, true in pairs])
        errors.append([each.estimate - true for each, true in pairs])
    assert np.mean(covered, axis=0).min() >= 0.93
    assert np.abs(np.mean(errors, axis=0)).max() < 0.05


def test_a_simple_sample_gets_the_exact_binomial_interval():
    ones = np.ones(20)
    assert share_of(np.arange(20) < 5, ones, ones / 50) == pytest.approx((0.25, 0.0866, 0.4910), abs=1e-4)
    assert share_of(np.arange(20) < 0, ones, ones / 50) == pytest.approx((0, 0, 0.1684), abs=1e-4)
