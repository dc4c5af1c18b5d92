"""The ledger: many time-sorted lists in one array, with running totals, so that a window's sum costs a few look-ups.

A transaction is on three lists for each of its links, so these entries are most of the memory that a history takes.
Each is two words: a time, and a row packed with two small counts and a size. Totals are kept once for each block.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import Ints
from graphml.history.jit import inlined

START, LENGTH, CAPACITY = range(3)  # columns of `spans`
TIME, PACKED = range(2)  # columns of `entries`
# Columns of `totals`. SIZES and SQUARES are of what GOOD_COUNT counts. Only lists of transactions have AMOUNTS.
GOOD_COUNT, BAD_COUNT, SIZES, SQUARES, AMOUNTS = TOTALS = range(5)
BLOCK = 16

ROW_BITS, COUNT_BITS = 32, 6  # the size has the 20 that are left
ROW_MASK = (1 << ROW_BITS) - 1
LARGEST_COUNT = (1 << COUNT_BITS - 1) - 1
# The signed fields are added into the word, so entries add up and cancel as plain numbers do.
GOOD_UNIT, BAD_UNIT, SIZE_STEP = (1 << ROW_BITS + field * COUNT_BITS for field in range(3))
_HALF = LARGEST_COUNT + 1
_BIAS = _HALF * (GOOD_UNIT + BAD_UNIT)  # keeps a negative count from borrowing from the next field


class Lists(NamedTuple):
    """A ledger's arrays. Totals are whole numbers, so they are the same in whatever order the entries arrived."""

    spans: NDArray[np.int32]  # [keys, 3]: where each key's list lies in `entries`
    entries: Ints  # [entries, 2]: each list is sorted by (time, row)
    totals: Ints  # [entries / BLOCK, 5]: for each block, those of the list that holds its last entry, up to there


@inlined
def pack(row: int, good: int, bad: int, size: int) -> int:
    return row + good * GOOD_UNIT + bad * BAD_UNIT + good * size * SIZE_STEP


@inlined
def unpack(packed: int, column: int) -> int:
    biased = packed + _BIAS
    if column <= BAD_COUNT:
        return (biased >> ROW_BITS + column * COUNT_BITS & 2 * _HALF - 1) - _HALF
    size = biased >> ROW_BITS + 2 * COUNT_BITS
    return size if column == SIZES else size * size * ((biased >> ROW_BITS & 2 * _HALF - 1) - _HALF)


@inlined
def row_at(lists: Lists, position: int) -> int:
    return int(lists.entries[position, PACKED] & ROW_MASK)


@inlined
def value_at(lists: Lists, position: int, column: int) -> int:
    return unpack(lists.entries[position, PACKED], column)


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
        if other < time or (other == time and row_at(lists, middle) < row):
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


class Sums(NamedTuple):
    """The totals of some entries. Sizes are in 1 / SIZE_UNIT, and they and their squares are of the good ones."""

    good: int
    bad: int
    sizes: int
    squares: int


@inlined
def summed_to(first: int, end: int) -> int:
    """The position from which a list's entries before `end` are added up one by one. `totals` has the rest."""
    return first if end - first <= BLOCK else end & -BLOCK


@inlined
def sums(lists: Lists, first: int, end: int) -> Sums:
    """Over the entries before `end`, in the list that starts at `first`."""
    start = summed_to(first, end)
    good = bad = sizes = squares = 0
    if start > first:
        block = start // BLOCK - 1
        good, bad = lists.totals[block, GOOD_COUNT], lists.totals[block, BAD_COUNT]
        sizes, squares = lists.totals[block, SIZES], lists.totals[block, SQUARES]
    while start < end:
        good += value_at(lists, start, GOOD_COUNT)
        bad += value_at(lists, start, BAD_COUNT)
        sizes += value_at(lists, start, SIZES)
        squares += value_at(lists, start, SQUARES)
        start += 1
    return Sums(good, bad, sizes, squares)


@inlined
def sums_from(lists: Lists, first: int, start: int, end: int, whole: Sums) -> Sums:
    """Over the entries from `start` to `end`, given the `sums` of all before `end`."""
    if start == first:
        return whole
    if end - start <= BLOCK:
        return sums(lists, start, end)
    before = sums(lists, first, start)
    return Sums(
        whole.good - before.good, whole.bad - before.bad, whole.sizes - before.sizes, whole.squares - before.squares
    )


@inlined
def sums_after(lists: Lists, first: int, end: int, time: int, whole: Sums) -> Sums:
    """Over the entries before `end` that are later than `time`, given the `sums` of all before `end`."""
    return sums_from(lists, first, first_after(lists, first, end, time), end, whole)
