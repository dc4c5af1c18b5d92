"""The tests for sudden shifts: a day's measures against those of the four weeks before it.

A shift is both large enough to matter and far outside the measure's own variation. A day is compared with the same
weekday, so that a weekend is no shift, and with medians, so that one odd day doesn't become the standard.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from graphml.monitoring.measures import FEWEST_ROWS, Measure, Values, parse_key

BASELINE_DAYS = 28
FEWEST_DAYS = 5
SIGMAS = 5.0
SIZE_SIGMAS = 4.0  # of the number of rows, which is one measure and not dozens
SMALLER, LARGER = 0.67, 1.8  # times the usual number of rows
MOST_GROWTH = 1.25  # more than this is a peak, and the day after it is no small day
POOLED_DAYS = 3  # a small feed needs more than a day to show that it has halved
NEVER_EMPTY = 20  # rows on a usual day
CLUMPING = 1.3  # rows come in bursts, and so vary more than independent draws

Days = Mapping[date, Values]


@dataclass(frozen=True)
class ShiftedMeasure:
    key: str
    value: float
    usual: float

    @property
    def rising(self) -> bool:
        return self.value > self.usual


@dataclass(frozen=True)
class ShiftTest:
    """The limits beyond which one kind of measure has shifted."""

    scale: Callable[[float], float]  # on which chance varies a value alike wherever it lies
    noise: Callable[[int], float]  # that variation, for so many observations
    rise: float = math.inf  # the least that matters, on that scale
    fall: float = math.inf
    climbs: bool = False  # steeply at first, which weeks apart would pass for variation


def _angle(share: float) -> float:
    """Differences on this scale are Cohen's h."""
    return 2 * math.asin(math.sqrt(share))


def _root(count: float) -> float:
    return 2 * math.sqrt(count)


def _sampling(observations: int) -> float:
    return CLUMPING / math.sqrt(observations)


_DRIFT = ShiftTest(float, lambda rows: 0.5 * _sampling(rows), rise=0.2)
# The match rate climbs, and never falls, as history grows. New entities and edges only repeat it and the fill.
SHIFT_TESTS = {
    Measure.FILL: ShiftTest(_angle, _sampling, rise=0.4, fall=0.3),
    Measure.BUSIEST: ShiftTest(_angle, _sampling, rise=1.0),
    Measure.MATCH: ShiftTest(_angle, _sampling, fall=0.3, climbs=True),
    Measure.DEGREE: ShiftTest(math.log, _sampling, rise=math.log(2)),
    Measure.FEATURE_FILL: ShiftTest(_angle, _sampling, rise=0.4, fall=0.3),
    Measure.AMOUNT_DRIFT: _DRIFT,
    Measure.FEATURE_DRIFT: _DRIFT,
    Measure.SCORE_DRIFT: _DRIFT,
    Measure.FLAGGED: ShiftTest(_angle, _sampling, rise=0.15, fall=0.15),
    Measure.RINGS: ShiftTest(_root, lambda rows: CLUMPING, rise=SIGMAS),
}
# Night differs from day in all else, so part of a day is judged on these alone.
OF_PART_DAYS = (Measure.FILL, Measure.BUSIEST, Measure.MATCH)


def find_shifts(days: Days, day: date, *, whole: bool = True, all_rows_in: bool = True) -> list[ShiftedMeasure]:
    """`days` lacks the days without rows. A day that is not `whole` is still under way."""
    today, sizes = days.get(day, {}), _sizes(days, day)
    found = _size_shift(days, day) if whole and all_rows_in else []
    if not whole and sizes and 2 * _size(today) < _band(sizes)[0]:
        return []
    for key, (_, observations) in today.items():
        measure = parse_key(key)[0]
        if measure in SHIFT_TESTS and observations >= FEWEST_ROWS and (whole or measure in OF_PART_DAYS):
            found += _shift(days, day, key, SHIFT_TESTS[measure])
    keys = {shifted.key for shifted in found}
    return [shifted for shifted in found if not keys & _explanations(shifted.key)]


def reaches_its_end(days: Days, day: date) -> bool:
    """Whether a day's rows go on until about as late as they usually do."""
    key = Measure.LAST_HOUR.of()
    usual = [values[key][0] for values in _earlier(days, day).values()]
    return day in days and bool(usual) and days[day][key][0] >= median(usual) - 1


