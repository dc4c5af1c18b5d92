"""The event log, indexed as time-sorted lists for each entity."""

import copy
import itertools
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.clock import FUTURE_TOLERANCE, STRAGGLERS, data_now, wall_now
from graphml.errors import InputError
from graphml.history import snapshot, verdicts
from graphml.history.days import day_starts
from graphml.history.events import (
    BENIGN,
    COMPLETION,
    ENTITY_LABEL,
    FIRST_OUTCOME,
    GOOD,
    LABEL,
    LOGGED_FACT,
    NO_ENTITY,
    FactLog,
    Facts,
    Ints,
    Transactions,
)
from graphml.history.jit import uncompiled
from graphml.history.layout import (
    ACTIVITY,
    AMOUNT,
    AMOUNT_UNIT,
    ATTEMPT,
    DAY_START,
    KINDS,
    LABELS,
    NEVER,
    OUTCOMES,
    SIBLINGS,
    SIZE,
    SIZE_UNIT,
    Index,
    link_table,
    party_link,
)
from graphml.history.ledger import LARGEST_COUNT, PACKED, ROW_MASK, TIME, Lists, pack
from graphml.history.listing import listed, rows_in
from graphml.history.posting import PLACE_BITS, Ledger, postings_for, with_room
from graphml.history.schema import Schema
from graphml.memory import require_memory

LARGEST_AMOUNT = 1e12  # models see larger amounts as this one, which keeps totals within 64 bits and a size within 20
POSTED_AT_ONCE = 1 << 18
ENTRY_BYTES = 20  # with its share of totals and spans
MOST_ENTITIES = 2**31

Events = tuple[Transactions | None, Facts | None]

_pack: Any = uncompiled(pack)
_versions = itertools.count()


