"""Many time-sorted lists in one array, with running totals, so that any window's sum costs two look-ups."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Ints
from graphml.history.jit import inlined, kernel

START, LENGTH, CAPACITY = range(3)  # columns of `spans`
TIME, ROW, TOTALS = range(3)  # columns of `entries`; the totals run from TOTALS to the last column


class Lists(NamedTuple):
    """Totals are whole numbers, so they come out the same in whatever order the entries arrived."""

    spans: NDArray[np.int32]  # where each key's list lies in `entries`
    entries: Ints  # each list is sorted by (time, row)


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array, or a longer copy padded with zeros. Padding costs no memory until it is written."""
    if rows <= len(array):
        return array
    longer = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@inlined
def first_of(lists: Lists, key: int) -> int:
    return np.int64(lists.spans[key, START])  # type: ignore[return-value]


@inlined
def end_before(lists: Lists, key: int, time: int, row: int) -> int:
    """The position just past the key's entries that sort before (time, row)."""
    low = first_of(lists, key)
    high = low + lists.spans[key, LENGTH]
    while low < high:
        middle = (low + high) >> 1
        other = lists.entries[middle, TIME]
        if other < time or (other == time and lists.entries[middle, ROW] < row):
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def first_after(lists: Lists, first: int, end: int, time: int) -> int:
    """The first position in [first, end) that is later than `time`. It looks near `end` first: windows are short."""
    step = 1
    while end - step >= first and lists.entries[end - step, TIME] > time:
        end -= step
        step += step
    low = max(first, end - step + 1)
    while low < end:
        middle = (low + end) >> 1
        if lists.entries[middle, TIME] > time:
            end = middle
        else:
            low = middle + 1
    return end


@inlined
def total(lists: Lists, first: int, end: int, column: int) -> int:
    """The sum of a column over the entries before `end`, in the list that starts at `first`."""
    return lists.entries[end - 1, column] if end > first else 0


@inlined
def value_at(lists: Lists, first: int, position: int, column: int) -> int:
    """An entry's own value. A scan that reads these runs along one list, where rows would lie all over memory."""
    return int(lists.entries[position, column] - total(lists, first, position, column))


@inlined
def _precedes(one: Ints, at: int, other: Ints, other_at: int) -> bool:
    return bool((one[at, TIME], one[at, ROW]) < (other[other_at, TIME], other[other_at, ROW]))


@kernel
def _merge(lists: Lists, keys: Ints, bounds: Ints, starts: Ints, capacities: Ints, new: Ints) -> None:
    spans, entries = lists
    width = entries.shape[1]
    for group in range(len(keys)):
        key, first = keys[group], starts[group]
        incoming, incoming_end = bounds[group], bounds[group + 1]
        length = spans[key, LENGTH]
        if first != spans[key, START]:
            for offset in range(length):
                for column in range(width):
                    entries[first + offset, column] = entries[spans[key, START] + offset, column]
            spans[key, START] = first
        spans[key, CAPACITY] = capacities[group]

        # Entries that sort after the first new one move out of the way, as plain values instead of totals.
        write = end_before(lists, key, new[incoming, TIME], new[incoming, ROW])
        shift = incoming_end - incoming
        for position in range(first + length - 1, write - 1, -1):
            for column in range(width):
                earlier = total(lists, first, position, column) if column >= TOTALS else 0
                entries[position + shift, column] = entries[position, column] - earlier

        moved, moved_end = write + shift, first + length + shift
        while incoming < incoming_end or moved < moved_end:
            if moved == moved_end or (incoming < incoming_end and _precedes(new, incoming, entries, moved)):
                source, read = new, incoming
                incoming += 1
            else:
                source, read = entries, moved
                moved += 1
            if write > first and not _precedes(entries, write - 1, source, read):
                cancelled = True
                for column in range(TOTALS, width):
                    entries[write - 1, column] += source[read, column]
                    cancelled &= entries[write - 1, column] == total(lists, first, write - 1, column)
                write -= cancelled
            else:
                for column in range(width):
                    earlier = total(lists, first, write, column) if column >= TOTALS else 0
                    entries[write, column] = source[read, column] + earlier
                write += 1
        spans[key, LENGTH] = write - first


class Ledger:
    def __init__(self, lists: Lists, used: int) -> None:
        self.lists = lists
        self.used = used

    @classmethod
    def empty(cls, totals: int) -> "Ledger":
        return cls(Lists(np.zeros((0, 3), np.int32), np.zeros((0, TOTALS + totals), np.int64)), 0)

    def reserve(self, keys: int) -> None:
        self.lists = self.lists._replace(spans=with_room(self.lists.spans, keys))

    def add(self, keys: Ints, entries: Ints) -> None:
        """Put entries (time, row, values...) in their places. Two at one place add up, and vanish if they cancel."""
        if not len(keys):
            return
        order = np.lexsort((entries[:, ROW], entries[:, TIME], keys))
        keys = keys[order]
        bounds = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))
        keys = keys[bounds[:-1]]
        starts, lengths, capacities = np.ascontiguousarray(self.lists.spans[keys].T, np.int64)
        needed = lengths + np.diff(bounds)
        full = needed > capacities
        capacities[full] = (needed + lengths)[full]
        ends = self.used + np.cumsum(capacities[full])
        starts[full] = ends - capacities[full]
        self.used += int(capacities[full].sum())
        self.lists = self.lists._replace(entries=with_room(self.lists.entries, self.used))
        _merge(self.lists, keys, bounds, starts, capacities, entries.take(order, axis=0))

    def compacted(self) -> "Ledger":
        """A copy without the gaps that lists leave behind when they outgrow their place."""
        lengths = self.lists.spans[:, LENGTH]
        starts = np.cumsum(lengths) - lengths
        used = int(lengths.sum())
        entries = self.lists.entries.take(np.repeat(self.lists.spans[:, START] - starts, lengths) + np.arange(used), 0)
        return Ledger(Lists(np.column_stack((starts, lengths, lengths)).astype(np.int32), entries), used)
