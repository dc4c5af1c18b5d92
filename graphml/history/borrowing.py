"""Borrowed links: a row has the identifiers of its party's newest earlier event, such as the device of a sign-in.

Nothing is stored for them. They are read from the lists, so a late event, an amendment or an overlay needs no upkeep.
"""

import numpy as np

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import (
    ACTIVITY,
    LENT,
    MONEY,
    NO_LINK,
    NO_ROW,
    PARTY,
    SIBLINGS,
    Index,
    activity_span,
    entity_on,
    is_attempt,
    list_key,
    party_on,
    side_count,
)
from graphml.history.ledger import LENGTH, TIME, end_before, row_at

LENT_FOR = 30 * DAY
NEWEST_BORROWERS = 4  # of each event, as far as features and ties go
LOOK_BACK = 8  # events. A declined one lends nothing, since anyone can fail to sign in to an account


@helper
def newest_event(index: Index, party: int, side: int, time: int, row: int) -> int:
    """The event on one of a party's sides that lends at a moment, or NO_ROW."""
    first, end = activity_span(index, party, side, time, row)
    for position in range(end - 1, max(first, end - LOOK_BACK) - 1, -1):
        if time - index.by_entity.entries[position, TIME] >= LENT_FOR:
            break
        if not is_attempt(index, row_at(index.by_entity, position)):
            return row_at(index.by_entity, position)
    return NO_ROW


@helper
def holder_of(index: Index, row: int, link: int) -> int:
    """The row whose cell this row reads on a link: the event that it borrows from, or else itself."""
    own, theirs = party_on(index, row), index.links[link, PARTY]
    if not index.links[link, LENT] or theirs == own or index.links[theirs, SIBLINGS] != index.links[own, SIBLINGS]:
        return row
    party = entity_on(index, row, own)
    event = NO_ROW if party == NO_ENTITY else newest_event(index, party, theirs, index.rows[row, TIME], row)
    return row if event == NO_ROW else event


@inlined
def entity_for(index: Index, row: int, link: int) -> int:
    """The row's own entity on a link, or the one that it borrows."""
    return entity_on(index, holder_of(index, row, link) if index.links[link, LENT] else row, link)


@inlined
def is_paying_party(index: Index, side: int) -> bool:
    return bool(side != NO_LINK and index.links[side, PARTY] == side and index.links[side, MONEY])


@helper
def borrowers(index: Index, event: int, side: int, paying: int, time: int, row: int) -> tuple[int, int]:
    """Where the rows before a moment lie that borrow from an event, in its party's list on the link `paying`.

    `side` is any link of the event's source.
    """
    lists, own, when = index.by_entity, index.links[side, PARTY], index.rows[event, TIME]
    party = entity_on(index, event, own)
    if party == NO_ENTITY or is_attempt(index, event):
        return 0, 0
    key = list_key(index, party, paying, ACTIVITY)
    start = end_before(lists, key, when, event)
    end = min(end_before(lists, key, time, row), end_before(lists, key, when + LENT_FOR, 0))
    if end <= start:
        return 0, 0
    first, place = activity_span(index, party, own, when, event)
    for position in range(place + 1, first + lists.spans[list_key(index, party, own, ACTIVITY), LENGTH]):
        later = row_at(lists, position)
        if position == place + LOOK_BACK or not is_attempt(index, later):
            return start, min(end, end_before(lists, key, lists.entries[position, TIME], later))
    return start, end


@kernel
def _find_borrowers(index: Index, events: Ints, side: int, time: int, row: int, out: Ints) -> int:
    found = 0
    for event in events:
        for paying in index.links[index.links[side, PARTY], SIBLINGS:]:
            if is_paying_party(index, paying):
                first, end = borrowers(index, event, side, paying, time, row)
                for position in range(max(first, end - NEWEST_BORROWERS), end):
                    out[found] = row_at(index.by_entity, position)
                    found += 1
    return found


def borrowing_rows(index: Index, events: Ints, side: int, time: int, row: int = 0) -> Ints:
    """For one event after another, the newest few transactions before a moment that borrow from it."""
    out = np.empty(len(events) * NEWEST_BORROWERS * side_count(index), np.int64)
    return out[: _find_borrowers(index, np.array(events, np.int64), side, int(time), int(row), out)]


@kernel
def _find_holders(index: Index, rows: Ints, out: Ints) -> None:
    for at, row in enumerate(rows):
        for link in range(len(index.links)):
            out[at, link] = holder_of(index, row, link)


def holders(index: Index, rows: Ints) -> Ints:
    """[rows, links]: `holder_of` each cell."""
    rows = np.ascontiguousarray(rows, np.int64)
    out = np.repeat(rows[:, None], len(index.links), axis=1)
    if index.links[:, LENT].any():
        _find_holders(index, rows, out)
    return out


def with_borrowed(index: Index, rows: Ints) -> Ints:
    """[rows, links]: the rows' own entities, and on the links of events those that they borrow."""
    return index.entities[holders(index, rows), np.arange(len(index.links))].astype(np.int64)
