"""The ledger's writer: it merges entries into the lists, grows and compacts them, and keeps their totals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.errors import InputError
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import ACTIVITY, AMOUNT, KINDS, Index, entity_on, list_key
from graphml.history.ledger import (
    AMOUNTS,
    BLOCK,
    CAPACITY,
    LENGTH,
    PACKED,
    ROW_MASK,
    START,
    TIME,
    TOTALS,
    Lists,
    end_before,
    first_of,
    row_at,
    value_at,
)

PLACE_BITS = 24  # a posting is a list's key, and below that the place of the entry which goes there
PLACE_MASK = (1 << PLACE_BITS) - 1
MOST_ENTRIES = 2**31 - 1  # as `spans` can address
COMPACTED_AT_ONCE = 1 << 20
LONG_LIST = 256  # a page. A snapshot leaves these room to grow; moving a shorter one takes less private memory


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array, or a longer copy padded with zeros. Padding costs no memory until it is written."""
    if rows <= len(array):
        return array
    longer = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def _address(index: Index, kind: int, entries: Ints, links: Ints, out: Ints) -> int:
    found = 0
    for place in range(len(entries)):
        for link in links:
            entity = entity_on(index, entries[place, PACKED] & ROW_MASK, link)
            if entity != NO_ENTITY:
                out[found] = list_key(index, entity, link, kind) << PLACE_BITS | place
                found += 1
    return found


def postings_for(index: Index, kind: int, entries: Ints, links: Ints) -> Ints:
    """Each entry goes to a list of every entity that its row has on these links."""
    out = np.empty(len(entries) * len(links), np.int64)
    return out[: _address(index, kind, entries, links, out)]


