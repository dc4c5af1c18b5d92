"""The sums of many windows for every key at once, in one hash table, and moving them from one line's view to another's.

Keys are 64-bit hashes. Kernels here call no helper of another file, since Numba's cache would miss a change to it.
"""

from typing import NamedTuple

import numpy as np

from graphml.columnar.table import NO_LINE, Lines
from graphml.columnar.windows import FRACTION, LARGEST
from graphml.expressions.terms import MOST_KEYS
from graphml.expressions.values import BLANK, Floats
from graphml.history.events import Ints
from graphml.history.jit import helper, inlined, kernel

COUNT, TOTAL, DISTINCT = range(3)
# A plan has a row for each window. From WHERE on, each column names an *input*: a link, or after those a term.
FUNCTION, WITHIN, SOURCE, WHERE, OWN_WHERE, VALUE, BY = range(7)
ON = BY + MOST_KEYS  # each has that many columns
NO_INPUT = -1
KEY, WHOLE, PART = range(3)  # of a slot, which is free if its key is 0
DONE, TOO_FAR = 0, -1
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class Sums(NamedTuple):
    plan: Ints  # by the windows' length
    terms: Ints  # [lines from `first` on, terms]: the bits of a float, the hash of a text, or BLANK
    numbers: Floats  # the same memory
    first: int
    slots: Ints  # [a power of two, 3]
    used: Ints  # one number: of the slots
    viewer: Ints  # one number: the first line whose view the sums are of
    starts: Ints  # [windows, 2]: working memory


@inlined
def _mixed(key: int, value: int) -> int:
    bits = np.uint64(key) * _SCRAMBLER + np.uint64(value)
    for shift in (32, 29):
        bits = (bits ^ (bits >> np.uint64(shift))) * _SCRAMBLER
    return int(np.int64(bits ^ (bits >> np.uint64(32)))) or 1


@inlined
def _slot_of(slots: Ints, key: int) -> int:
    """Its own, or the free one that it would take."""
    slot = key & (len(slots) - 1)
    while slots[slot, KEY] != 0 and slots[slot, KEY] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@helper
def _add(sums: Sums, key: int, whole: int, part: int) -> int:
    """Returns the whole sum. A slot that comes to nothing is freed, and later ones close the gap."""
    slots, mask = sums.slots, len(sums.slots) - 1
    gap = slot = _slot_of(slots, key)
    sums.used[0] += slots[slot, KEY] == 0
    whole, part = whole + slots[slot, WHOLE], part + slots[slot, PART]
    slots[slot, KEY], slots[slot, WHOLE], slots[slot, PART] = key, whole, part
    if whole or part:
        return int(whole)
    slot = (slot + 1) & mask
    while slots[slot, KEY] != 0:
        if (slot - slots[slot, KEY]) & mask >= (slot - gap) & mask:
            for column in range(3):
                slots[gap, column] = slots[slot, column]
            gap = slot
        slot = (slot + 1) & mask
    slots[gap, KEY] = slots[gap, WHOLE] = slots[gap, PART] = 0
    sums.used[0] -= 1
    return 0


@kernel
def copy_slots(slots: Ints, larger: Ints) -> None:
    for old in range(len(slots)):
        if slots[old, KEY] != 0:
            new = _slot_of(larger, slots[old, KEY])
            for column in range(3):
                larger[new, column] = slots[old, column]


@inlined
def _input(lines: Lines, sums: Sums, line: int, which: int) -> int:
    links = lines.entities.shape[1]
    return int(lines.entities[line, which] if which < links else sums.terms[line - sums.first, which - links])


@helper
def _key(lines: Lines, sums: Sums, window: int, line: int, side: int) -> int:
    """Of a line's BY or ON, or 0 where that is blank."""
    key = _mixed(1, window)
    for column in range(side, side + MOST_KEYS):
        if sums.plan[window, column] != NO_INPUT:
            value = _input(lines, sums, line, sums.plan[window, column])
            if value == BLANK:
                return 0
            key = _mixed(key, value)
    return key


