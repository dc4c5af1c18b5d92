"""Features of an entity's events on another source, and of the transactions that borrowed it from them.

Ages are in days.
"""

from graphml.clock import DAY, HOUR
from graphml.history.borrowing import NEWEST_BORROWERS, borrowers, is_paying_party
from graphml.history.events import BAD, GOOD, LABEL, NO_ENTITY
from graphml.history.jit import helper
from graphml.history.layout import (
    PARTY,
    SIBLINGS,
    SIZE,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    entity_on,
    kind_on,
    outcome_state,
    partner_on,
    party_on,
    state,
)
from graphml.history.ledger import TIME, first_after, row_at, sums, sums_after
from graphml.history.slots import slots_of
from graphml.history.velocity import WINDOWS, by_window

NEWEST_EVENTS = 32

EVENT_FEATURES = (*(f"count_{window}" for window in WINDOWS), "count_1h", "count", "attempts_1d", "age", "idle")
KIND_FEATURES = ("since", "count_1d")
BORROWER_FEATURES = (
    *("count", "count_1d", "count_7d", "by_others", "same_partner", "size_gap"),
    *("frauds", "fraud_rate", "since_fraud", "legitimate", "bad_outcomes", "bad_outcome_rate"),
)
_EVENT, _KIND, _BORROWER = map(slots_of, (EVENT_FEATURES, KIND_FEATURES, BORROWER_FEATURES))
_EVENT_WINDOWS = by_window(EVENT_FEATURES, "count")


@helper
def read_events(index: Index, row: int, past: Past, out: Vector) -> None:
    lists, time, first, end = index.by_entity, index.rows[row, TIME], past.first, past.end
    for window, slot in _EVENT_WINDOWS:
        out[slot] = end - first_after(lists, first, end, time - window)
    out[_EVENT.count_1h], out[_EVENT.count] = end - first_after(lists, first, end, time - HOUR), end - first
    out[_EVENT.attempts_1d] = sums_after(lists, first, end, time - DAY, sums(lists, first, end)).bad
    if end > first:
        out[_EVENT.age] = (time - lists.entries[first, TIME]) / DAY
        out[_EVENT.idle] = (time - lists.entries[end - 1, TIME]) / DAY


@helper
def read_kind(index: Index, row: int, code: int, past: Past, out: Vector) -> None:
    """The events of one kind among the entity's newest."""
    lists, time, today = index.by_entity, index.rows[row, TIME], 0
    for position in range(max(past.first, past.end - NEWEST_EVENTS), past.end):
        if kind_on(index, row_at(lists, position)) == code:
            age = time - lists.entries[position, TIME]
            out[_KIND.since] = age / DAY
            today += age < DAY
    out[_KIND.count_1d] = today


@helper
def read_borrowers(index: Index, row: int, side: int, past: Past, out: Vector) -> None:
    """The transactions that followed the entity's newest events. They have the labels that events lack."""
    lists, time, own = index.by_entity, index.rows[row, TIME], party_on(index, row)
    party, partner = entity_on(index, row, own), partner_on(index, row, own)
    count = day = week = by_others = same_partner = sizes = frauds = legitimate = bad_outcomes = outcomes = 0
    newest_fraud = 0
    for position in range(max(past.first, past.end - NEWEST_EVENTS), past.end):
        for paying in index.links[index.links[side, PARTY], SIBLINGS:]:
            if not is_paying_party(index, paying):
                continue
            first, end = borrowers(index, row_at(lists, position), side, paying, time, row)
            for place in range(max(first, end - NEWEST_BORROWERS), end):
                other, when = row_at(lists, place), lists.entries[place, TIME]
                count += 1
                day += time - when < DAY
                week += time - when < 7 * DAY
                sizes += index.rows[other, SIZE]
                if entity_on(index, other, paying) != party:
                    by_others += 1
                    same_partner += partner != NO_ENTITY and partner_on(index, other, paying) == partner
                label, outcome = state(index, other, LABEL, time), outcome_state(index, other, time)
                if label == BAD:
                    newest_fraud = max(newest_fraud, when) if frauds else when
                    frauds += 1
                legitimate += label == GOOD
                outcomes += outcome >= GOOD
                bad_outcomes += outcome == BAD
    out[_BORROWER.count], out[_BORROWER.count_1d], out[_BORROWER.count_7d] = count, day, week
    out[_BORROWER.by_others], out[_BORROWER.same_partner] = by_others, same_partner
    out[_BORROWER.frauds], out[_BORROWER.legitimate] = frauds, legitimate
    out[_BORROWER.fraud_rate] = frauds / (frauds + legitimate + 1)
    out[_BORROWER.bad_outcomes], out[_BORROWER.bad_outcome_rate] = bad_outcomes, bad_outcomes / (outcomes + 1)
    if count:
        out[_BORROWER.size_gap] = (index.rows[row, SIZE] - sizes / count) / SIZE_UNIT
    if frauds:
        out[_BORROWER.since_fraud] = (time - newest_fraud) / DAY
