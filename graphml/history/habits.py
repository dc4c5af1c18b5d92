"""Features of one entity's own past on one link: how busy it is, what it spends, and what is known of it."""

import math

from graphml.clock import DAY, HOUR
from graphml.history.events import BAD, LABEL
from graphml.history.jit import helper, inlined
from graphml.history.layout import (
    AMOUNT,
    AMOUNT_UNIT,
    ATTEMPT,
    BAD_COUNT,
    GOOD_COUNT,
    GOOD_SIZE,
    GOOD_SIZE_SQUARED,
    OUTCOMES,
    SIZE,
    SIZE_SQUARED,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    known,
    state,
)
from graphml.history.ledger import ROW, TIME, first_after, total, value_at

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
def _spread(count: int, sizes: int, squares: int) -> float:
    return math.sqrt(max(squares / count - (sizes / count) ** 2, 0.0)) / SIZE_UNIT + SMALLEST_SPREAD


@helper
def read_activity(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time, size = index.by_entity, index.rows[row, TIME], index.rows[row, SIZE]
    first, end = past.first, past.end
    sizes = total(lists, first, end, SIZE)
    for at, window in enumerate(WINDOWS):
        start = first_after(lists, first, end, time - window)
        out[3 * at] = end - start
        out[3 * at + 1] = (total(lists, first, end, AMOUNT) - total(lists, first, start, AMOUNT)) / AMOUNT_UNIT
        if end > start:
            out[3 * at + 2] = (size - (sizes - total(lists, first, start, SIZE)) / (end - start)) / SIZE_UNIT
    day_first = first_after(lists, first, end, time - DAY)
    out[9] = end - first_after(lists, day_first, end, time - HOUR)
    out[10] = end - first
    out[11] = total(lists, first, end, ATTEMPT) - total(lists, first, day_first, ATTEMPT)
    if end > first:
        out[12] = (time - lists.entries[first, TIME]) / DAY
        out[13] = (time - lists.entries[end - 1, TIME]) / DAY
        out[14] = out[3] / (end - first)
        out[15] = (size - sizes / (end - first)) / SIZE_UNIT
        out[16] = out[15] / _spread(end - first, sizes, total(lists, first, end, SIZE_SQUARED))


@inlined
def habit(index: Index, first: int, end: int) -> tuple[float, float]:
    """The mean and spread of the sizes of transactions known to be legitimate, from a list of labels."""
    lists = index.by_entity
    count, sizes = total(lists, first, end, GOOD_COUNT), total(lists, first, end, GOOD_SIZE)
    if not count:
        return math.nan, math.nan
    return sizes / count / SIZE_UNIT, _spread(count, sizes, total(lists, first, end, GOOD_SIZE_SQUARED))


@helper
def read_labels(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time = index.by_entity, index.rows[row, TIME]
    first, end = past.labels_first, past.labels_end
    frauds, legitimate = total(lists, first, end, BAD_COUNT), total(lists, first, end, GOOD_COUNT)
    for at, window in enumerate(WINDOWS):
        start = first_after(lists, first, end, time - window)
        bad = max(0, frauds - total(lists, first, start, BAD_COUNT))
        good = max(0, legitimate - total(lists, first, start, GOOD_COUNT))
        out[2 * at] = bad
        if bad + good:
            out[2 * at + 1] = bad / (bad + good)
    out[6] = frauds
    if frauds + legitimate:
        out[7] = frauds / (frauds + legitimate)
    out[8] = legitimate
    usual, spread = habit(index, first, end)
    out[9] = index.rows[row, SIZE] / SIZE_UNIT - usual
    out[10] = out[9] / spread

    run = seen = sizes = 0
    oldest = time
    in_run = True
    for position in range(end - 1, max(first, end - NEWEST_LABELS) - 1, -1):
        other = lists.entries[position, ROW]
        if value_at(lists, first, position, BAD_COUNT) > 0:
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
        elif in_run and value_at(lists, first, position, GOOD_COUNT) > 0:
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
    for at, start in enumerate((first_after(lists, first, end, time - 7 * DAY), first)):
        bad = max(0, total(lists, first, end, BAD_COUNT) - total(lists, first, start, BAD_COUNT))
        good = max(0, total(lists, first, end, GOOD_COUNT) - total(lists, first, start, GOOD_COUNT))
        out[2 * at] = bad
        if bad + good:
            out[2 * at + 1] = bad / (bad + good)