@helper
def _count(lines: Lines, sums: Sums, window: int, line: int, sign: int, where: int) -> None:
    """Put a line into a window's sums, or take it out. `where` is WHERE or OWN_WHERE."""
    plan = sums.plan[window]
    if lines.source[line] != plan[SOURCE] or (plan[where] != NO_INPUT and not _input(lines, sums, line, plan[where])):
        return
    key = _key(lines, sums, window, line, ON)
    value = 0 if plan[VALUE] == NO_INPUT else _input(lines, sums, line, plan[VALUE])
    if not key or value == BLANK:
        return
    if plan[FUNCTION] == TOTAL:
        number = min(max(sums.numbers[line - sums.first, plan[VALUE] - lines.entities.shape[1]], -LARGEST), LARGEST)
        _add(sums, key, sign * int(number), sign * int(np.rint((number - int(number)) * FRACTION)))
    elif plan[FUNCTION] == COUNT or _add(sums, _mixed(key, value), sign, 0) == (sign > 0):
        _add(sums, key, sign, 0)


@kernel
def count_seen(lines: Lines, sums: Sums, window: int, some: Ints, viewer: int, sign: int) -> None:
    """Those of some lines that were stored before the viewer, and held then."""
    for line in some:
        if line < viewer and lines.until[line] > lines.seq[viewer] and not lines.voided[line]:
            _count(lines, sums, window, line, sign, WHERE)


@inlined
def _is_before(lines: Lines, line: int, time: int, seq: int) -> bool:
    return bool(lines.time[line] < time or (lines.time[line] == time and lines.seq[line] < seq))


@helper
def _place(lines: Lines, order: Ints, time: int, seq: int) -> int:
    """How many lines are before a time and seq."""
    first, end = 0, len(order)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if _is_before(lines, order[middle], time, seq) else (first, middle)
    return first


@helper
def _move(lines: Lines, sums: Sums, order: Ints, row: int, old_end: int, end: int) -> None:
    """First along the log, and then along time."""
    viewer = sums.viewer[0]
    time, sign = lines.time[viewer], 1 if row > viewer else -1
    for window in range(len(sums.plan)):
        start = time - sums.plan[window, WITHIN]
        for line in range(min(viewer, row), max(viewer, row)):
            if lines.time[line] > start and _is_before(lines, line, time, lines.seq[viewer]) and not lines.voided[line]:
                _count(lines, sums, window, line, sign, WHERE)
                if lines.previous[line] != NO_LINE:
                    _count(lines, sums, window, lines.previous[line], -sign, WHERE)
        for first, last in ((old_end, end), (sums.starts[window, 1], sums.starts[window, 0])):
            count_seen(lines, sums, window, order[min(first, last) : max(first, last)], row, 1 if first < last else -1)
    sums.viewer[0] = row


@kernel
def read_sums(lines: Lines, sums: Sums, order: Ints, rows: Ints, most_steps: int, out: Floats) -> int:
    """Each window's value for each of some first lines. DONE, TOO_FAR, or else how many slots it may need to go on."""
    plan, starts = sums.plan, sums.starts
    for at, row in enumerate(rows):
        viewer = sums.viewer[0]
        old_end = _place(lines, order, lines.time[viewer], lines.seq[viewer])
        end = _place(lines, order, lines.time[row], lines.seq[row])
        steps = len(plan) * (2 * abs(row - viewer) + abs(end - old_end) + 1)
        for window in range(len(plan)):
            for side, line in enumerate((viewer, row)):
                if window and plan[window, WITHIN] == plan[window - 1, WITHIN]:
                    starts[window, side] = starts[window - 1, side]
                else:
                    starts[window, side] = _place(lines, order, lines.time[line] - plan[window, WITHIN] + 1, 0)
            steps += abs(starts[window, 1] - starts[window, 0])
        most_steps -= steps
        if most_steps < 0:
            return TOO_FAR
        if 4 * (sums.used[0] + 2 * steps) > 3 * len(sums.slots):
            return int(sums.used[0] + 2 * steps)
        _move(lines, sums, order, row, old_end, end)
        for window in range(len(plan)):
            key = _key(lines, sums, window, row, BY)
            _count(lines, sums, window, row, 1, OWN_WHERE)
            slot = _slot_of(sums.slots, key)
            out[window, at] = sums.slots[slot, WHOLE] + sums.slots[slot, PART] / FRACTION if key else np.nan
            _count(lines, sums, window, row, -1, OWN_WHERE)
    return DONE
