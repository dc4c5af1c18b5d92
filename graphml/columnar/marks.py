"""What entities were known for, as steps along both clocks: fraud on their rows, labels of their own, benign marks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.columnar.sweep import Items, Questions, sweep
from graphml.columnar.table import NEVER, Table
from graphml.history.events import BAD, BENIGN, ENTITY_LABEL, GOOD, LABEL, NO_ENTITY, Ints

LATEST = NEVER - 1  # the cutoff that sees every fact


class Marks(NamedTuple):
    """By entity, time and seq. An entity's count is the sum of the steps before a row that hold at its cutoff."""

    entity: Ints
    time: Ints
    seq: Ints
    since: Ints
    until: Ints
    step: Ints


NO_MARKS = Marks._make(np.zeros(0, np.int64) for _ in Marks._fields)


def fraud_marks(table: Table, sources: tuple[int, ...]) -> Marks:
    facts = table.facts
    labels = facts[(facts["channel"] == LABEL) & table.lines.suspected.take(facts["target"], mode="clip")]
    return row_marks(table, labels, sources)


def row_marks(table: Table, facts: NDArray[np.void], sources: tuple[int, ...]) -> Marks:
    """Each row of the sources that is BAD by these facts counts once for each entity that it first had."""
    lines = table.lines
    steps = _steps(facts[~lines.voided[facts["target"]] & np.isin(lines.source[facts["target"]], sources)], BAD)
    entities = np.sort(lines.entities[steps.entity, :-1], axis=1)
    is_new = np.diff(entities, axis=1, prepend=NO_ENTITY) != 0
    times, seqs = lines.time[steps.entity], lines.seq[steps.entity]
    steps = steps._replace(time=np.maximum(steps.time, times), seq=np.where(times >= steps.time, seqs, 0))
    places = is_new.nonzero()[0]
    return _sorted(Marks._make(each[places] for each in steps)._replace(entity=entities[is_new].astype(np.int64)))


def entity_marks(table: Table) -> Marks:
    return _sorted(_steps(table.facts[table.facts["channel"] == ENTITY_LABEL], BAD))


def benign_marks(table: Table) -> Marks:
    """These act from their place in the log, whatever their time."""
    facts = table.facts[table.facts["channel"] == BENIGN]
    facts["time"] = -NEVER
    return _sorted(_steps(facts, GOOD))


def cutoffs_of(table: Table, lines: Ints) -> Ints:
    """A row from a file knows every label that is dated by its time. A live one knew those that had been stored."""
    since = table.lines.since[lines]
    return np.where(since == 0, LATEST, since)


def counts(marks: Marks, table: Table, lines: Ints, entities: Ints) -> Ints:
    """An entity's count as each of some first lines saw it, which are by time and seq."""
    if len(lines) == 1:
        first, end = marks.entity.searchsorted([entities[0], entities[0] + 1])
        if first == end:
            return np.zeros(1, np.int64)
        order = np.arange(first, end)
    else:
        order = np.flatnonzero(np.isin(marks.entity, entities))
        order = order[np.lexsort((marks.seq[order], marks.time[order]))]
    keys, time, seq, since, until, step = (each[order] for each in marks)
    if len(lines) == 1:
        keys, entities = keys * 0, entities * 0
    items = Items(time, seq, since, until, keys, step[:, None], step[:0])
    asked = Questions(table.lines.time[lines], table.lines.seq[lines], cutoffs_of(table, lines), entities, step[:0])
    return sweep(items, asked, NEVER)[:, 0]


def _steps(facts: NDArray[np.void], counted: int) -> Marks:
    """Of a target's facts the latest known holds, so each steps from the one before it among those that were stored."""
    facts = facts[np.lexsort((facts["seq"], facts["time"], facts["target"]))]
    targets, seqs, values = facts["target"].astype(np.int64), facts["seq"], (facts["value"] == counted).astype(np.int64)
    found, at, until, back = [np.zeros((4, 0), np.int64)], np.arange(len(facts)), np.full(len(facts), NEVER), 1
    while len(at):
        before = np.maximum(at - back, 0)
        exists = (at >= back) & (targets[before] == targets[at])
        since, step = np.maximum(seqs[at], seqs[before] * exists), values[at] - values[before] * exists
        found.append(np.stack([at, since, until, step])[:, (since < until) & (step != 0)])
        goes_on = since > seqs[at]
        at, until, back = at[goes_on], np.minimum(until, since)[goes_on], back + 1
    at, since, until, step = np.concatenate(found, axis=1)
    return Marks(targets[at], facts["time"][at], np.zeros(len(at), np.int64), since, until, step)


def _sorted(marks: Marks) -> Marks:
    order = np.lexsort((marks.seq, marks.time, marks.entity))
    return Marks._make(each[order] for each in marks)
