"""Kernels for ring finding: the transactions that share an entity with given ones, close to them in time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.borrowing import NEWEST_BORROWERS, borrowers, entity_for, is_paying_party
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import (
    ACTIVITY,
    LENT,
    MONEY,
    NO_LINK,
    PARTY,
    SIBLINGS,
    Index,
    activity_span,
    entity_on,
    is_hub,
    list_key,
    party_on,
    side_count,
)
from graphml.history.ledger import LENGTH, TIME, first_after, row_at

MOST_FOUND_AT_ONCE = 1 << 20

Cells = NDArray[np.bool_]  # [rows, links]


class Neighbours(NamedTuple):
    """Pairs of rows, with one entry for each time that `other` has the entity which `row` has on `link`.

    Either of them may have borrowed it from an event.
    """

    row: Ints
    link: Ints
    other: Ints
    other_link: Ints


@kernel
def _mark_hubs(index: Index, rows: Ints, out: Cells) -> None:
    for at, row in enumerate(rows):
        for link in range(index.links.shape[0]):
            entity = entity_for(index, row, link)
            out[at, link] = entity != NO_ENTITY and is_hub(index, entity, link, index.rows[row, TIME], row)


def hub_cells(index: Index, rows: Ints) -> Cells:
    """[rows, links]: where the entity was a hub at the row's time."""
    hubs = np.empty((len(rows), len(index.links)), np.bool_)
    _mark_hubs(index, np.ascontiguousarray(rows, np.int64), hubs)
    return hubs


@inlined
def _has_own(index: Index, row: int, entity: int, link: int) -> bool:
    """Whether a row names an entity itself, so that borrowing it adds no tie."""
    named = False
    for side in index.links[link, SIBLINGS:]:
        named |= side != NO_LINK and entity_on(index, row, side) == entity
    return named


@helper
def _add_borrowers(index: Index, row: int, link: int, event: int, side: int, within: int, until: int, out: Ints) -> int:
    """The transactions that borrow from an event: the few that are nearest to the row in time."""
    lists, time, found = index.by_entity, index.rows[row, TIME], 0
    for paying in index.links[index.links[side, PARTY], SIBLINGS:]:
        if not is_paying_party(index, paying):
            continue
        first, end = borrowers(index, event, side, paying, until + 1, 0)
        start = max(first, min(first_after(lists, first, end, time) - NEWEST_BORROWERS // 2, end - NEWEST_BORROWERS))
        for position in range(start, min(start + NEWEST_BORROWERS, end)):
            other = row_at(lists, position)
            is_near = other != row and abs(lists.entries[position, TIME] - time) <= within
            if is_near and not _has_own(index, other, entity_on(index, event, side), side):
                out[found, 0], out[found, 1], out[found, 2], out[found, 3] = row, link, other, side
                found += 1
    return found


@kernel
def _find(index: Index, rows: Ints, hubs: Cells, each_way: int, within: int, until: int, out: Ints) -> int:
    found = 0
    for at, row in enumerate(rows):
        time, party = index.rows[row, TIME], party_on(index, row)
        for link in range(index.links.shape[0]):
            entity = entity_for(index, row, link)
            if entity == NO_ENTITY or hubs[at, link]:
                continue
            if index.links[link, PARTY] != party and _has_own(index, row, entity, link):
                continue
            for side in index.links[link, SIBLINGS:]:
                if side == NO_LINK:
                    break
                is_direct = index.links[side, MONEY] or index.links[side, PARTY] == party
                if not (is_direct or index.links[side, LENT]):
                    continue
                first, place = activity_span(index, entity, side, time, row)
                end = first + index.by_entity.spans[list_key(index, entity, side, ACTIVITY), LENGTH]
                for position in range(max(first, place - each_way), min(end, place + each_way + 1)):
                    other, other_time = row_at(index.by_entity, position), index.by_entity.entries[position, TIME]
                    if not is_direct:
                        found += _add_borrowers(index, row, link, other, side, within, until, out[found:])
                    elif other != row and abs(other_time - time) <= within and other_time <= until:
                        out[found, 0], out[found, 1], out[found, 2], out[found, 3] = row, link, other, side
                        found += 1
    return found


def find_neighbours(index: Index, rows: Ints, hubs: Cells, each_way: int, within: int, until: int) -> Neighbours:
    """The nearest few on each side in time, none later than `until`. A hub or a blank has none."""
    sides = index.links[:, SIBLINGS:][index.links[:, SIBLINGS:] != NO_LINK]
    most = (2 * each_way + 1) * int(np.where(index.links[sides, LENT], NEWEST_BORROWERS * side_count(index), 1).sum())
    at_once = max(MOST_FOUND_AT_ONCE // max(most, 1), 1)
    out = np.empty((min(len(rows), at_once) * most, 4), np.int64)
    pieces = (slice(start, start + at_once) for start in range(0, len(rows), at_once))
    parts = [out[: _find(index, rows[each], hubs[each], each_way, within, until, out)].copy() for each in pieces]
    return Neighbours(*np.concatenate([out[:0], *parts]).T)
