"""Kernels for ring finding: the transactions that share an entity with given ones, close to them in time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import kernel
from graphml.history.layout import ACTIVITY, NO_LINK, SIBLINGS, Index, activity_span, entity_on, is_hub, list_key
from graphml.history.ledger import LENGTH, TIME, row_at

ROWS_AT_ONCE = 2000

Cells = NDArray[np.bool_]  # [rows, links]


class Neighbours(NamedTuple):
    """Pairs of rows, with one entry for each time that `other` has the entity which `row` has on `link`."""

    row: Ints
    link: Ints
    other: Ints
    other_link: Ints


@kernel
def _mark_hubs(index: Index, rows: Ints, out: Cells) -> None:
    for at, row in enumerate(rows):
        for link in range(index.links.shape[0]):
            entity = entity_on(index, row, link)
            out[at, link] = entity != NO_ENTITY and is_hub(index, entity, link, index.rows[row, TIME], row)


def hub_cells(index: Index, rows: Ints) -> Cells:
    """[rows, links]: where the entity was a hub at the row's time."""
    hubs = np.empty((len(rows), len(index.links)), np.bool_)
    _mark_hubs(index, np.ascontiguousarray(rows, np.int64), hubs)
    return hubs


@kernel
def _find(index: Index, rows: Ints, hubs: Cells, each_way: int, within: int, until: int, out: Ints) -> int:
    found = 0
    for at, row in enumerate(rows):
        time = index.rows[row, TIME]
        for link in range(index.links.shape[0]):
            entity = entity_on(index, row, link)
            if entity == NO_ENTITY or hubs[at, link]:
                continue
            for side in index.links[link, SIBLINGS:]:
                if side == NO_LINK:
                    break
                first, place = activity_span(index, entity, side, time, row)
                end = first + index.by_entity.spans[list_key(index, entity, side, ACTIVITY), LENGTH]
                for position in range(max(first, place - each_way), min(end, place + each_way + 1)):
                    other, other_time = row_at(index.by_entity, position), index.by_entity.entries[position, TIME]
                    if other != row and abs(other_time - time) <= within and other_time <= until:
                        out[found, 0], out[found, 1], out[found, 2], out[found, 3] = row, link, other, side
                        found += 1
    return found


def find_neighbours(index: Index, rows: Ints, hubs: Cells, each_way: int, within: int, until: int) -> Neighbours:
    """The nearest few on each side in time, none later than `until`. A hub or a blank has none."""
    most = (2 * each_way + 1) * int((index.links[:, SIBLINGS:] != NO_LINK).sum())
    out = np.empty((min(len(rows), ROWS_AT_ONCE) * most, 4), np.int64)
    pieces = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(rows), ROWS_AT_ONCE))
    parts = [out[: _find(index, rows[each], hubs[each], each_way, within, until, out)].copy() for each in pieces]
    return Neighbours(*np.concatenate([out[:0], *parts]).T)
