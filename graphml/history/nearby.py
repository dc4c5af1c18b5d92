"""The transactions that share an entity with a given one, close to it in time."""

import numpy as np

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import kernel
from graphml.history.layout import ACTIVITY, ENTITIES, NO_LINK, SIBLINGS, Index, activity, is_hub, list_key
from graphml.history.ledger import LENGTH, ROW, TIME

EACH_WAY = 20


@kernel
def _find(index: Index, row: int, link: int, within: int, until: int, out: Ints) -> int:
    entity, time = index.rows[row, ENTITIES + link], index.rows[row, TIME]
    if entity == NO_ENTITY or is_hub(index, entity, link, time, row):
        return 0
    found = 0
    for side in index.links[link, SIBLINGS:]:
        if side == NO_LINK:
            break
        first, place = activity(index, entity, side, time, row)
        end = first + index.by_entity.spans[list_key(index, entity, side, ACTIVITY), LENGTH]
        for position in range(max(first, place - EACH_WAY), min(end, place + EACH_WAY + 1)):
            other, other_time = index.by_entity.entries[position, ROW], index.by_entity.entries[position, TIME]
            if other != row and abs(other_time - time) <= within and other_time <= until:
                out[found] = other
                found += 1
    return found


def nearby_rows(index: Index, row: int, link: int, within: int, until: int) -> Ints:
    """The nearest few on each side in time, none later than `until`. A hub or a blank has none."""
    out = np.empty((2 * EACH_WAY + 1) * index.links.shape[1], np.int64)
    return out[: _find(index, row, link, within, until, out)]
