from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from graphml.monitoring.feed_silence import has_stopped

MONDAY = datetime(2025, 3, 3, tzinfo=UTC)


def at(hours):
    return MONDAY + timedelta(hours=float(hours))


def live(rng, rate, open_at=lambda hour: True):
    """Rows in each quarter of an hour, with a fifth of the day's rate at night."""
    hours = [hour for hour in np.arange(0, 24 * 37.5, 0.25) if open_at(hour)]
    rows = rng.poisson([rate / 4 * (0.2 if hour % 24 < 6 else 1) for hour in hours])
    return [(at(hour), int(count)) for hour, count in zip(hours, rows, strict=True) if count]


def files(rng, days, jitter):
    return [(at(24 * day + 8 + rng.uniform(-jitter, jitter)), 5000) for day in days]


# Each feed, and the hours of silence by which its stop on a Wednesday or Monday is noticed.
FEEDS = {
    "busy": (lambda rng: live(rng, 200), 2),
    "sparse": (lambda rng: live(rng, 3), 18),
    "office hours": (lambda rng: live(rng, 200, lambda hour: 9 <= hour % 24 < 17 and hour % 168 < 120), 2),
    "daily": (lambda rng: files(rng, range(38), 2), 40),
    "weekdays": (lambda rng: files(rng, [day for day in range(38) if day % 7 < 5], 2), 40),
    "weekly": (lambda rng: files(rng, range(0, 71, 7), 8), 24 * 11),
}


@pytest.mark.parametrize("name", FEEDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_feed_is_left_alone_until_it_stops(name, seed):
    make, hours = FEEDS[name]
    arrivals = make(np.random.default_rng(seed))
    just_before = [
        place for place in range(1, len(arrivals)) if arrivals[place][0] - arrivals[place - 1][0] > at(1) - at(0)
    ]
    alarms = [arrivals[place][0] for place in just_before if has_stopped(arrivals[:place], arrivals[place][0])]
    assert alarms == []
    assert all(has_stopped(arrivals, arrivals[-1][0] + timedelta(hours=hours * times)) for times in (1, 2, 5, 50))


@pytest.mark.parametrize("loads", [[0], [0, 0.25, 0.5, 3], [0, 100]])
def test_files_that_were_loaded_once_or_twice_are_no_feed(loads):
    assert not has_stopped([(at(hour), 10_000) for hour in loads], at(24 * 400))


def test_a_live_feed_is_watched_from_its_second_day():
    arrivals = [(at(hour), 50) for hour in np.arange(0, 30, 0.25)]
    assert [has_stopped(arrivals, at(hour)) for hour in (31, 32)] == [False, True]
