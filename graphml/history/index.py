"""The event log, indexed as time-sorted lists for each entity."""

import copy
import itertools
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.clock import STRAGGLERS, data_now
from graphml.history import snapshot, verdicts
from graphml.history.days import day_starts
from graphml.history.events import (
    BENIGN,
    ENTITY_LABEL,
    FIRST_OUTCOME,
    GOOD,
    LABEL,
    NO_ENTITY,
    Facts,
    Ints,
    Transactions,
)
from graphml.history.layout import (
    ACTIVITY,
    AMOUNT,
    AMOUNT_UNIT,
    ATTEMPT,
    DAY_START,
    ENTITIES,
    KINDS,
    LABELS,
    NEVER,
    NO_LINK,
    OUTCOMES,
    PARTNER,
    PARTNER_ENTITY,
    SIBLINGS,
    SIDE,
    SIZE,
    SIZE_SQUARED,
    SIZE_UNIT,
    Index,
    link_table,
    party_link,
)
from graphml.history.ledger import ROW, TIME, TOTALS, Ledger, Lists, with_room
from graphml.history.schema import Schema

LARGEST_AMOUNT = 1e12  # models see larger amounts as this one, which keeps totals within 64 bits
FEW_ENTRIES = 4096  # up to here, posting on all links at once saves more time than it takes memory

# Columns of the fact log. The target is a row, or an entity.
FACT_TIME, FACT_SEQ, FACT_CHANNEL, FACT_TARGET, FACT_VALUE = range(5)

_versions = itertools.count()


