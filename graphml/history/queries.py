"""The history's lists as plain arrays, for readers that are not compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Ints
from graphml.history.jit import uncompiled
from graphml.history.layout import ACTIVITY, AMOUNT, KINDS, SIBLINGS, SIDE, Index
from graphml.history.ledger import AMOUNTS, BAD_COUNT, BLOCK, PACKED, TOTALS, summed_to, unpack

FIRST_STRETCH = 4096


def _span(index: Index, entity: int, link: int, kind: int) -> tuple[int, int]:
    key = (int(entity) * (index.links.shape[1] - SIBLINGS) + index.links.item(link, SIDE)) * KINDS + kind
    start, length, _ = index.by_entity.spans[key].tolist() if 0 <= key < len(index.by_entity.spans) else (0, 0, 0)
    return start, start + length


def listed(index: Index, entity: int, link: int, kind: int = ACTIVITY) -> Ints:
    """The entries, oldest first, with a column TIME. It is a view, so even a hub's costs little."""
    first, end = _span(index, entity, link, kind)
    return index.by_entity.entries[first:end]


def rows_in(entries: Ints) -> Ints:
    """A view too, in 32 bits."""
    return entries.view(np.int32)[:, 2 * PACKED + (not np.little_endian)]  # type: ignore[return-value]


def values_in(entries: Ints, column: int) -> Ints:
    """What each entry adds to a total."""
    return np.asarray(uncompiled(unpack)(entries[:, PACKED], column))  # type: ignore[arg-type]


def counted(index: Index, entity: int, link: int, kind: int, length: int, column: int) -> int:
    """GOOD_COUNT or BAD_COUNT, added up over the first `length` entries."""
    first = _span(index, entity, link, kind)[0]
    start = uncompiled(summed_to)(first, first + length)
    earlier = index.by_entity.totals[start // BLOCK - 1, column] if start > first else 0
    return int(earlier + values_in(index.by_entity.entries[start : first + length], column).sum())


def completed_amount(index: Index, entity: int, link: int) -> int:
    """Of all the entity's transactions on a link, less the attempts."""
    first, end = _span(index, entity, link, ACTIVITY)
    entries, start = index.by_entity.entries, uncompiled(summed_to)(first, end)
    earlier = index.by_entity.totals[start // BLOCK - 1] if start > first else np.zeros(len(TOTALS), np.int64)
    amount = earlier[AMOUNTS] + index.rows[rows_in(entries[start:end]), AMOUNT].sum()
    mixed = entries[first if earlier[BAD_COUNT] else start : end]
    return int(amount - index.rows[rows_in(mixed)[values_in(mixed, BAD_COUNT) > 0], AMOUNT].sum())


def last_places(log: NDArray[Any], holds: Callable[[NDArray[Any]], NDArray[np.bool_]], count: int) -> Ints:
    """The last few places at which a condition holds. It reads from the end, and no more than it must."""
    found, end, stretch = np.zeros(0, np.int64), len(log), FIRST_STRETCH
    while end and len(found) < count:
        start = max(end - stretch, 0)
        found = np.concatenate((start + np.flatnonzero(holds(log[start:end])), found))
        end, stretch = start, 2 * stretch
    return found[-count:]
