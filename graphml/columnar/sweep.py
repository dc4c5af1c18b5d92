"""Sums and distinct counts over a sliding window, for many rows in one pass.

The window moves along two axes: time, and the log, on which a line begins and ceases to hold. Where rows came in time
order, each item enters and leaves once. Otherwise the questions are taken in blocks (Mo's algorithm), so that no order
of arrival costs more than about n√n steps.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.columnar.table import NEVER
from graphml.history.events import Ints
from graphml.history.jit import inlined, kernel

BLOCK = 3 * 1024
BLANK = -1


class Items(NamedTuple):
    """What is counted, by time and seq."""

    time: Ints
    seq: Ints
    since: Ints  # it counts for cutoffs from this one on
    until: Ints  # and before this one
    key: Ints  # small whole numbers
    weights: Ints  # [items, parts]: whole numbers, so that no sum depends on their order
    value: Ints  # for a distinct count, a small number for each pair of key and value. Otherwise empty


class Questions(NamedTuple):
    """By time and seq. Each is of the items before it that have its key."""

    time: Ints
    seq: Ints
    cutoff: Ints
    key: Ints  # or BLANK
    value: Ints  # for a distinct count, one to count besides, or BLANK


def sweep(items: Items, questions: Questions, within: int) -> Ints:
    """[questions, parts]: the sums of the weights of items that are less than `within` old."""
    holds = np.ones(len(items.time), np.bool_)
    _unmark_late(items, questions, holds)
    late = np.flatnonzero(~holds)
    ended = np.flatnonzero(items.until <= min(questions.cutoff.max(initial=0), NEVER - 1))
    seqs = np.concatenate([items.since[late], items.until[ended]])
    by_seq = np.argsort(seqs, kind="stable")
    toggled, order = np.concatenate([late, ended])[by_seq], np.arange(len(questions.time))
    reached = seqs[by_seq].searchsorted(questions.cutoff, "right") if len(seqs) else np.zeros(len(order), np.int64)
    if (reached[1:] < reached[:-1]).any():
        place = order + items.time.searchsorted(questions.time) + items.time.searchsorted(questions.time - within)
        order = np.argsort(place // BLOCK * (len(seqs) + 1) + reached, kind="stable")

    sums = np.zeros((max(items.key.max(initial=0), questions.key.max(initial=0)) + 1, items.weights.shape[1]), np.int64)
    tallies = np.zeros(max(items.value.max(initial=0), questions.value.max(initial=0)) + 1, np.int32)
    out = np.zeros((len(order), sums.shape[1]), np.int64)
    _sweep(items, questions, within, order, toggled, reached, holds, sums, tallies, out)
    return out


@inlined
def _is_before(items: Items, item: int, questions: Questions, at: int) -> bool:
    time = items.time[item]
    return bool(time < questions.time[at] or (time == questions.time[at] and items.seq[item] < questions.seq[at]))


@kernel
def _unmark_late(items: Items, questions: Questions, holds: NDArray[np.bool_]) -> None:
    """An item matters to the log's axis only if some question after it has a cutoff that it doesn't count for."""
    at, lowest = len(questions.time), NEVER
    for item in range(len(holds) - 1, -1, -1):
        while at > 0 and _is_before(items, item, questions, at - 1):
            at, lowest = at - 1, min(lowest, questions.cutoff[at - 1])
        holds[item] = items.since[item] <= lowest


@inlined
def _add(items: Items, item: int, sign: int, sums: Ints, tallies: NDArray[np.int32]) -> None:
    if len(items.value):
        was_there = tallies[items.value[item]] > 0
        tallies[items.value[item]] += sign
        sums[items.key[item], 0] += int(tallies[items.value[item]] > 0) - int(was_there)
    else:
        for part in range(sums.shape[1]):
            sums[items.key[item], part] += sign * items.weights[item, part]


@kernel
def _sweep(
    items: Items,
    questions: Questions,
    within: int,
    order: Ints,
    toggled: Ints,
    reached: Ints,
    holds: NDArray[np.bool_],
    sums: Ints,
    tallies: NDArray[np.int32],
    out: Ints,
) -> None:
    first = end = done = 0
    for at in order:
        start = questions.time[at] - within
        while done != reached[at]:
            item = toggled[done if done < reached[at] else done - 1]
            done += 1 if done < reached[at] else -1
            holds[item] = not holds[item]
            if first <= item < end:
                _add(items, item, 1 if holds[item] else -1, sums, tallies)
        while end < len(holds) and _is_before(items, end, questions, at):
            if holds[end]:
                _add(items, end, 1, sums, tallies)
            end += 1
        while first > 0 and items.time[first - 1] > start:
            first -= 1
            if holds[first]:
                _add(items, first, 1, sums, tallies)
        while end > first and not _is_before(items, end - 1, questions, at):
            end -= 1
            if holds[end]:
                _add(items, end, -1, sums, tallies)
        while first < end and items.time[first] <= start:
            if holds[first]:
                _add(items, first, -1, sums, tallies)
            first += 1
        if questions.key[at] != BLANK:
            for part in range(sums.shape[1]):
                out[at, part] = sums[questions.key[at], part]
            if len(questions.value) and questions.value[at] != BLANK and tallies[questions.value[at]] == 0:
                out[at, 0] += 1


def paired(first: Ints, second: Ints) -> Ints:
    """A small number for each distinct pair of small numbers, or BLANK where either is."""
    slots = np.full(1 << (len(first) * 3 // 2).bit_length(), BLANK, np.int32)
    out = np.empty(len(first), np.int64)
    _pair(first, second, slots, out)
    return out


@kernel
def _pair(first: Ints, second: Ints, slots: NDArray[np.int32], out: Ints) -> None:
    """A pair's number is the place where it first comes. `slots` is a hash table of those."""
    for at in range(len(first)):
        out[at] = BLANK
        if first[at] == BLANK or second[at] == BLANK:
            continue
        slot = (((first[at] << 31) + second[at]) * 6364136223846793005 >> 32) & (len(slots) - 1)
        while slots[slot] != BLANK and (first[slots[slot]] != first[at] or second[slots[slot]] != second[at]):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == BLANK:
            slots[slot] = at
        out[at] = slots[slot]
