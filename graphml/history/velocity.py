"""Velocity, label and outcome features of one entity's own past on one link.

Ages are in days, and amounts in the base currency. A gap is a difference of sizes, which are logarithms of amounts.
"""

import math

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, LABEL
from graphml.history.jit import helper, inlined
from graphml.history.layout import (
    AMOUNT_UNIT,
    OUTCOMES,
    SIZE,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    amount_from,
    known_span,
    state,
)
from graphml.history.ledger import (
    BAD_COUNT,
    GOOD_COUNT,
    TIME,
    Sums,
    first_after,
    row_at,
    sums,
    sums_after,
    sums_from,
    value_at,
)
from graphml.history.slots import slots_of

WINDOWS = {"1d": DAY, "7d": 7 * DAY, "30d": 30 * DAY}
NEWEST_LABELS = 32
SMALLEST_SPREAD = 0.1

VELOCITY_FEATURES = (
    *(f"{figure}_{window}" for window in WINDOWS for figure in ("count", "amount", "size_gap")),
    *("count_1h", "count", "attempts_1d", "age", "idle", "week_share", "size_gap", "size_z"),
)
LABEL_FEATURES = (
    *(f"{figure}_{window}" for window in WINDOWS for figure in ("frauds", "fraud_rate")),
    *("frauds", "fraud_rate", "legitimate", "habit_gap", "habit_z"),
    *("run", "run_age", "since_fraud", "since_legitimate", "fraud_size_gap", "fraud_span"),
)
OUTCOME_FEATURES = ("bad_outcomes_7d", "bad_outcome_rate_7d", "bad_outcomes", "bad_outcome_rate")


def by_window(names: tuple[str, ...], *figures: str) -> tuple[tuple[int, ...], ...]:
    """Each window's length, followed by the slots that these figures have for it."""
    return tuple((span, *(names.index(f"{each}_{name}") for each in figures)) for name, span in WINDOWS.items())


_VELOCITY, _LABEL, _OUTCOME = map(slots_of, (VELOCITY_FEATURES, LABEL_FEATURES, OUTCOME_FEATURES))
_VELOCITY_WINDOWS = by_window(VELOCITY_FEATURES, "count", "amount", "size_gap")
_LABEL_WINDOWS = by_window(LABEL_FEATURES, "frauds", "fraud_rate")


@inlined
def _spread(count: int, of: Sums) -> float:
    return math.sqrt(max(of.squares / count - (of.sizes / count) ** 2, 0.0)) / SIZE_UNIT + SMALLEST_SPREAD


@helper
def read_velocity(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time, size = index.by_entity, index.rows[row, TIME], index.rows[row, SIZE]
    first, end = past.first, past.end
    whole = sums(lists, first, end)
    for window, count_slot, amount_slot, gap_slot in _VELOCITY_WINDOWS:
        start = first_after(lists, first, end, time - window)
        lately = sums_from(lists, first, start, end, whole)
        out[count_slot] = end - start
        out[amount_slot] = amount_from(index, first, start, end) / AMOUNT_UNIT
        if end > start:
            out[gap_slot] = (size - lately.sizes / (end - start)) / SIZE_UNIT
        if window == DAY:
            out[_VELOCITY.count_1h] = end - first_after(lists, start, end, time - HOUR)
            out[_VELOCITY.attempts_1d] = lately.bad
    out[_VELOCITY.count] = end - first
    if end > first:
        out[_VELOCITY.age] = (time - lists.entries[first, TIME]) / DAY
        out[_VELOCITY.idle] = (time - lists.entries[end - 1, TIME]) / DAY
        out[_VELOCITY.week_share] = out[_VELOCITY.count_7d] / (end - first)
        out[_VELOCITY.size_gap] = (size - whole.sizes / (end - first)) / SIZE_UNIT
        out[_VELOCITY.size_z] = out[_VELOCITY.size_gap] / _spread(end - first, whole)


@inlined
def usual_size(labels: Sums) -> tuple[float, float]:
    """The mean and spread of the sizes of transactions known to be legitimate."""
    if not labels.good:
        return math.nan, math.nan
    return labels.sizes / labels.good / SIZE_UNIT, _spread(labels.good, labels)


@inlined
def _write_bad(found: Sums, out: Vector, count_slot: int, rate_slot: int) -> None:
    """A window's count is below zero if it holds the retraction of an older fact."""
    bad, good = max(0, found.bad), max(0, found.good)
    out[count_slot] = bad
    if bad + good:
        out[rate_slot] = bad / (bad + good)


@helper
def read_labels(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time = index.by_entity, index.rows[row, TIME]
    first, end = past.labels_first, past.labels_end
    for window, count_slot, rate_slot in _LABEL_WINDOWS:
        _write_bad(sums_after(lists, first, end, time - window, past.labels), out, count_slot, rate_slot)
    _write_bad(past.labels, out, _LABEL.frauds, _LABEL.fraud_rate)
    out[_LABEL.legitimate] = past.labels.good
    usual, spread = usual_size(past.labels)
    out[_LABEL.habit_gap] = index.rows[row, SIZE] / SIZE_UNIT - usual
    out[_LABEL.habit_z] = out[_LABEL.habit_gap] / spread

    run = seen = sizes = 0
    oldest = time
    in_run = True
    for position in range(end - 1, max(first, end - NEWEST_LABELS) - 1, -1):
        other = row_at(lists, position)
        if value_at(lists, position, BAD_COUNT) > 0:
            if state(index, other, LABEL, time) != BAD:
                continue
            if not seen:
                out[_LABEL.since_fraud] = (time - index.rows[other, TIME]) / DAY
            seen += 1
            sizes += index.rows[other, SIZE]
            oldest = min(oldest, index.rows[other, TIME])
            if in_run:
                run += 1
                out[_LABEL.run_age] = (time - oldest) / DAY
        elif in_run and value_at(lists, position, GOOD_COUNT) > 0:
            in_run = False
            out[_LABEL.since_legitimate] = (time - index.rows[other, TIME]) / DAY
        if not past.labels.bad and not in_run:
            break
    out[_LABEL.run] = run
    if seen:
        out[_LABEL.fraud_size_gap] = sizes / seen / SIZE_UNIT - usual
        out[_LABEL.fraud_span] = (time - oldest) / DAY


@helper
def read_outcomes(index: Index, row: int, entity: int, side: int, out: Vector) -> None:
    lists, time = index.by_entity, index.rows[row, TIME]
    first, end = known_span(index, entity, side, OUTCOMES, time)
    whole = sums(lists, first, end)
    week = sums_after(lists, first, end, time - 7 * DAY, whole)
    _write_bad(week, out, _OUTCOME.bad_outcomes_7d, _OUTCOME.bad_outcome_rate_7d)
    _write_bad(whole, out, _OUTCOME.bad_outcomes, _OUTCOME.bad_outcome_rate)