def _shift(days: Days, day: date, key: str, test: ShiftTest) -> list[ShiftedMeasure]:
    earlier = {
        ago: each[key] for ago, each in _earlier(days, day).items() if key in each and each[key][1] >= FEWEST_ROWS
    }
    if test.climbs:  # on the first day there is nothing to match
        earlier = {ago: each for ago, each in earlier.items() if each[0]}
    if len(earlier) < FEWEST_DAYS or all(ago % 7 for ago in earlier):
        return []
    value, observations = days[day][key]
    typical = median(value for value, _ in earlier.values())
    low, high = _band({ago: value for ago, (value, _) in earlier.items()})
    usual = min(max(value, min(low, typical)), max(high, typical))
    step = test.scale(value) - test.scale(usual)
    if -test.fall < step < test.rise:
        return []
    chance = math.hypot(test.noise(observations), test.noise(sum(count for _, count in earlier.values())))
    scaled = {ago: test.scale(value) for ago, (value, _) in earlier.items()}
    spread = min(_spread(scaled), _spread(scaled, lags=(1,))) if test.climbs else _spread(scaled)
    return [ShiftedMeasure(key, value, usual)] if abs(step) >= SIGMAS * max(chance, spread) else []


def _size_shift(days: Days, day: date) -> list[ShiftedMeasure]:
    rows, usual, sigmas = _against_usual_size(days, day)
    if usual < FEWEST_ROWS or SMALLER * usual < rows < LARGER * usual:
        return []
    run = [sigmas]
    for ago in range(1, POOLED_DAYS):
        earlier_rows, earlier_usual, earlier_sigmas = _against_usual_size(days, day - timedelta(ago))
        if rows > usual or not earlier_rows <= SMALLER * earlier_usual > 0:
            break
        run.append(max(earlier_sigmas, -SIZE_SIGMAS))
    significant = max(abs(sigmas), abs(sum(run)) / math.sqrt(len(run))) >= SIZE_SIGMAS
    is_empty = not rows and usual >= NEVER_EMPTY
    return [ShiftedMeasure(Measure.ROWS.of(), rows, usual)] if significant or is_empty else []


def _against_usual_size(days: Days, day: date) -> tuple[float, float, float]:
    """The day's rows, the nearest usual number (0 if that isn't known), and the sigmas between them."""
    rows, sizes = _size(days.get(day, {})), _sizes(days, day)
    # A lone earlier week may hold the first day, which is seldom whole.
    if not sizes or (len(sizes) < 14 and rows > sizes[7]):
        return rows, 0, 0
    low, high = (size * _growth(sizes) for size in _band(sizes))
    usual = min(max(rows, low), high)
    return rows, usual, (_root(rows) - _root(usual)) / max(CLUMPING, _spread({k: _root(n) for k, n in sizes.items()}))


def _growth(sizes: Mapping[int, float]) -> float:
    """How much busier the last days were than their weekdays before. A decline is left to show as a shift."""
    before = {
        ago: [size for then, size in sizes.items() if then > ago and (then - ago) % 7 == 0] for ago in range(1, 7)
    }
    ratios = [sizes[ago] / median(weekdays) for ago, weekdays in before.items() if weekdays and median(weekdays)]
    return min(max(median(ratios), 1), MOST_GROWTH) if len(ratios) >= 3 else 1


def _earlier(days: Days, day: date) -> dict[int, Values]:
    """By how many days ago."""
    return {ago: days[then] for ago in range(1, BASELINE_DAYS + 1) if (then := day - timedelta(ago)) in days}


def _size(values: Values) -> float:
    return values.get(Measure.ROWS.of(), (0, 0))[0]


def _sizes(days: Days, day: date) -> dict[int, float]:
    """Rows by how many days ago, empty days among them. Nothing until there is a week of them."""
    earlier = _earlier(days, day)
    longest = max(earlier, default=0)
    return {ago: _size(earlier.get(ago, {})) for ago in range(1, longest + 1)} if longest >= 7 else {}


def _band(earlier: Mapping[int, float]) -> tuple[float, float]:
    """The range of the same weekday's values, without the two extremes if there are enough."""
    values = sorted(value for ago, value in earlier.items() if ago % 7 == 0)
    return (values[1], values[-2]) if len(values) > 2 else (values[0], values[-1])


def _spread(earlier: Mapping[int, float], lags: tuple[int, ...] = (7, 1)) -> float:
    """A robust standard deviation that leaves out the trend and, once there are two weeks, the weekday."""
    steps: list[float] = []
    for lag in lags:
        steps = [value - earlier[ago + lag] for ago, value in earlier.items() if ago + lag in earlier]
        if len(steps) >= 7:
            break
    return robust_deviation(steps or [0]) / math.sqrt(2)


def robust_deviation(values: list[float]) -> float:
    middle = median(values)
    return 1.4826 * median(abs(value - middle) for value in values)


def _explanations(key: str) -> set[str]:
    """The shifts that would account for this one."""
    measure, subject = parse_key(key)
    if measure == Measure.DEGREE:
        return {Measure.ROWS.of(), Measure.FILL.of(subject), Measure.BUSIEST.of(subject)}
    return {Measure.BUSIEST.of(subject)} if measure == Measure.MATCH else set()
