"""An entity or a transaction in a few numbers, as seen from a moment. They are the graph networks' node features."""

import math

import numpy as np

from graphml.clock import DAY
from graphml.history.events import BAD, ENTITY_LABEL, GOOD, LABEL, UNKNOWN
from graphml.history.jit import helper, inlined
from graphml.history.layout import (
    ATTEMPT,
    LABELS,
    NO_LINK,
    OUTCOMES,
    SIBLINGS,
    SIZE,
    SIZE_UNIT,
    Index,
    Vector,
    activity,
    known,
    outcome_state,
    state,
    stated,
)
from graphml.history.ledger import TIME, first_after, sums, sums_from

WEEK = 7 * DAY
ENTITY_PROFILE = (
    "count_1d",
    "count_7d",
    "count",
    "age",
    "size_shift",
    "frauds",
    "frauds_14d",
    "fraud_rate",
    "legitimate",
    "bad_outcome_rate",
)
ENTITY_WIDTH = len(ENTITY_PROFILE)
TRANSACTION_PROFILE = ("size", "age", "attempt", "fraud", "legitimate", "bad_outcome", "good_outcome")
TRANSACTION_WIDTH = len(TRANSACTION_PROFILE)

_LOGS = np.log1p(np.arange(1024))


@inlined
def _log_count(count: int) -> float:
    return _LOGS[count] if 0 <= count < len(_LOGS) else math.log1p(count)


@helper
def entity_profile(index: Index, entity: int, link: int, time: int, row: int, out: Vector) -> None:
    """An account's history counts in both directions, so this adds up all sides of the link's type."""
    lists = index.by_entity
    day = week = count = size = week_size = age = 0
    frauds = new_frauds = legitimate = bad_outcomes = outcomes = 0
    for side in index.links[link, SIBLINGS:]:
        if side == NO_LINK:
            break
        first, end = activity(index, entity, side, time, row)
        if end == first:
            continue
        day_first = first_after(lists, first, end, time - DAY)
        week_first = first_after(lists, first, day_first, time - WEEK)
        day += end - day_first
        week += end - week_first
        count += end - first
        whole = sums(lists, first, end)
        size += whole.sizes
        week_size += sums_from(lists, first, week_first, end, whole).sizes
        age = max(age, time - lists.entries[first, TIME])

        first, end = known(index, entity, side, LABELS, time)
        labels = sums(lists, first, end)
        legitimate += labels.good
        if labels.bad:
            frauds += labels.bad
            start = first_after(lists, first, end, time - 2 * WEEK)
            new_frauds += max(0, sums_from(lists, first, start, end, labels).bad)
        if index.outcomes:
            first, end = known(index, entity, side, OUTCOMES, time)
            found = sums(lists, first, end)
            bad_outcomes += found.bad
            outcomes += found.bad + found.good

    # A label on the entity itself weighs like one on a transaction, which a model has seen plenty of.
    label = stated(index, entity, ENTITY_LABEL, time)
    frauds += label == BAD
    new_frauds += label == BAD
    legitimate += label == GOOD
    out[0] = _log_count(day)
    out[1] = _log_count(week)
    out[2] = _log_count(count)
    out[3] = _log_count(age // DAY)
    out[4] = (week_size / week - size / count) / SIZE_UNIT if week else 0.0
    out[5] = _log_count(frauds)
    out[6] = _log_count(new_frauds)
    out[7] = frauds / (frauds + legitimate + 1)
    out[8] = _log_count(legitimate)
    out[9] = bad_outcomes / (outcomes + 1)


@helper
def transaction_profile(index: Index, row: int, time: int, out: Vector) -> None:
    label = state(index, row, LABEL, time)
    outcome = outcome_state(index, row, time) if index.outcomes else UNKNOWN
    out[0] = index.rows[row, SIZE] / SIZE_UNIT
    out[1] = _log_count((time - index.rows[row, TIME]) // DAY)
    out[2] = index.rows[row, ATTEMPT]
    out[3] = label == BAD
    out[4] = label == GOOD
    out[5] = outcome == BAD
    out[6] = outcome == GOOD
