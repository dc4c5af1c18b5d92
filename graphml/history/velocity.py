"""Features of one entity's own past on one link: how busy it is, what it spends, and what is known of it."""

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
    known,
    state,
)
from graphml.history.ledger import BAD_COUNT, GOOD_COUNT, TIME, Sums, first_after, row_at, sums, sums_from, value_at

WINDOWS = (DAY, 7 * DAY, 30 * DAY)
WINDOW_NAMES = ("1d", "7d", "30d")
NEWEST_LABELS = 32
SMALLEST_SPREAD = 0.1

ACTIVITY_FEATURES = (
    *(f"{figure}_{window}" for window in WINDOW_NAMES for figure in ("count", "amount", "size_gap")),
    *("count_1h", "count", "attempts_1d", "age", "idle", "week_share", "size_gap", "size_z"),
)
LABEL_FEATURES = (
    *(f"{figure}_{window}" for window in WINDOW_NAMES for figure in ("frauds", "fraud_rate")),
    *("frauds", "fraud_rate", "legitimate", "habit_gap", "habit_z"),
    *("run", "run_age", "since_fraud", "since_legitimate", "fraud_size_gap", "fraud_span"),
)
OUTCOME_FEATURES = ("bad_outcomes_7d", "bad_outcome_rate_7d", "bad_outcomes", "bad_outcome_rate")


@inlined
def _spread(count: int, of: Sums) -> float:
    return math.sqrt(max(of.squares / count - (of.sizes / count) ** 2, 0.0)) / SIZE_UNIT + SMALLEST_SPREAD


@helper
def read_velocity(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time, size = index.by_entity, index.rows[row, TIME], index.rows[row, SIZE]
    first, end = past.first, past.end
    whole = sums(lists, first, end)
    for at, window in enumerate(WINDOWS):
        start = first_after(lists, first, end, time - window)
        lately = sums_from(lists, first, start, end, whole)
        out[3 * at] = end - start
        out[3 * at + 1] = amount_from(index, first, start, end) / AMOUNT_UNIT
        if end > start:
            out[3 * at + 2] = (size - lately.sizes / (end - start)) / SIZE_UNIT
        if window == DAY:
            out[9] = end - first_after(lists, start, end, time - HOUR)
            out[11] = lately.bad
    out[10] = end - first
    if end > first:
        out[12] = (time - lists.entries[first, TIME]) / DAY
        out[13] = (time - lists.entries[end - 1, TIME]) / DAY
        out[14] = out[3] / (end - first)
        out[15] = (size - whole.sizes / (end - first)) / SIZE_UNIT
        out[16] = out[15] / _spread(end - first, whole)


@inlined
def habit(labels: Sums) -> tuple[float, float]:
    """The mean and spread of the sizes of transactions known to be legitimate."""
    if not labels.good:
        return math.nan, math.nan
    return labels.sizes / labels.good / SIZE_UNIT, _spread(labels.good, labels)


@helper
def read_labels(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time = index.by_entity, index.rows[row, TIME]
    first, end = past.labels_first, past.labels_end
    frauds, legitimate = past.labels.bad, past.labels.good
    for at, window in enumerate(WINDOWS):
        lately = sums_from(lists, first, first_after(lists, first, end, time - window), end, past.labels)
        bad, good = max(0, lately.bad), max(0, lately.good)
        out[2 * at] = bad
        if bad + good:
            out[2 * at + 1] = bad / (bad + good)
    out[6] = frauds
    if frauds + legitimate:
        out[7] = frauds / (frauds + legitimate)
    out[8] = legitimate
    usual, spread = habit(past.labels)
    out[9] = index.rows[row, SIZE] / SIZE_UNIT - usual
    out[10] = out[9] / spread

    run = seen = sizes = 0
    oldest = time
    in_run = True
    for position in range(end - 1, max(first, end - NEWEST_LABELS) - 1, -1):
        other = row_at(lists, position)
        if value_at(lists, position, BAD_COUNT) > 0:
            if state(index, other, LABEL, time) != BAD:
                continue
            if not seen:
                out[13] = (time - index.rows[other, TIME]) / DAY
            seen += 1
            sizes += index.rows[other, SIZE]
            oldest = min(oldest, index.rows[other, TIME])
            if in_run:
                run += 1
                out[12] = (time - oldest) / DAY
        elif in_run and value_at(lists, position, GOOD_COUNT) > 0:
            in_run = False
            out[14] = (time - index.rows[other, TIME]) / DAY
        if not frauds and not in_run:
            break
    out[11] = run
    if seen:
        out[15] = sizes / seen / SIZE_UNIT - usual
        out[16] = (time - oldest) / DAY


@helper
def read_outcomes(index: Index, row: int, entity: int, side: int, out: Vector) -> None:
    lists, time = index.by_entity, index.rows[row, TIME]
    first, end = known(index, entity, side, OUTCOMES, time)
    whole = sums(lists, first, end)
    week = sums_from(lists, first, first_after(lists, first, end, time - 7 * DAY), end, whole)
    for at, found in enumerate((week, whole)):
        bad, good = max(0, found.bad), max(0, found.good)
        out[2 * at] = bad
        if bad + good:
            out[2 * at + 1] = bad / (bad + good)
