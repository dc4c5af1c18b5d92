"""Each entity's lines as a doubly linked list, by time and seq. A *cell* is one link of one line.

Kernels here call no helper of another file, since Numba's cache would miss a change to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.columnar.table import NO_LINE, Lines, Table, with_room
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import inlined, kernel

Cells = NDArray[np.int32]
NO_CELL = -1
LONGEST_DETOUR = 1_000_000  # steps for placing late lines, beyond those that linking all of them anew would take


class Chains(NamedTuple):
    before: Cells  # by cell, which is line * links + link
    after: Cells
    oldest: Cells  # by entity
    newest: Cells
    lengths: NDArray[np.int32]


class LinkedLines:
    """The chains of a table, which follow it when they are asked for."""

    _chains: Chains
    _count: int  # of the lines that are linked
    _relinkings: int

    def __init__(self, table: Table) -> None:
        self._table = table
        self._reset()

    def current(self) -> Chains:
        table = self._table
        if self._relinkings != table.relinkings:
            self._reset()
        while self._count < table.count:
            first, lines = self._count, table.lines
            new = np.arange(first, table.count) if first else table.in_time_order()
            if first and len(new) > 1:
                new = new[np.lexsort((lines.seq[new], lines.time[new]))]
            cells = table.count * lines.entities.shape[1]
            while (entities := _place(lines, self._chains, new, cells + LONGEST_DETOUR, cells)) > 0:
                before, after, oldest, newest, lengths = self._chains
                by_cell = (with_room(each, cells) for each in (before, after))
                ends = (with_room(each, entities, NO_CELL) for each in (oldest, newest))
                self._chains = Chains._make([*by_cell, *ends, with_room(lengths, entities)])
            if entities < 0:
                self._reset()
            else:
                self._count = table.count
        return self._chains

    def _reset(self) -> None:
        self._chains = Chains._make(np.zeros(0, np.int32) for _ in Chains._fields)
        self._count, self._relinkings = 0, self._table.relinkings


@inlined
def _is_after(lines: Lines, line: int, other: int) -> bool:
    time, others = lines.time[line], lines.time[other]
    return bool(time > others or (time == others and lines.seq[line] > lines.seq[other]))


@kernel
def _place(lines: Lines, chains: Chains, new: Ints, most_steps: int, cells: int) -> int:
    """0 when done, and -1 if it gave up. If the chains lack room it does nothing, and says for how many entities."""
    links, entities = lines.entities.shape[1], 0
    for line in new:
        for link in range(links):
            entities = max(entities, lines.entities[line, link] + 1)
    if entities > len(chains.newest) or cells > len(chains.before):
        return entities
    for line in new:
        for link in range(links):
            entity, cell, replaced = lines.entities[line, link], line * links + link, lines.previous[line]
            if entity == NO_ENTITY:
                continue
            before = chains.newest[entity]
            if replaced != NO_LINE and lines.entities[replaced, link] == entity:
                before = replaced * links + link
            while before != NO_CELL and _is_after(lines, before // links, line):
                before, most_steps = chains.before[before], most_steps - 1
            if most_steps < 0:
                return -1
            after = chains.oldest[entity] if before == NO_CELL else chains.after[before]
            chains.before[cell], chains.after[cell] = before, after
            chains.lengths[entity] += 1
            if before == NO_CELL:
                chains.oldest[entity] = cell
            else:
                chains.after[before] = cell
            if after == NO_CELL:
                chains.newest[entity] = cell
            else:
                chains.before[after] = cell
    return 0


@kernel
def gather(lines: Lines, chains: Chains, asked: Ints, by: int, on: int, within: int, out: Ints) -> int:
    """Lines that have, on the link `on`, the entity of an asked line's link `by`, and are less than `within` older.

    `asked` is by entity, and newest first. So is what it finds, each line once, and it says how many. For one asked
    line, these are just those that it sees. For several, some are seen by none.
    """
    links, found, entity, cell = lines.entities.shape[1], 0, NO_ENTITY, NO_CELL
    for line in asked:
        seq, start = lines.seq[line], lines.time[line] - within
        if lines.entities[line, by] == NO_ENTITY:
            continue
        if lines.entities[line, by] != entity or (cell != NO_CELL and not _is_after(lines, line, cell // links)):
            entity, cell = lines.entities[line, by], chains.before[line * links + by]
        while cell != NO_CELL and lines.time[cell // links] > start:
            other = cell // links
            is_seen = lines.seq[other] != seq and lines.since[other] <= seq < lines.until[other]
            if cell - other * links == on and not lines.voided[other] and (is_seen or len(asked) > 1):
                out[found], found = other, found + 1
            cell = chains.before[cell]
    return found