class History:
    """Appending events one by one, in any order of time, gives the same reads as appending them all at once.

    An entity that is marked benign is blank on all its rows, earlier and later, until the mark is lifted.
    """

    def __init__(self, schema: Schema) -> None:
        if len(schema.outcomes) > LARGEST_COUNT:
            raise InputError(f"The mapping has {len(schema.outcomes)} outcomes, and the limit is {LARGEST_COUNT}.")
        self.schema = schema
        self._links, self._party = link_table(schema), party_link(schema)
        self._count = self.fact_count = self.cutoff = 0
        self._seqs = np.zeros(0, np.int64)
        self._rows = np.zeros((0, SIZE + 1), np.int64)
        self._entities = np.zeros((0, len(schema.links)), np.int32)
        self._fact_log = np.zeros(0, LOGGED_FACT)
        self._marks = np.zeros(0, LOGGED_FACT)  # the benign ones among the facts
        self._newest = np.zeros(0, np.int64)  # the times that "now" follows from
        self._by_entity, self._facts = Ledger.empty(), Ledger.empty()
        self.hidden = np.zeros((0, 3), np.int64)  # the row, link and entity of each cell that a benign mark blanks
        self._benign = np.zeros(0, np.int64)
        self.version = next(_versions)  # new for each view and benign mark, which change reads that were made before

    def __len__(self) -> int:
        return self._count

    @property
    def seqs(self) -> Ints:
        return self._seqs[: self._count]

    @property
    def times(self) -> Ints:
        return self._rows[: self._count, TIME]

    @property
    def entities(self) -> Ints:
        """In 32 bits."""
        return self._entities[: self._count]  # type: ignore[return-value]

    @property
    def fact_log(self) -> FactLog:
        return self._fact_log[: self.fact_count]

    @property
    def index(self) -> Index:
        after = self.schema.legitimate_after
        return Index(
            self._rows,
            self._entities,
            self._by_entity.lists,
            self._facts.lists,
            self._links,
            self._party,
            len(self.schema.outcomes),
            NEVER if after is None else max(after, 1),
        )

    def now(self, before: int | None = None) -> int:
        """The data's own "now", as it was before a time. With no transactions it is 0."""
        wall = wall_now()
        future = wall + FUTURE_TOLERANCE + 1
        end = future if before is None else min(before, future)
        newest = self._newest if (self._newest < end).all() else _newest_of(self.times[self.times < end])
        return data_now(newest[::-1].tolist(), wall) if len(newest) else 0

    def rows_of(self, seqs: Ints) -> Ints:
        """Kernels address a transaction by its row: its place among the transactions of the log."""
        rows = np.searchsorted(self.seqs, seqs)
        if len(rows) and (rows.max() >= self._count or (self._seqs[rows] != seqs).any()):
            raise KeyError("the history holds no transaction with this seq")
        return rows

    def labels(self, rows: Ints, known_by: int, matured_by: int | None = None) -> Ints:
        """Each row's label. `legitimate_after` runs on transaction time, so it may be given an earlier clock."""
        return verdicts.labels(self.index, rows, known_by, known_by if matured_by is None else matured_by)

    def label_events(self, known_by: int) -> tuple[Ints, Ints, Ints]:
        """The time of becoming known, the row and the value of each label that was given on a transaction."""
        log = self.fact_log
        chosen = (log["channel"] == LABEL) & (log["time"] <= known_by)
        return log["time"][chosen], log["target"][chosen], log["value"][chosen]

    def append(self, transactions: Transactions | None = None, facts: Facts | None = None) -> None:
        self.extend([(transactions, facts)])

    def extend(self, parts: Iterable[Events]) -> None:
        """Append all the parts, or none if one fails. Only one is held at a time, and they are indexed together."""
        before = self._count, self.fact_count, self.cutoff
        try:
            self._log(parts)
        except BaseException:
            self._count, self.fact_count, self.cutoff = before
            raise
        self._index_from(*before[:2])

    def since(self, cutoff: int) -> tuple[int, FactLog]:
        """The first row after a cutoff, and the part of the fact log after it."""
        facts = bisect_right(self.fact_log["seq"], cutoff)
        return int(np.searchsorted(self.seqs, cutoff, side="right")), self.fact_log[facts:]

    def at(self, cutoff: int) -> "History":
        """The log up to `cutoff`, indexed anew. `views.as_of` is far quicker."""
        (count, later), earlier = self.since(cutoff), History(self.schema)
        earlier._count, earlier.fact_count = count, self.fact_count - len(later)
        earlier._seqs, earlier._fact_log = self._seqs[:count], self._fact_log[: earlier.fact_count]
        earlier._rows, earlier._entities = self._rows[:count].copy(), self._entities[:count].copy()
        rows, links, entities = self.hidden[self.hidden[:, 0] < count].T
        earlier._entities[rows, links] = entities
        completed = later["target"][later["channel"] == COMPLETION]
        earlier._rows[completed[completed < count], ATTEMPT] = True
        earlier.cutoff = earlier._last_seq()
        earlier._index_from(0, 0)
        return earlier

    def alias(self) -> "History":
        """The same arrays under a new version."""
        other = copy.copy(self)
        other.version = next(_versions)
        return other

    def benign_at(self, cutoff: int) -> Ints:
        latest = dict(self._marks[self._marks["seq"] <= cutoff][["target", "value"]].tolist())
        return np.array([entity for entity, value in latest.items() if value == GOOD], np.int64)

    def cells_of(self, entity: int) -> tuple[Ints, Ints]:
        """The row and link of each use of an entity, in log order. Those of a benign one are in `hidden` instead."""
        index = self.index
        found = [rows_in(listed(index, entity, link)) for link in range(len(self._links))]
        rows = _distinct(np.concatenate([np.zeros(0, np.int64), *found]))
        places, links = np.nonzero(self.entities[rows] == entity)
        return rows[places], links

    def relink(self, rows: Ints, links: Ints, entities: Ints | int) -> None:
        """Put other entities in some cells, as if the log had always had them."""
        if not len(rows):
            return
        changed, own = _distinct(rows), _distinct(links)
        posts = [(ACTIVITY, self._activity(changed))]
        posts += [(_kind_of(channel), verdicts.changes(self.index, changed, channel)) for channel in self._channels[1:]]
        for kind, entries in posts:
            self._post(kind, _withdrawn(entries), own)
        self._entities[rows, links] = entities
        for kind, entries in posts:
            self._post(kind, entries, own)

    def set_attempts(self, rows: Ints, is_attempt: bool) -> None:
        """As if the log had always had those rows so."""
        rows = _distinct(rows[self._rows[rows, ATTEMPT] != is_attempt])
        if len(rows):
            self._post(ACTIVITY, _withdrawn(self._activity(rows)))
            self._rows[rows, ATTEMPT] = is_attempt
            self._post(ACTIVITY, self._activity(rows))

    def post_facts(self, places: Ints, sign: int = 1) -> None:
        """Make lines of the fact log known to reads, or with a sign of -1, unknown again."""
        channels = self._fact_log["channel"][places]
        for channel in np.unique(channels).tolist():
            self._post_channel(channel, places[channels == channel], self._count, sign)

    def save(self, folder: Path) -> None:
        """It then reads from the files, like any other process: that frees its gaps, and they share the memory."""
        snapshot.write(folder, self.schema, History(self.schema)._arrays(), self._pieces())
        self._map(folder)

    @classmethod
    def load(cls, folder: Path, schema: Schema) -> "History":
        history = cls(schema)
        history._map(folder)
        history.cutoff = history._last_seq()
        history._benign = history.benign_at(history.cutoff)
        return history

    def _own_arrays(self) -> snapshot.Arrays:
        logs = {"seqs": self.seqs, "rows": self._rows[: self._count], "entities": self.entities}
        return logs | {"fact_log": self.fact_log, "marks": self._marks, "newest": self._newest, "hidden": self.hidden}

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

    @property
    def _channels(self) -> range:
        return range(ENTITY_LABEL, FIRST_OUTCOME + len(self.schema.outcomes))

    def _last_seq(self) -> int:
        return int(max([0, *self.seqs[-1:], *self.fact_log["seq"][-1:]]))

    def _log(self, parts: Iterable[Events]) -> None:
        rows, facts_before = self._count, self.fact_count
        for transactions, facts in parts:
            if transactions is not None and len(transactions.seq):
                self._follow(self.seqs, transactions.seq)
                self._log_rows(transactions)
            if facts is not None and len(facts.seq):
                self._follow(self.fact_log["seq"], facts.seq)
                self._log_facts(facts)
            self._check_memory(self._count - rows, self.fact_count - facts_before)

    def _check_memory(self, rows: int, facts: int) -> None:
        """For these newest events, which are logged and not yet indexed."""
        if rows + facts >= POSTED_AT_ONCE:
            links = np.count_nonzero(self.entities[-POSTED_AT_ONCE:] != NO_ENTITY) / min(
                self._count or 1, POSTED_AT_ONCE
            )
            require_memory(f"Indexing {self._count:,} transactions", ENTRY_BYTES * ((rows + facts) * links + facts))

    def _follow(self, logged: Ints, seqs: Ints) -> None:
        if (len(logged) and seqs[0] <= logged[-1]) or (seqs[1:] <= seqs[:-1]).any():
            raise ValueError("events must be appended once each, in log order")
        self.cutoff = max(self.cutoff, int(seqs[-1]))

    def _log_rows(self, transactions: Transactions) -> None:
        if transactions.entities.max(initial=0) >= MOST_ENTITIES:
            raise ValueError("an entity's number is too large")
        first, end = self._count, self._count + len(transactions.seq)
        self._seqs, self._rows = with_room(self._seqs, end), with_room(self._rows, end)
        self._entities, self._count = with_room(self._entities, end), end
        self._seqs[first:end], self._entities[first:end] = transactions.seq, transactions.entities
        amount = np.clip(transactions.amount.astype(np.float64), -LARGEST_AMOUNT, LARGEST_AMOUNT)
        rows = self._rows[first:end]
        rows[:, TIME] = transactions.time
        rows[:, DAY_START] = day_starts(transactions.time, self.schema.timezone)
        rows[:, ATTEMPT] = ~transactions.completed
        rows[:, AMOUNT] = np.rint(amount * AMOUNT_UNIT)
        rows[:, SIZE] = np.rint(np.sign(amount) * np.log1p(np.abs(amount)) * SIZE_UNIT)

    def _log_facts(self, facts: Facts) -> None:
        if facts.channel.min() < COMPLETION or facts.channel.max() >= self._channels.stop:
            raise ValueError("a fact names an outcome that the schema lacks")
        first, end = self.fact_count, self.fact_count + len(facts.seq)
        self._fact_log, self.fact_count = with_room(self._fact_log, end), end
        log, on_rows = self._fact_log[first:end], (facts.channel >= LABEL) | (facts.channel == COMPLETION)
        log["seq"], log["channel"], log["value"] = facts.seq, facts.channel, facts.value
        log["time"], log["target"] = facts.known_at, facts.target
        log["target"][on_rows] = rows = self.rows_of(facts.target[on_rows])
        # However it is dated, a fact is never known to its own transaction, or to one at the same time.
        log["time"][on_rows] = np.maximum(facts.known_at[on_rows], self.times[rows] + 1)
        completions = log["channel"] == COMPLETION
        log["time"][completions] = self.times[log["target"][completions]]  # from when on reads are changed

    def _index_from(self, first_row: int, first_fact: int) -> None:
        added, facts = self.entities[first_row:], self.fact_log[first_fact:]
        entities = int(added.max(initial=NO_ENTITY)) + 1
        targets = max(self._count, entities, int(facts["target"].max(initial=0)) + 1 if len(facts) else 0)
        matures = self.schema.legitimate_after is not None
        self._by_entity.reserve_keys(entities * (self._links.shape[1] - SIBLINGS) * KINDS)
        self._by_entity.reserve_entries((len(added) * (1 + matures) + len(facts)) * len(self._links))
        self._facts.reserve_keys(targets * len(self._channels))
        self._facts.reserve_entries(len(facts))
        self._newest = _newest_of(np.concatenate((self._newest, self.times[first_row:])))
        if len(self._benign):
            places, links = np.nonzero(np.isin(added, self._benign))
            self._note_hidden(first_row + places, links)
            added[places, links] = NO_ENTITY
        self._post(ACTIVITY, self._activity(np.arange(first_row, self._count)))
        for channel in self._channels if len(facts) else [LABEL] * matures:
            self._post_channel(channel, first_fact + np.flatnonzero(facts["channel"] == channel), first_row)
        if len(facts):
            self.set_attempts(facts["target"][facts["channel"] == COMPLETION], False)
        if len(marks := facts[facts["channel"] == BENIGN]):
            self._marks = np.concatenate((self._marks, marks))
            self._follow_marks()

    def _follow_marks(self) -> None:
        self._benign, self.version = self.benign_at(self.cutoff), next(_versions)
        kept = np.isin(self.hidden[:, 2], self._benign)
        self.relink(*self.hidden[~kept].T)
        self.hidden = self.hidden[kept]
        for entity in np.setdiff1d(self._benign, self.hidden[:, 2]).tolist():
            cells = self.cells_of(entity)
            self._note_hidden(*cells)
            self.relink(*cells, NO_ENTITY)

    def _note_hidden(self, rows: Ints, links: Ints) -> None:
        if len(rows):
            self.hidden = np.concatenate((self.hidden, np.column_stack((rows, links, self.entities[rows, links]))))

    def _activity(self, rows: Ints) -> Ints:
        entries = np.empty((len(rows), PACKED + 1), np.int64)
        for part in _parts(len(rows)):
            table = self._rows[rows[part]]
            entries[part, TIME] = table[:, TIME]
            entries[part, PACKED] = _pack(rows[part], 1, table[:, ATTEMPT], table[:, SIZE])
        return entries

    def _post_channel(self, channel: int, places: Ints, first_new: int, sign: int = 1) -> None:
        """Post the facts at these places in the log. The rows from `first_new` on have posted nothing yet."""
        rows = _distinct(self._fact_log["target"][places] if channel != ENTITY_LABEL else places[:0])
        posted_before = rows[: rows.searchsorted(first_new)]
        if channel == LABEL and self.schema.legitimate_after is not None:
            rows = np.concatenate((posted_before, np.arange(first_new, self._count)))
        # A fact may land before others on its row, so take back all that the row had posted, and post it anew.
        if len(posted_before):
            self._post(_kind_of(channel), _withdrawn(verdicts.changes(self.index, posted_before, channel)))
        for part in _parts(len(places)):
            self._list_facts(places[part], sign)
        if len(rows):
            self._post(_kind_of(channel), verdicts.changes(self.index, rows, channel))

    def _list_facts(self, places: Ints, sign: int) -> None:
        places = places[np.argsort(self._fact_log["time"][places], kind="stable")]
        target, channel, value = (self._fact_log[name][places].astype(np.int64) for name in LOGGED_FACT.names[2:])  # type: ignore[index]
        keys = target * len(self._channels) + channel - ENTITY_LABEL
        entries = np.column_stack((self._fact_log["time"][places], _pack(places, sign, sign * value, 0)))
        self._facts.add(keys << PLACE_BITS | np.arange(len(keys)), entries, self._rows[:0])

    def _post(self, kind: int, entries: Ints, links: Ints | None = None) -> None:
        """Add entries, which are in the order of their rows, to the lists of those rows' entities."""
        links, parts = np.arange(len(self._links)) if links is None else links, _parts(len(entries))
        if len(parts) > 1:
            self._by_entity.make_room((postings_for(self.index, kind, entries[at], links) for at in parts), self._rows)
        order = np.argsort(entries[:, TIME], kind="stable")
        for part in parts:
            some = entries.take(order[part], axis=0)
            self._by_entity.add(postings_for(self.index, kind, some, links), some, self._rows)


def _newest_of(times: Ints) -> Ints:
    """Ascending. It reorders the array."""
    if len(times) > STRAGGLERS:
        times.partition(-STRAGGLERS - 1)
    return np.sort(times[-STRAGGLERS - 1 :])


def _kind_of(channel: int) -> int:
    return LABELS if channel == LABEL else OUTCOMES


def _withdrawn(entries: Ints) -> Ints:
    """The entries that cancel these."""
    opposite = entries.copy()
    opposite[:, PACKED] = 2 * (entries[:, PACKED] & ROW_MASK) - entries[:, PACKED]
    return opposite


def _distinct(values: NDArray[np.integer]) -> Ints:
    """As `np.unique`, whose hash table takes ten times as long for millions of values."""
    ordered = np.sort(values)
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]), dtype=np.int64)


def _parts(count: int) -> list[slice]:
    return [slice(first, first + POSTED_AT_ONCE) for first in range(0, count, POSTED_AT_ONCE)]


def _named(ledger: str, lists: Lists) -> snapshot.Arrays:
    return {f"{ledger}_{part}": array for part, array in lists._asdict().items()}
