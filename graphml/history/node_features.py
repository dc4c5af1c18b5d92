"""Node features of the graph networks: an entity's or a transaction's profile. Counts and days are logarithms."""

import math

import numpy as np

from graphml.clock import DAY
from graphml.history.events import BAD, ENTITY_LABEL, GOOD, LABEL, UNKNOWN
from graphml.history.jit import helper, inlined
from graphml.history.layout import (
    LABELS,
    MONEY,
    NO_LINK,
    OUTCOMES,
    SIBLINGS,
    SIZE,
    SIZE_UNIT,
    Index,
    Vector,
    activity_span,
    is_attempt,
    known_span,
    latest_fact,
    outcome_state,
    state,
)
from graphml.history.ledger import TIME, first_after, sums, sums_after, sums_from
from graphml.history.slots import slots_of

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

_ENTITY, _TRANSACTION = slots_of(ENTITY_PROFILE), slots_of(TRANSACTION_PROFILE)
_LOGS = np.log1p(np.arange(1024))


@inlined
def _log_count(count: int) -> float:
    return _LOGS[count] if 0 <= count < len(_LOGS) else math.log1p(count)


@helper
def entity_profile(index: Index, entity: int, link: int, time: int, row: int, out: Vector) -> None:
    """An account's history counts in both directions, so this adds up all sides of the link's type, on every source."""
    lists = index.by_entity
    day = week = count = paid = paid_in_week = size = week_size = age = 0
    frauds = new_frauds = legitimate = bad_outcomes = outcomes = 0
    for side in index.links[link, SIBLINGS:]:
        if side == NO_LINK:
            break
        first, end = activity_span(index, entity, side, time, row)
        if end == first:
            continue
        day_first = first_after(lists, first, end, time - DAY)
        week_first = first_after(lists, first, day_first, time - WEEK)
        day += end - day_first
        week += end - week_first
        count += end - first
        paid += (end - first) * index.links[side, MONEY]
        paid_in_week += (end - week_first) * index.links[side, MONEY]
        whole = sums(lists, first, end)
        size += whole.sizes
        week_size += sums_from(lists, first, week_first, end, whole).sizes
        age = max(age, time - lists.entries[first, TIME])

        first, end = known_span(index, entity, side, LABELS, time)
        labels = sums(lists, first, end)
        legitimate += labels.good
        if labels.bad:
            frauds += labels.bad
            new_frauds += max(0, sums_after(lists, first, end, time - 2 * WEEK, labels).bad)
        if index.outcomes:
            first, end = known_span(index, entity, side, OUTCOMES, time)
            found = sums(lists, first, end)
            bad_outcomes += found.bad
            outcomes += found.bad + found.good

    # A label on the entity itself weighs like one on a transaction, which a model has seen plenty of.
    label = latest_fact(index, entity, ENTITY_LABEL, time)
    frauds += label == BAD
    new_frauds += label == BAD
    legitimate += label == GOOD
    out[_ENTITY.count_1d] = _log_count(day)
    out[_ENTITY.count_7d] = _log_count(week)
    out[_ENTITY.count] = _log_count(count)
    out[_ENTITY.age] = _log_count(age // DAY)
    out[_ENTITY.size_shift] = (week_size / paid_in_week - size / paid) / SIZE_UNIT if paid_in_week else 0.0
    out[_ENTITY.frauds] = _log_count(frauds)
    out[_ENTITY.frauds_14d] = _log_count(new_frauds)
    out[_ENTITY.fraud_rate] = frauds / (frauds + legitimate + 1)
    out[_ENTITY.legitimate] = _log_count(legitimate)
    out[_ENTITY.bad_outcome_rate] = bad_outcomes / (outcomes + 1)


@helper
def transaction_profile(index: Index, row: int, time: int, out: Vector) -> None:
    label = state(index, row, LABEL, time)
    outcome = outcome_state(index, row, time) if index.outcomes else UNKNOWN
    out[_TRANSACTION.size] = index.rows[row, SIZE] / SIZE_UNIT
    out[_TRANSACTION.age] = _log_count((time - index.rows[row, TIME]) // DAY)
    out[_TRANSACTION.attempt] = is_attempt(index, row)
    out[_TRANSACTION.fraud] = label == BAD
    out[_TRANSACTION.legitimate] = label == GOOD
    out[_TRANSACTION.bad_outcome] = outcome == BAD
    out[_TRANSACTION.good_outcome] = outcome == GOOD