@helper
def _sum_up(lists: Lists, key: int, changed: int, rows: Ints) -> None:
    """Renew a list's totals from a position on."""
    first = first_of(lists, key)
    for block in range(changed // BLOCK, (first + lists.spans[key, LENGTH]) // BLOCK):
        for column in range(lists.totals.shape[1]):
            lists.totals[block, column] = lists.totals[block - 1, column] if block * BLOCK > first else 0
        for position in range(max(first, block * BLOCK), (block + 1) * BLOCK):
            for column in range(AMOUNTS):
                lists.totals[block, column] += value_at(lists, position, column)
            if len(rows) and key % KINDS == ACTIVITY:
                lists.totals[block, AMOUNTS] += rows[row_at(lists, position), AMOUNT]


@inlined
def _copy(source: Ints, start: int, target: Ints, to: int, count: int) -> None:
    """From the last to the first, so the target may overlap the source from behind."""
    for offset in range(count - 1, -1, -1):
        target[to + offset, TIME] = source[start + offset, TIME]
        target[to + offset, PACKED] = source[start + offset, PACKED]


@inlined
def _new_capacity(lists: Lists, key: int, incoming: int) -> int:
    """0 if the list has room where it is."""
    length = np.int64(lists.spans[key, LENGTH])
    return 0 if length + incoming <= lists.spans[key, CAPACITY] else int(length + incoming + length // 2)


@helper
def _grow(lists: Lists, key: int, incoming: int, rows: Ints, used: int) -> int:
    capacity = _new_capacity(lists, key, incoming)
    if capacity:
        _copy(lists.entries, first_of(lists, key), lists.entries, used, lists.spans[key, LENGTH])
        lists.spans[key, START], lists.spans[key, CAPACITY] = used, capacity
        _sum_up(lists, key, used, rows)
    return used + capacity


@kernel
def _room_for_counts(lists: Lists, counts: NDArray[np.int32]) -> int:
    room = 0
    for key in range(len(counts)):
        room += _new_capacity(lists, key, counts[key])
    return room


@kernel
def _grow_all(lists: Lists, counts: NDArray[np.int32], rows: Ints, used: int) -> int:
    for key in range(len(counts)):
        used = _grow(lists, key, np.int64(counts[key]), rows, used)  # type: ignore[arg-type]
    return used


@kernel
def _count(postings: Ints, counts: NDArray[np.int32]) -> None:
    for posting in postings:
        counts[posting >> PLACE_BITS] += 1


@inlined
def _end_of_key(postings: Ints, at: int) -> int:
    end = at + 1
    while end < len(postings) and postings[end] >> PLACE_BITS == postings[at] >> PLACE_BITS:
        end += 1
    return end


@kernel
def _room_for_postings(lists: Lists, postings: Ints) -> int:
    at = room = 0
    while at < len(postings):
        end = _end_of_key(postings, at)
        room += _new_capacity(lists, postings[at] >> PLACE_BITS, end - at)
        at = end
    return room


@inlined
def _place(entries: Ints, at: int) -> tuple[int, int]:
    return entries[at, TIME], entries[at, PACKED] & ROW_MASK


@kernel
def _merge(lists: Lists, postings: Ints, new: Ints, rows: Ints, used: int) -> int:
    entries, at = lists.entries, 0
    while at < len(postings):
        key, end = postings[at] >> PLACE_BITS, _end_of_key(postings, at)
        used = _grow(lists, key, end - at, rows, used)
        first = first_of(lists, key)
        time, row = _place(new, postings[at] & PLACE_MASK)
        changed = last = first + lists.spans[key, LENGTH]
        if last > first and _place(entries, last - 1) >= (time, row):
            changed = end_before(lists, key, time, row)

        # Entries that sort after the first new one move out of the way.
        write, moved, moved_end = changed, changed + end - at, last + end - at
        _copy(entries, changed, entries, moved, last - changed)
        while at < end or moved < moved_end:
            if moved == moved_end or (at < end and _place(new, postings[at] & PLACE_MASK) < _place(entries, moved)):
                time, packed = new[postings[at] & PLACE_MASK, TIME], new[postings[at] & PLACE_MASK, PACKED]
                at += 1
            else:
                time, packed = entries[moved, TIME], entries[moved, PACKED]
                moved += 1
            if write > first and _place(entries, write - 1) == (time, packed & ROW_MASK):
                entries[write - 1, PACKED] += packed & ~ROW_MASK
                write -= entries[write - 1, PACKED] & ~ROW_MASK == 0
            else:
                entries[write, TIME], entries[write, PACKED] = time, packed
                write += 1
        lists.spans[key, LENGTH] = write - first
        _sum_up(lists, key, changed, rows)
    return used


@kernel
def _fill(piece: Lists, first_key: int, lists: Lists, rows: Ints) -> None:
    for key in range(len(piece.spans)):
        start = first_of(piece, key)
        _copy(lists.entries, first_of(lists, first_key + key), piece.entries, start, piece.spans[key, LENGTH])
        _sum_up(piece, key, start, rows)


class Ledger:
    """Writable `Lists`. A method's `rows` are `Index.rows`, for their amounts, or none for the lists of facts."""

    def __init__(self, lists: Lists, keys: int, used: int) -> None:
        self.lists, self.keys, self.used = lists, keys, used

    @classmethod
    def empty(cls) -> "Ledger":
        return cls(_blank(np.zeros((0, CAPACITY + 1), np.int32), 0), 0, 0)

    def reserve_keys(self, keys: int) -> None:
        if keys > self.keys:
            self.keys, self.lists = keys, self.lists._replace(spans=with_room(self.lists.spans, keys))

    def reserve_entries(self, more: int) -> None:
        """Growing in several steps would copy the entries each time, and hold both copies for a moment."""
        (spans, entries, totals), needed = self.lists, self.used + more
        if needed > len(entries) or needed // BLOCK > len(totals):
            self.lists = Lists(spans, with_room(entries, needed), with_room(totals, needed // BLOCK))

    def make_room(self, parts: Iterator[Ints], rows: Ints) -> None:
        """For postings that will be added part by part. A list that grew with each would leave gaps behind it."""
        counts = np.zeros(self.keys, np.int32)
        for postings in parts:
            _count(postings, counts)
        self._take(_room_for_counts(self.lists, counts))
        self.used = _grow_all(self.lists, counts, rows, self.used)

    def add(self, postings: Ints, entries: Ints, rows: Ints) -> None:
        """The entries are in order of time and row. Two at one place in a list add up, and vanish if they cancel."""
        postings.sort()
        self._take(_room_for_postings(self.lists, postings))
        self.used = _merge(self.lists, postings, entries, rows, self.used)

    def compacted(self, rows: Ints) -> Iterator[Lists]:
        """Pieces to be joined end to end: the lists without the gaps that they left when they outgrew their place."""
        key = used = 0
        while key < self.keys:
            lengths = self.lists.spans[key : min(key + KINDS * COMPACTED_AT_ONCE // BLOCK, self.keys), LENGTH]
            capacities = lengths + lengths // 8 * (lengths >= LONG_LIST)
            ends = np.cumsum(capacities)
            count = min((int(ends.searchsorted(COMPACTED_AT_ONCE)) // KINDS + 1) * KINDS, len(ends))
            spans = np.column_stack((ends - capacities, lengths, capacities))[:count].astype(np.int32)
            piece = _blank(spans, -(-int(ends[count - 1]) // BLOCK))
            _fill(piece, key, self.lists, rows)
            spans[:, START] += used
            key, used = key + count, used + len(piece.entries)
            _check_size(used)
            yield piece

    def _take(self, room: int) -> None:
        _check_size(self.used + room)
        self.reserve_entries(room)


def _blank(spans: NDArray[np.int32], blocks: int) -> Lists:
    return Lists(spans, np.zeros((blocks * BLOCK, PACKED + 1), np.int64), np.zeros((blocks, len(TOTALS)), np.int64))


def _check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(
            f"The history is too large to index: it takes over {MOST_ENTRIES:,} entries, one for each link of "
            "each transaction, label and outcome."
        )
