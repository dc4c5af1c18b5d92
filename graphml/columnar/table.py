"""The `Table`: a *line* for each version of each transaction, in the order of the log, and the facts about them.

A row is decided on the lines before it by (time, seq) that held at its own seq. The history index can't tell that,
since it reads an amended row as if it had always been so.
"""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.expressions.terms import Rows, Term
from graphml.history import snapshot
from graphml.history.events import (
    BAD,
    LABEL,
    LOGGED_FACT,
    NO_ENTITY,
    REJECTED,
    UPDATE,
    Amendments,
    Events,
    Facts,
    Ints,
    Transactions,
)
from graphml.history.marks import Marks
from graphml.history.schema import Schema

NEVER = 2**62  # as a seq or a time
NO_LINE = -1


class Lines(NamedTuple):
    """Each array has a place for each line, and spare ones."""

    event: Ints  # the seq of the transaction or amendment
    seq: Ints  # of the transaction
    time: Ints
    since: Ints  # rows from this seq on see the line. 0 if it came in a file, since history may be imported late
    until: Ints  # and before this one
    previous: NDArray[np.int32]  # the line that it replaced
    latest: NDArray[np.int32]  # on a transaction's first line, its last
    corrects: NDArray[np.bool_]  # it says what the row always was
    voided: NDArray[np.bool_]  # the transaction is, now
    suspected: NDArray[np.bool_]  # on a first line: some label has called it fraud
    amount: NDArray[np.float64]
    result: NDArray[np.int8]
    source: NDArray[np.int16]  # its place in the schema's sources
    entities: NDArray[np.int32]  # [lines, links + 1]. On the last link, all lines have the entity 0
    keys: NDArray[np.int32]  # [lines, near links]: as `entities` has them unless their value's near links are rejected


