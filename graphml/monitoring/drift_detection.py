"""Slow drift, which stands out on no single day: the last two weeks against a fixed reference period."""

import math
from collections.abc import Mapping, Sequence
from statistics import median

from graphml.monitoring.measures import FEWEST_ROWS, Measure, Values, parse_key
from graphml.monitoring.shift_detection import SHIFT_TESTS, SIGMAS, ShiftedMeasure, ShiftTest, robust_deviation
from graphml.monitoring.sketches import Sketch, distance

RECENT_DAYS = 14
REFERENCE_DAYS = 28
_MEDIAN_ERROR = 1.25  # a median's, in standard errors of a mean

Measured = tuple[Values, Mapping[str, Sketch]]  # of one day
Figures = Sequence[tuple[float, int]]


def find_drift(recent: Sequence[Measured], earlier: Sequence[Measured]) -> list[ShiftedMeasure]:
    """A measure's reference is the first four weeks of the `earlier` days that have it: scores may start late."""
    found = []
    for key in sorted({key for values, sketches in recent for key in (*values, *sketches)}):
        measure = parse_key(key)[0]
        if measure in SHIFT_TESTS and measure != Measure.RINGS:  # rings grow in number with the business
            found += _drift(key, SHIFT_TESTS[measure], *_figures(key, recent, earlier))
    return found


def _figures(key: str, recent: Sequence[Measured], earlier: Sequence[Measured]) -> tuple[Figures, Figures]:
    now, then = ([sketches[key] for _, sketches in days if key in sketches] for days in (recent, earlier))
    if now or then:
        then = then[:REFERENCE_DAYS]
        far = [(distance(day, then), day["rows"]) for day in now] if then else []
        if not far or median(value for value, _ in far) < SHIFT_TESTS[parse_key(key)[0]].rise:
            return [], []  # most columns end here, at a third of the cost
        return far, [(distance(day, then), day["rows"]) for day in then]
    return _sound_values(recent, key), _sound_values(earlier, key)[:REFERENCE_DAYS]


def _sound_values(days: Sequence[Measured], key: str) -> Figures:
    return [values[key] for values, _ in days if key in values and values[key][1] >= FEWEST_ROWS]


def _drift(key: str, test: ShiftTest, now: Figures, then: Figures) -> list[ShiftedMeasure]:
    if 2 * len(now) < RECENT_DAYS or 2 * len(then) < REFERENCE_DAYS:
        return []
    value, usual = (median(value for value, _ in days) for days in (now, then))
    step = test.scale(value) - test.scale(usual)
    if -test.fall < step < test.rise or abs(step) < SIGMAS * math.hypot(_error(test, now), _error(test, then)):
        return []
    return [ShiftedMeasure(key, value, usual)]


def _error(test: ShiftTest, days: Figures) -> float:
    spread = robust_deviation([test.scale(value) for value, _ in days])
    return max(_MEDIAN_ERROR * spread / math.sqrt(len(days)), test.noise(sum(count for _, count in days)))
