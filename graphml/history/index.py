"""The `History`: the indexed log, kept up with new events, amendments and benign marks, and saved as a snapshot."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from graphml.clock import FUTURE_TOLERANCE, STRAGGLERS, data_now, wall_now
from graphml.history import amendments, label_state, snapshot
from graphml.history.amendments import Values
from graphml.history.events import (
    BENIGN,
    LABEL,
    LOGGED_FACT,
    NO_ENTITY,
    UNKNOWN,
    Amendments,
    Events,
    Facts,
    Ints,
    Transactions,
)
from graphml.history.indexed_log import IndexedLog
from graphml.history.kinds import KindNames
from graphml.history.layout import AMOUNT, PARTY_LINK, SIZE
from graphml.history.ledger import Lists
from graphml.history.ledger_writer import Ledger
from graphml.history.marks import Marks
from graphml.history.schema import Schema

_versions = itertools.count()


class History(IndexedLog):
    """All that scores and pages read of the past. Events read the same in whatever batches they were appended.

    An entity that is marked benign is blank on all its rows, earlier and later, until the mark is lifted. So are
    its near links, and those of a value whose near links are rejected. An amended row reads as if it had always had its
    new values. A voided one keeps its place, and has no links or label.
    """

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self._marks = np.zeros(0, LOGGED_FACT)  # those among the facts
        self._newest = np.zeros(0, np.int64)  # the times that "now" follows from
        self.hidden = np.zeros((0, 3), np.int64)  # by row: the row, link and entity of each cell that a mark blanks
        self.marked = Marks.after(self._marks)
        self.version = next(_versions)  # new for each view, and whenever `hidden` changes other than at its end

    def now(self, before: int | None = None) -> int:
        """The data's own "now", as it was before a time. With no transaction that tells it, it is 0."""
        times = self._newest if before is None else self.times[(self.times < before) & ~self.voided]
        return _now_of(times)

    def now_of(self, source: str | None, before: int | None = None) -> int:
        """As `now`, by one source's rows. Its labels mature by this: another may run ahead."""
        is_own = self.is_of(source)
        if is_own.all():
            return self.now(before)
        return _now_of(self.times[is_own & ~self.voided & (before is None or self.times < before)])

    def labels(self, rows: Ints, known_by: int, matured_by: int | None = None) -> Ints:
        """Each row's label. `legitimate_after` runs on transaction time, so it may be given an earlier clock."""
        labels = label_state.states(self.index, rows, LABEL, known_by, matured_by)
        return np.where(self._voided[rows], UNKNOWN, labels)

    def parties(self, rows: Ints) -> Ints:
        """Who acts on each row: its entity on its source's `party_link`, or NO_ENTITY."""
        if not self.schema.links:
            return np.full(len(rows), NO_ENTITY)
        return np.asarray(self.entities[rows, self._by_source[self.sources[rows], PARTY_LINK]])

    def states(self, targets: Ints, channel: int, known_by: int) -> Ints:
        """GOOD, BAD or UNKNOWN for each row or entity, on any channel."""
        return label_state.states(self.index, targets, channel, known_by)

    def append(
        self, transactions: Transactions | None = None, facts: Facts | None = None, amended: Amendments | None = None
    ) -> None:
        self.extend([Events(transactions, facts, amended)])

    def extend(self, parts: Iterable[Events]) -> None:
        """Append all the parts, or none if one fails. Only one is held at a time, and they are indexed together."""
        before = self._count, self.fact_count, self._amendment_count, self.cutoff
        try:
            self._log(parts)
        except BaseException:
            self._count, self.fact_count, self._amendment_count, self.cutoff = before
            raise
        first_row, first_fact, first_amendment, _ = before
        if first_amendment == self._amendment_count:
            self._index_from(first_row, first_fact)
            return
        rows, values = amendments.exchange_values(self.amendment_log[first_amendment:], self.values_of)
        is_new = rows >= first_row  # those have posted nothing that would have to be withdrawn
        self._set_values(rows[is_new], values[is_new])
        self._index_from(first_row, first_fact)
        self.rewrite(rows[~is_new], values[~is_new])

    def at(self, cutoff: int) -> "History":
        """The log up to `cutoff`, indexed anew. `overlays.as_of` is far quicker."""
        (count, facts), amended = self.since(cutoff), self.amendments_since(cutoff)
        earlier = History(self.schema)
        earlier._count, earlier.fact_count = count, self.fact_count - len(facts)
        earlier._amendment_count = self._amendment_count - len(amended)
        earlier._seqs, earlier._fact_log = self._seqs[:count], self._fact_log[: earlier.fact_count]
        earlier.kind_names = self.kind_names
        earlier._amendment_log = self._amendment_log[: earlier._amendment_count]
        earlier._rows, earlier._entities = self._rows[:count].copy(), self._entities[:count].copy()
        earlier._results, earlier._voided = self._results[:count].copy(), self._voided[:count].copy()
        rows, links, entities = self.hidden[self.hidden[:, 0] < count].T
        earlier._entities[rows, links] = entities
        earlier._set_values(*amendments.values_before(amended[amended["row"] < count]))
        earlier.cutoff = earlier._last_seq()
        earlier._index_from(0, 0)
        return earlier

    def alias(self) -> "History":
        """The same arrays under a new version."""
        other = copy.copy(self)
        other.version = next(_versions)
        return other

    def marks_at(self, cutoff: int) -> Marks:
        return Marks.after(self._marks[self._marks["seq"] <= cutoff])

    def under(self, marks: Marks) -> tuple[Ints, Ints]:
        """The ascending rows that would read otherwise under other marks, and their entities then."""
        changed = marks.differing_from(self.marked)
        rows = [self.hidden[np.isin(self.hidden[:, 2], changed), 0], *(self.cells_of(each)[0] for each in changed)]
        distinct = np.unique(np.concatenate(rows))
        entities = self.entities_with_benign(distinct)
        return distinct, np.where(marks.blanked(self.schema, entities), NO_ENTITY, entities)

    def values_of(self, rows: Ints) -> Values:
        """What amendments can change of some rows, with the entities that benign marks hide."""
        values = np.empty(len(rows), self._amendment_log.dtype["values"])
        values["amount"], values["size"] = self._rows[rows, AMOUNT], self._rows[rows, SIZE]
        values["result"], values["voided"] = self._results[rows], self._voided[rows]
        values["entities"], values["kind"] = self.entities_with_benign(rows), self.kinds[rows]
        return values

    def entities_with_benign(self, rows: Ints) -> Ints:
        """[rows, links]: the rows' entities, with those that benign marks hide."""
        found = self.entities[rows]
        if len(self.hidden):
            # A row's hidden cells lie together, and are at most one for each link.
            places = np.searchsorted(self.hidden[:, 0], rows)[:, None] + np.arange(len(self._links))
            places = places.clip(max=len(self.hidden) - 1)
            is_own = self.hidden[places, 0] == rows[:, None]
            _, links, entities = self.hidden[places[is_own]].T
            found[is_own.nonzero()[0], links] = entities
        return found

    def rewrite(self, rows: Ints, values: Values) -> None:
        """Give distinct, ascending rows other values, as if the log had always had them."""
        before = self.values_of(rows)
        moved = amendments.moves_reads(before, values)
        self._results[rows] = values["result"]
        if not moved.any():
            return
        rows, before, values = rows[moved], before[moved], values[moved]
        self._withdraw(self._posts_of(rows))
        self._reserve_keys(int(values["entities"].max(initial=NO_ENTITY)) + 1)
        self._set_values(rows, values)
        if self.marked.are_any:
            self._hide_anew(rows, before["entities"])
        for kind, entries in self._posts_of(rows):
            self._post(kind, entries)
        if (before["voided"] != values["voided"]).any():
            self._keep_newest(self.times[~self.voided])

    def save(self, folder: Path) -> None:
        """It then reads from the files, like any other process: that frees its gaps, and they share the memory."""
        snapshot.write(folder, self.schema, History(self.schema)._arrays(), self._pieces())
        self._map(folder)

    @classmethod
    def load(cls, folder: Path, schema: Schema) -> "History":
        history = cls(schema)
        history._map(folder)
        history.cutoff = history._last_seq()
        history.marked = history.marks_at(history.cutoff)
        return history

    def _own_arrays(self) -> snapshot.Arrays:
        return {
            "seqs": self.seqs,
            "rows": self._rows[: self._count],
            "entities": self.entities,
            "results": self.results,
            "voided": self.voided,
            "kind_names": self.kind_names.dump(),
            "fact_log": self.fact_log,
            "amendment_log": self.amendment_log,
            "marks": self._marks,
            "newest": self._newest,
            "hidden": self.hidden,
        }

    def _arrays(self) -> snapshot.Arrays:
        return self._own_arrays() | _named("by_entity", self._by_entity.lists) | _named("facts", self._facts.lists)

    def _pieces(self) -> Iterator[snapshot.Arrays]:
        yield self._own_arrays()
        yield from (_named("by_entity", piece) for piece in self._by_entity.compacted(self._rows))
        yield from (_named("facts", piece) for piece in self._facts.compacted(self._rows[:0]))

    def _map(self, folder: Path) -> None:
        arrays, sizes = snapshot.read(folder, self.schema, self._arrays())
        self._seqs, self._rows, self._entities = arrays["seqs"], arrays["rows"], arrays["entities"]
        self._fact_log, self._count, self.fact_count = arrays["fact_log"], sizes["rows"], sizes["fact_log"]
        self._results, self._voided = arrays["results"], arrays["voided"]
        self.kind_names = KindNames.restore(arrays["kind_names"][: sizes["kind_names"]])
        self._amendment_log, self._amendment_count = arrays["amendment_log"], sizes["amendment_log"]
        self._marks, self._newest, self.hidden = (
            arrays[name][: sizes[name]].copy() for name in ("marks", "newest", "hidden")
        )
        self._by_entity, self._facts = (
            Ledger(
                Lists(*(arrays[f"{name}_{part}"] for part in Lists._fields)),
                keys=sizes[f"{name}_spans"],
                used=sizes[f"{name}_entries"],
            )
            for name in ("by_entity", "facts")
        )

    def _log(self, parts: Iterable[Events]) -> None:
        rows, facts_before = self._count, self.fact_count
        for events in parts:
            self._log_events(events)
            self._check_memory(self._count - rows, self.fact_count - facts_before)

    def _keep_newest(self, times: Ints) -> None:
        """Times from the future are kept beside the newest others, since the wall clock may reach them."""
        is_future = times > wall_now() + FUTURE_TOLERANCE
        self._newest = np.concatenate((_newest_of(times[~is_future]), times[is_future]))

    def _index_from(self, first_row: int, first_fact: int) -> None:
        self._reserve_from(first_row, first_fact)
        self._keep_newest(np.concatenate((self._newest, self.times[first_row:][~self.voided[first_row:]])))
        if self.marked.are_any:
            self._hide(np.arange(first_row, self._count))
        self._post_from(first_row, first_fact)
        facts = self.fact_log[first_fact:]
        if len(marks := facts[facts["channel"] <= BENIGN]):
            self._marks = np.concatenate((self._marks, marks))
            self._follow_marks()

    def _follow_marks(self) -> None:
        marks = self.marks_at(self.cutoff)
        rows, entities = self.under(marks)
        whole = self.entities_with_benign(rows)
        places, links = np.nonzero(entities != self.entities[rows])
        self.relink(rows[places], links, entities[places, links])
        places, links = np.nonzero(entities != whole)
        blanked = np.column_stack((rows[places], links, whole[places, links]))
        self.hidden = np.concatenate((self.hidden[~np.isin(self.hidden[:, 0], rows)], blanked))
        self._sort_hidden()
        self.marked, self.version = marks, next(_versions)

    def _hide(self, rows: Ints) -> None:
        """Blank what marks hide on rows that are yet to be posted."""
        places, links = np.nonzero(self.marked.blanked(self.schema, self._entities[rows]))
        self._note_hidden(rows[places], links)
        self._entities[rows[places], links] = NO_ENTITY

    def _hide_anew(self, rows: Ints, before: Ints) -> None:
        """As `_hide`, for rows that had the entities `before`. Most amendments spare `hidden`, which may be long."""
        entities = self._entities[rows]
        now, then = (self.marked.blanked(self.schema, each) for each in (entities, before))
        differs = ((now != then) | (now & (entities != before))).any(axis=1)
        if differs.any():
            self.hidden, self.version = self.hidden[~np.isin(self.hidden[:, 0], rows[differs])], next(_versions)
            self._hide(rows[differs])
            self._sort_hidden()
        self._entities[rows] = np.where(now, NO_ENTITY, entities)

    def _sort_hidden(self) -> None:
        self.hidden = self.hidden[np.argsort(self.hidden[:, 0], kind="stable")]

    def _note_hidden(self, rows: Ints, links: Ints) -> None:
        if len(rows):
            self.hidden = np.concatenate((self.hidden, np.column_stack((rows, links, self.entities[rows, links]))))


def _now_of(times: Ints) -> int:
    wall = wall_now()
    newest = _newest_of(times[times <= wall + FUTURE_TOLERANCE])
    return data_now(newest[::-1].tolist(), wall) if len(newest) else 0


def _newest_of(times: Ints) -> Ints:
    """Ascending. It reorders the array."""
    if len(times) > STRAGGLERS:
        times.partition(-STRAGGLERS - 1)
    return np.sort(times[-STRAGGLERS - 1 :])


def _named(ledger: str, lists: Lists) -> snapshot.Arrays:
    return {f"{ledger}_{part}": array for part, array in lists._asdict().items()}
