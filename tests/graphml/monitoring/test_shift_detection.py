import re
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from benchmarks.shifts import measured_days
from graphml.monitoring.shift_detection import find_shifts
from graphml.monitoring.shift_messages import period_in_words, shift_message
from graphml.monitoring.sketches import distance, sketch_of
from tests.graphml.monitoring.seasons import DAY, ago, changed, halved, new_fingerprints, seasonal, write

SEEDS = range(4)
steady = cache(lambda seed: seasonal(seed, 60))
month = cache(lambda seed: seasonal(seed, 24))


@pytest.fixture
def measured(tmp_path):
    return lambda rows: measured_days(*write(rows, tmp_path))


def shifted(days, day, **options):
    return {shift.key: shift for shift in find_shifts(days, day, **options)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_sixty_steady_days_raise_nothing(measured, seed):
    days = measured(steady(seed))
    assert len(days) == 60
    assert {day: found for day in days if (found := find_shifts(days, day))} == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_changed_fingerprint_format_is_caught_on_its_first_day(measured, seed):
    day = ago(1 + 2 * seed)  # a Saturday, a Thursday, a Tuesday and a Sunday
    days = measured(new_fingerprints(month(seed), day))
    assert shifted(days, day - timedelta(1)) == {}
    (shift,) = find_shifts(days, day)
    words = shift_message(shift, period_in_words(day, day, ongoing=True))
    assert words.startswith(f"device matches a value seen before on 0% of its rows since {day:%A}")
    assert words.endswith("Its format may have changed.")


def test_a_change_in_mid_day_is_caught_within_twelve_hours_of_data(measured):
    start = datetime.combine(ago(3), time(9), UTC)
    rows = new_fingerprints(month(0), start).filter(pl.col("created_at") < start + timedelta(hours=12))
    assert set(shifted(measured(rows), ago(3), whole=False)) == {"match:device"}


def test_a_day_that_has_only_begun_is_no_small_day(measured):
    days = measured(month(0).filter(pl.col("created_at") < datetime.combine(ago(3), time(14), UTC)))
    assert shifted(days, ago(3), whole=False) == {}
    assert "rows:" in shifted(days, ago(3))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_half_size_monday_is_no_quiet_sunday(measured, seed):
    days = measured(halved(month(seed), ago(6)))
    assert days[ago(6)]["rows:"] == pytest.approx(days[ago(7)]["rows:"], rel=0.5)
    assert shifted(days, ago(7)) == {}
    (shift,) = find_shifts(days, ago(6))
    assert re.match(r"The feed is at [456]\d% of its usual size today", shift_message(shift, "today"))


ALTERNATE = pl.int_range(pl.len()) % 5


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("device", pl.when(ALTERNATE < 2).then("device"), r"device is empty on 6\d% of rows since Tuesday 27 May 2025"),
        ("ip", pl.lit("10.0.0.1"), "One value of ip is on 100% of its rows"),
        ("amount", pl.col("amount") * 100, "Amounts are distributed differently"),
        ("category", pl.col("category").str.to_uppercase(), "The values of category are distributed differently"),
        ("channel", pl.lit(None), "channel is empty on 100% of rows"),
    ],
)
def test_a_fault_is_named_and_nothing_else(measured, column, value, words):
    (shift,) = find_shifts(measured(changed(month(0), ago(5), column, value)), ago(5))
    assert re.match(words, shift_message(shift, period_in_words(ago(5), ago(5), ongoing=True)))


def test_an_empty_day_is_a_shift_unless_that_weekday_always_is(measured):
    days = measured(month(0).filter(ago(4) != DAY, DAY.dt.weekday() < 6))
    assert [day for day in map(ago, range(1, 24)) if find_shifts(days, day)] == [ago(4)]
    assert shift_message(*find_shifts(days, ago(4)), "today").startswith("There are no transactions today; about ")


def test_a_small_feed_that_halves_is_caught_over_a_few_days():
    start = date(2025, 1, 1)
    days = {start + timedelta(n): {"rows:": (40 if n < 28 else 20, 40)} for n in range(31)}
    assert [bool(find_shifts(days, start + timedelta(n))) for n in range(27, 31)] == [False, False, True, True]


@pytest.mark.parametrize(
    ("key", "usual", "value", "words"),
    [
        ("rings:", 4, 44, "44 rings are active today; about 4 is usual."),
        ("degree:ip", 1.5, 4, "Each ip is on 4.0 transactions a day today; 1.5 is usual."),
        ("flagged:1@0.5", 0.01, 0.09, "9.0% of scores reach the alert threshold today; 1.0% is usual."),
    ],
)
def test_a_large_rise_is_named_and_a_small_one_is_not(key, usual, value, words):
    days = {ago(n): {"rows:": (900, 900), key: (usual, 900)} for n in range(1, 15)}
    assert find_shifts(days | {ago(0): {"rows:": (900, 900), key: (1.5 * usual, 900)}}, ago(0)) == []
    assert (
        shift_message(*find_shifts(days | {ago(0): {"rows:": (900, 900), key: (value, 900)}}, ago(0)), "today") == words
    )


numbers = st.lists(st.integers(-20, 20), min_size=10, max_size=300)


@given(numbers, numbers)
def test_the_distance_of_numbers_is_near_the_exact_one(first, second):
    found = distance(sketch_of(pl.Series(map(str, first))), [sketch_of(pl.Series(second))])
    assert found == pytest.approx(ks_2samp(first, second, method="asymp").statistic, abs=0.021)


@given(*[st.lists(st.sampled_from(["a", "é", "1", "2.5", "inf", "NaN", "1e999"]), min_size=1)] * 2)
def test_any_text_has_a_distance_from_0_to_1(first, second):
    one, other = sketch_of(pl.Series(first)), sketch_of(pl.Series(second))
    assert distance(one, [one, one]) == 0
    assert 0 <= distance(one, [other]) <= 1 + 1e-9