class History:
    """Appending events one by one, in any order of time, gives the same reads as appending them all at once.

    An entity that is marked benign is blank on all its rows, earlier and later, until the mark is lifted.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._links = link_table(schema)
        self._count = self._fact_count = 0
        self._seqs = np.zeros(0, np.int64)
        self._rows = np.zeros((0, ENTITIES + len(schema.links)), np.int64)
        self._fact_log = np.zeros((0, FACT_VALUE + 1), np.int64)
        self._by_entity = Ledger.empty(totals=5)
        self._facts = Ledger.empty(totals=1)
        self.cutoff = 0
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
        return self._rows[: self._count, ENTITIES:]

    @property
    def index(self) -> Index:
        after = self.schema.legitimate_after
        return Index(
            self._rows,
            self._by_entity.lists,
            self._facts.lists,
            self._links,
            party_link(self.schema),
            len(self.schema.outcomes),
            NEVER if after is None else max(after, 1),
        )

    def now(self, before: int | None = None) -> int:
        """The data's own "now", as it was before a time. With no transactions it is 0."""
        times = self.times if before is None else self.times[self.times < before]
        return data_now(np.sort(times)[: -STRAGGLERS - 2 : -1].tolist()) if len(times) else 0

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
        log = self._logged_facts
        chosen = (log[:, FACT_CHANNEL] == LABEL) & (log[:, FACT_TIME] <= known_by)
        return log[chosen, FACT_TIME], log[chosen, FACT_TARGET], log[chosen, FACT_VALUE]

    def append(self, transactions: Transactions | None = None, facts: Facts | None = None) -> None:
        for events, latest in ((transactions, self.seqs[-1:]), (facts, self._logged_facts[-1:, FACT_SEQ])):
            if events is not None and (np.diff(np.concatenate((latest, events.seq))) <= 0).any():
                raise ValueError("events must be appended once each, in log order")
        if transactions is not None and len(transactions.seq):
            self._add_rows(transactions.seq, self._as_rows(transactions))
        if facts is not None and len(facts.seq):
            self._add_facts(self._as_fact_log(facts))

    def since(self, cutoff: int) -> tuple[int, Ints]:
        """The first row after a cutoff, and the part of the fact log after it."""
        facts = bisect_right(self._logged_facts[:, FACT_SEQ], cutoff)
        return int(np.searchsorted(self.seqs, cutoff, side="right")), self._logged_facts[facts:]

    def at(self, cutoff: int) -> "History":
        """The log up to `cutoff`, indexed anew. `views.as_of` is far quicker."""
        count, later = self.since(cutoff)
        rows, earlier = self._rows[:count].copy(), History(self.schema)
        hidden_rows, links, entities = self.hidden[self.hidden[:, 0] < count].T
        rows[hidden_rows, ENTITIES + links] = entities
        if count:
            earlier._add_rows(self._seqs[:count], rows)
        if facts := self._fact_count - len(later):
            earlier._add_facts(self._fact_log[:facts])
        return earlier

    def alias(self) -> "History":
        """The same arrays under a new version."""
        other = copy.copy(self)
        other.version = next(_versions)
        return other

    def benign_at(self, cutoff: int) -> Ints:
        log = self._logged_facts
        marks = log[(log[:, FACT_CHANNEL] == BENIGN) & (log[:, FACT_SEQ] <= cutoff)]
        latest = dict(marks[:, [FACT_TARGET, FACT_VALUE]].tolist())
        return np.array([entity for entity, value in latest.items() if value == GOOD], np.int64)

    def cells_of(self, entity: int) -> tuple[Ints, Ints]:
        """The row and link of each use of an entity, in log order. Those of a benign one are in `hidden` instead."""
        (spans, entries), sides = self._by_entity.lists, self._links.shape[1] - SIBLINGS
        lists = spans[entity * sides * KINDS + ACTIVITY : (entity + 1) * sides * KINDS : KINDS]
        found = [entries[start : start + length, ROW] for start, length, _ in lists]
        rows = np.unique(np.concatenate([np.zeros(0, np.int64), *found]))
        places, links = np.nonzero(self.entities[rows] == entity)
        return rows[places], links

    def relink(self, rows: Ints, links: Ints, entities: Ints | int) -> None:
        """Put other entities in some cells, as if the log had always had them."""
        if not len(rows):
            return
        changed, cells = np.unique(rows), (rows, ENTITIES + links)
        own = np.unique(links).tolist()
        activity = self._rows[changed, :ENTITIES]
        activity[:, ROW] = changed
        # An entry of activity names the row's other party, too.
        posts = [(ACTIVITY, activity, [link for link, to in enumerate(self._links[:, PARTNER]) if {link, to} & {*own}])]
        for channel in self._channels[1:]:
            posts.append(
                (LABELS if channel == LABEL else OUTCOMES, verdicts.changes(self.index, changed, channel), own)
            )
        for sign in (-1, 1):
            keys, entries = map(np.concatenate, zip(*(self._postings(*post) for post in posts), strict=True))
            entries[:, TOTALS:] *= sign
            self._by_entity.add(keys, entries)
            self._rows[cells] = entities

    def save(self, folder: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {
            "seqs": self.seqs,
            "rows": self._rows[: self._count],
            "fact_log": self._logged_facts,
            "hidden": self.hidden,
        }
        for name, ledger in (("by_entity", self._by_entity), ("facts", self._facts)):
            arrays[f"{name}_spans"], arrays[f"{name}_entries"] = ledger.compacted().lists
        snapshot.write(folder, self.schema, arrays)

    @classmethod
    def load(cls, folder: Path, schema: Schema) -> "History":
        arrays, sizes = snapshot.read(folder, schema)
        history = cls(schema)
        history._seqs, history._rows, history._fact_log = arrays["seqs"], arrays["rows"], arrays["fact_log"]
        history._count, history._fact_count = sizes["rows"], sizes["fact_log"]
        history._by_entity, history._facts = (
            Ledger(Lists(arrays[f"{name}_spans"], arrays[f"{name}_entries"]), sizes[f"{name}_entries"])
            for name in ("by_entity", "facts")
        )
        history.cutoff = int(max([0, *history.seqs[-1:], *history._logged_facts[-1:, FACT_SEQ]]))
        history.hidden, history._benign = arrays["hidden"][: sizes["hidden"]], history.benign_at(history.cutoff)
        return history

    @property
    def _logged_facts(self) -> Ints:
        return self._fact_log[: self._fact_count]

    @property
    def _channels(self) -> range:
        return range(ENTITY_LABEL, FIRST_OUTCOME + len(self.schema.outcomes))

    def _as_rows(self, transactions: Transactions) -> Ints:
        amount = np.clip(transactions.amount.astype(np.float64), -LARGEST_AMOUNT, LARGEST_AMOUNT)
        rows = np.empty((len(amount), self._rows.shape[1]), np.int64)
        rows[:, TIME] = transactions.time
        rows[:, DAY_START] = day_starts(transactions.time, self.schema.timezone)
        rows[:, ATTEMPT] = ~transactions.completed
        rows[:, AMOUNT] = np.rint(amount * AMOUNT_UNIT)
        rows[:, SIZE] = np.rint(np.sign(amount) * np.log1p(np.abs(amount)) * SIZE_UNIT)
        rows[:, SIZE_SQUARED] = rows[:, SIZE] ** 2
        rows[:, ENTITIES:] = transactions.entities
        return rows

    def _as_fact_log(self, facts: Facts) -> Ints:
        if facts.channel.min() < BENIGN or facts.channel.max() >= self._channels.stop:
            raise ValueError("a fact names an outcome that the schema lacks")
        log = np.column_stack((facts.known_at, facts.seq, facts.channel, facts.target, facts.value)).astype(np.int64)
        on_rows = facts.channel >= LABEL
        rows = self.rows_of(facts.target[on_rows])
        log[on_rows, FACT_TARGET] = rows
        # However it is dated, a fact is never known to its own transaction, or to one at the same time.
        log[on_rows, FACT_TIME] = np.maximum(facts.known_at[on_rows], self.times[rows] + 1)
        return log

    def _add_rows(self, seqs: Ints, rows: Ints) -> None:
        first, end = self._count, self._count + len(seqs)
        self._seqs, self._rows = with_room(self._seqs, end), with_room(self._rows, end)
        self._seqs[first:end], self._rows[first:end] = seqs, rows
        self._count = end
        self.cutoff = max(self.cutoff, int(seqs[-1]))

        entities = int(rows[:, ENTITIES:].max(initial=NO_ENTITY)) + 1
        self._by_entity.reserve(entities * (self._links.shape[1] - SIBLINGS) * KINDS)
        self._facts.reserve(max(end, entities) * len(self._channels))
        if len(self._benign):
            places, links = np.nonzero(np.isin(rows[:, ENTITIES:], self._benign))
            self._note_hidden(first + places, links)
            self.entities[first + places, links] = NO_ENTITY
        entries = rows[:, :ENTITIES].copy()
        entries[:, ROW] = added = np.arange(first, end)
        self._post(ACTIVITY, entries)
        if self.schema.legitimate_after is not None:
            self._post(LABELS, verdicts.changes(self.index, added, LABEL))

    def _add_facts(self, log: Ints) -> None:
        first, end = self._fact_count, self._fact_count + len(log)
        self._fact_log = with_room(self._fact_log, end)
        self._fact_log[first:end] = log
        self._fact_count = end
        self.cutoff = max(self.cutoff, int(log[-1, FACT_SEQ]))

        self._facts.reserve((int(log[:, FACT_TARGET].max()) + 1) * len(self._channels))
        marks = log[:, FACT_CHANNEL] == BENIGN
        self.post_facts(log[~marks] if marks.any() else log)
        if marks.any():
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

    def post_facts(self, log: Ints, sign: int = 1) -> None:
        """Make lines of the fact log known to reads, or with a sign of -1, unknown again."""
        for channel in np.unique(log[:, FACT_CHANNEL]).tolist():
            facts = log[log[:, FACT_CHANNEL] == channel]
            targets = facts[:, FACT_TARGET]
            rows = np.unique(targets) if channel != ENTITY_LABEL else np.zeros(0, np.int64)
            # A fact may land before others on its row, so take back all that the row had posted, and post it anew.
            withdrawn = verdicts.changes(self.index, rows, channel)
            withdrawn[:, TOTALS:] *= -1
            keys = targets * len(self._channels) + channel - ENTITY_LABEL
            self._facts.add(keys, facts[:, [FACT_TIME, FACT_SEQ, FACT_VALUE]] * (1, 1, sign))
            posted = np.concatenate((withdrawn, verdicts.changes(self.index, rows, channel)))
            self._post(LABELS if channel == LABEL else OUTCOMES, posted)

    def _post(self, kind: int, entries: Ints) -> None:
        """Add each entry to the list of every entity on its row."""
        links = range(len(self._links))
        for some in [links] if len(entries) <= FEW_ENTRIES else [[link] for link in links]:
            self._by_entity.add(*self._postings(kind, entries, some))

    def _postings(self, kind: int, entries: Ints, chosen: Sequence[int]) -> tuple[Ints, Ints]:
        """The key of each list that the entries go to on these links, and the entry for it."""
        links, rows = np.array(chosen, np.int64), entries[:, ROW]
        entities = self._rows[rows[:, None], ENTITIES + links]
        places, columns = filled = (entities != NO_ENTITY).nonzero()
        posted = np.zeros((len(places), entries.shape[1] + 1), np.int64)
        table = self._links[links[columns]] if len(links) > 1 else self._links[links]
        posted[:, :-1] = entries.take(places, axis=0)
        if kind == ACTIVITY:
            partners = self._rows[rows[places], ENTITIES + table[:, PARTNER]]
            posted[:, PARTNER_ENTITY] = np.where(table[:, PARTNER] == NO_LINK, NO_ENTITY, partners)
        return (entities[filled] * (table.shape[1] - SIBLINGS) + table[:, SIDE]) * KINDS + kind, posted