def with_room(array: NDArray[Any], length: int, blank: int = 0) -> NDArray[Any]:
    """The array if it is that long, or else a longer copy."""
    if length <= len(array):
        return array
    shape = (length + length // 4 + 1024, *array.shape[1:])
    longer = np.full(shape, blank, array.dtype) if blank else np.zeros(shape, array.dtype)
    longer[: len(array)] = array
    return longer


class Table:
    def __init__(self, schema: Schema) -> None:
        self.schema, self.count, self.cutoff = schema, 0, 0
        kinds = [*[np.int64] * 5, *[np.int32] * 2, *[np.bool_] * 3, np.float64, np.int8, np.int16]
        by_link = (np.zeros((0, links), np.int32) for links in (len(schema.links) + 1, len(schema.near_links)))
        self.lines = Lines._make([*(np.zeros(0, kind) for kind in kinds), *by_link])
        self._rejected = np.zeros(0, np.int64)  # the values whose near links are rejected now
        self._facts, self._fact_count = np.zeros(0, LOGGED_FACT), 0
        self.relinkings = 0  # how often a correction has changed the entities of earlier lines
        self.fraud_changes = 0  # rises with each event that may change which entities have known fraud
        self.rewrites = 0  # rises with each event that changes what earlier rows saw
        self.last_imported = NO_LINE  # the last line that came in a file
        self._order, self._ordered = np.zeros(0, np.int64), 0

    @property
    def facts(self) -> NDArray[np.void]:
        """Labels, whose target is a first line, and the facts on entities."""
        return self._facts[: self._fact_count]

    def lines_of(self, seqs: Ints) -> Ints:
        """The first lines of transactions. A KeyError if a seq is no transaction's."""
        lines = self.lines.event[: self.count].searchsorted(seqs)
        if len(seqs) and (lines.max() >= self.count or (self.lines.seq[lines] != seqs).any()):
            raise KeyError("no such transaction")
        return lines

    def link_of(self, term: Term) -> int | None:
        """If the term is nothing but an entity."""
        if term.column is None or term.column.origin != "entity":
            return None
        return [link.name for link in self.schema.links].index(term.column.link)

    def of_source(self, lines: Ints, source: str | None) -> Ints:
        """Those of some lines that are of one source."""
        if len(self.schema.sources) == 1:
            return lines
        return lines.compress(self.lines.source[lines] == self.schema.source_number(source))

    def in_time_order(self) -> Ints:
        """All lines, by time and seq. The array is reordered when late ones are appended."""
        first, count, time = self._ordered, self.count, self.lines.time
        order = self._order = with_room(self._order, count)
        if first == count - 1 and first and time[first] > time[order[first - 1]]:
            order[first] = first
        elif first < count:
            order[first:count] = np.arange(first, count)
            rest = order[_first_from(time, order[:first], int(time[first:count].min())) : count]
            rest[:] = rest[np.lexsort((self.lines.seq[rest], time[rest]))]
        self._ordered = count
        return order[:count]

    def between(self, since: int, before: int) -> Ints:
        """The lines from one time on and before another, by time and seq, but for voided ones."""
        order, time = self.in_time_order(), self.lines.time
        lines = order[_first_from(time, order, since) : _first_from(time, order, before)]
        return lines[~self.lines.voided[lines]] if self.lines.voided[: self.count].any() else lines.copy()

    def append(self, events: Events, imported: Ints, cutoff: int) -> None:
        """The events up to a cutoff. `imported` has the first and last seq of each span that came in a file."""
        rows, facts, amended = events
        first, relinkings, rejected = self.count, self.relinkings, self._rejected
        count = first + (len(rows.seq) if rows else 0) + (len(amended.seq) if amended else 0)
        if count > len(self.lines.event):
            self.lines = Lines._make(with_room(array, count) for array in self.lines)
        if rows:
            ahead = np.arange(first, first + len(rows.seq)) + amended.seq.searchsorted(rows.seq) if amended else None
            self._add_rows(slice(first, count) if ahead is None else ahead, rows, imported)
        self.lines.latest[first:count] = np.arange(first, count)
        if amended:
            places = np.arange(first, first + len(amended.seq)) + (rows.seq.searchsorted(amended.seq) if rows else 0)
            self._add_amendments(places, amended, count)
        if len(imported):
            self._find_imported(first, count)
        self.count, self.cutoff = count, cutoff
        if facts:
            self._add_facts(facts)
        if rejected is not self._rejected or (len(rejected) and relinkings != self.relinkings):
            self._blank_rejected(0)
            self.relinkings, self.fraud_changes, self.rewrites = (
                self.relinkings + 1,
                self.fraud_changes + 1,
                self.rewrites + 1,
            )
        elif len(rejected):
            self._blank_rejected(first)

    def correct(self, values: NDArray[Any], first: int, end: int) -> bool:
        """Carry what the corrections among some lines changed back to the lines before. Whether there was any."""
        changed = False
        corrections = first + np.flatnonzero(self.lines.corrects[first:end])
        for lines in _in_rounds(corrections, self.lines.seq[corrections]):
            earlier = self.lines.previous[lines]
            wrong, right = values[earlier], values[lines]
            goes_on = wrong != right
            while goes_on.any():
                earlier, wrong, right, changed = earlier[goes_on], wrong[goes_on], right[goes_on], True
                values[earlier] = right
                earlier = self.lines.previous[earlier]
                goes_on = (earlier != NO_LINE) & (values[earlier] == wrong)
        return changed

    def labels(self, lines: Ints, known_by: int) -> NDArray[np.int8]:
        """GOOD, BAD or UNKNOWN for each of some first lines."""
        facts = self.facts
        is_asked = np.zeros(self.count + 1, np.bool_)
        is_asked[lines] = True
        chosen = np.flatnonzero((facts["channel"] == LABEL) & is_asked.take(facts["target"], mode="clip"))
        chosen = chosen[facts["time"][chosen] <= known_by]
        targets, times = facts["target"][chosen], facts["time"][chosen]
        latest, values = np.full(len(is_asked), -NEVER), np.full(len(is_asked), -1, np.int8)
        np.maximum.at(latest, targets, times)
        holds = times == latest[targets]
        values[targets[holds]] = facts["value"][chosen[holds]]  # of equals, the last in the log
        return values[lines]

    def save(self, folder: Path) -> None:
        snapshot.write(folder, self.schema, self._arrays(), [self._arrays()])

    @classmethod
    def load(cls, folder: Path, schema: Schema) -> "Table":
        table = cls(schema)
        arrays, sizes = snapshot.read(folder, schema, table._arrays())
        table.lines, table.count = Lines._make(arrays[name] for name in Lines._fields), sizes["event"]
        table._facts, table._fact_count, table.cutoff = arrays["facts"], sizes["facts"], int(arrays["cutoff"][0])
        table._find_imported(0, table.count)
        table._rejected = Marks.after(table.facts).rejected
        return table

    def _blank_rejected(self, first: int) -> None:
        """On the lines from one on. Like a correction, a rejection says what was always so."""
        entities, keys = self.lines.entities[first : self.count], self.lines.keys[first : self.count]
        for place, (near, written) in enumerate(self.schema.near_links.items()):
            wanted = np.where(np.isin(entities[:, written], self._rejected), NO_ENTITY, keys[:, place])
            changed = np.flatnonzero(wanted != entities[:, near])  # a write would copy a snapshot's shared page
            entities[changed, near] = wanted[changed]

    def _find_imported(self, first: int, end: int) -> None:
        if len(found := np.flatnonzero(self.lines.since[first:end] == 0)):
            self.last_imported = first + int(found[-1])

    def _arrays(self) -> snapshot.Arrays:
        lines = {name: array[: self.count] for name, array in self.lines._asdict().items()}
        return lines | {"facts": self.facts, "cutoff": np.array([self.cutoff])}

    def _add_values(self, places: slice | Ints, given: Transactions | Amendments) -> None:
        lines = self.lines
        lines.event[places], lines.until[places] = given.seq, NEVER
        lines.amount[places], lines.result[places] = given.amount, given.result
        lines.entities[places, :-1], lines.keys[places] = (
            given.entities,
            given.entities[:, list(self.schema.near_links)],
        )

    def _add_rows(self, places: slice | Ints, rows: Transactions, imported: Ints) -> None:
        lines, since = self.lines, rows.seq
        if len(imported):
            since = np.where(imported[:, 0].searchsorted(since, "right") > imported[:, 1].searchsorted(since), 0, since)
        self._add_values(places, rows)
        lines.seq[places], lines.time[places], lines.since[places] = rows.seq, rows.time, since
        lines.previous[places], lines.source[places] = NO_LINE, rows.source

    def _add_amendments(self, places: Ints, amended: Amendments, count: int) -> None:
        lines = self.lines
        self._add_values(places, amended)
        firsts = lines.event[:count].searchsorted(amended.target)
        lines.seq[places], lines.time[places], lines.since[places] = amended.target, lines.time[firsts], amended.seq
        lines.corrects[places], lines.source[places] = amended.cause != UPDATE, lines.source[firsts]
        for some in _in_rounds(np.arange(len(places)), firsts):
            replaced = lines.latest[firsts[some]]
            lines.previous[places[some]], lines.until[replaced] = replaced, amended.seq[some]
            lines.latest[firsts[some]] = places[some]
            lines.voided[places[some]] = amended.voided[some]
            differs = lines.voided[replaced] != amended.voided[some]
            earlier = replaced[differs]
            self.fraud_changes, self.rewrites = self.fraud_changes + len(earlier), self.rewrites + len(earlier)
            while len(earlier):
                lines.voided[earlier] = ~lines.voided[earlier]
                earlier = lines.previous[earlier][lines.previous[earlier] != NO_LINE]
        if lines.corrects[places].any():
            self.rewrites += 1
            for values in (lines.amount, lines.result):
                self.correct(values, self.count, count)
            relinked = sum(self.correct(values, self.count, count) for values in (*lines.entities.T, *lines.keys.T))
            self.relinkings, self.fraud_changes = self.relinkings + relinked, self.fraud_changes + relinked

    def _add_facts(self, facts: Facts) -> None:
        kept = facts.channel <= LABEL
        new = np.empty(kept.sum(), LOGGED_FACT)
        new["time"], new["seq"], new["value"] = facts.known_at[kept], facts.seq[kept], facts.value[kept]
        new["channel"], targets = facts.channel[kept], facts.target[kept]
        on_rows = new["channel"] == LABEL
        targets[on_rows] = labelled = self.lines_of(targets[on_rows])
        new["target"] = targets
        self.lines.suspected[labelled[new["value"][on_rows] == BAD]] = True
        self._facts = with_room(self._facts, self._fact_count + len(new))
        self._facts[self._fact_count : self._fact_count + len(new)] = new
        self._fact_count += len(new)
        if (facts.channel == REJECTED).any():
            self._rejected = Marks.after(self.facts).rejected
        self.fraud_changes += int(self.lines.suspected[labelled].any() or not on_rows.all())


class LineRows(Rows):
    """Some lines of a table."""

    table: Table
    lines: Ints

    @abstractmethod
    def with_past(self, by: int, on: int, within: int, source: str | None) -> "LineRows":
        """A source's lines that `chains.gather` finds for these, or more, by time and seq. Then these, as pending."""

    @abstractmethod
    def others(self, lines: Ints, are_pending: bool) -> "LineRows":
        """Any lines of the table, with their own values or with their results pending."""

    def __len__(self) -> int:
        return len(self.lines)


def _first_from(times: Ints, order: Ints, time: int) -> int:
    return bisect_left(order, time, key=times.__getitem__)


def _in_rounds(items: Ints, owners: Ints) -> Iterator[Ints]:
    """Each owner's first item, then each one's second, and so on."""
    while len(items):
        firsts = np.sort(np.unique(owners, return_index=True)[1])
        yield items[firsts]
        items, owners = np.delete(items, firsts), np.delete(owners, firsts)
