"""The log with its ledgers: posting rows and facts to each entity's lists, and withdrawing them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.errors import InputError
from graphml.history import label_state
from graphml.history.events import ENTITY_LABEL, LABEL, NO_ENTITY, Ints
from graphml.history.layout import (
    ACTIVITY,
    KINDS,
    LABELS,
    MARKS,
    OUTCOMES,
    SIBLINGS,
    SIZE,
    Index,
    link_table,
    source_table,
)
from graphml.history.ledger import LARGEST_COUNT, PACKED, ROW_MASK, TIME, pack
from graphml.history.ledger_writer import PLACE_BITS, Ledger, postings_for
from graphml.history.log import Log
from graphml.history.queries import rows_on
from graphml.history.schema import Schema
from graphml.memory import require_memory

POSTED_AT_ONCE = 1 << 18
ENTRY_BYTES = 20  # with its share of totals and spans

_pack: Any = pack  # it packs arrays as well as numbers


class IndexedLog(Log):
    """The log and the lists that reads go by. `History` decides what is posted, and when."""

    def __init__(self, schema: Schema) -> None:
        if len(schema.outcomes) > LARGEST_COUNT:
            raise InputError(f"The mapping has {len(schema.outcomes)} outcomes, and the limit is {LARGEST_COUNT}.")
        super().__init__(schema)
        self._links, self._by_source = link_table(schema), source_table(schema)
        self._matures = any(source.legitimate_after is not None for source in schema.sources)
        self._by_entity, self._facts = Ledger.empty(), Ledger.empty()

    @property
    def index(self) -> Index:
        return Index(
            self._rows,
            self._entities,
            self._by_entity.lists,
            self._facts.lists,
            self._links,
            self._by_source,
            len(self.schema.outcomes),
        )

    def cells_of(self, entity: int) -> tuple[Ints, Ints]:
        """The row and link of each use of an entity, in log order. Those of a benign one are in `hidden` instead."""
        found = [rows_on(self.index, entity, link) for link in range(len(self._links))]
        rows = _distinct(np.concatenate([np.zeros(0, np.int64), *found]))
        places, links = np.nonzero(self.entities[rows] == entity)
        return rows[places], links

    def relink(self, rows: Ints, links: Ints, entities: Ints | int) -> None:
        """Put other entities in some cells, as if the log had always had them."""
        if not len(rows):
            return
        changed, own = _distinct(rows), _distinct(links)
        posts = self._posts_of(changed)
        self._withdraw(posts, own)
        self._entities[rows, links] = entities
        for kind, entries in posts:
            self._post(kind, entries, own)

    def post_facts(self, places: Ints, sign: int = 1) -> None:
        """Make lines of the fact log known to reads, or with a sign of -1, unknown again."""
        channels = self._fact_log["channel"][places]
        for channel in np.unique(channels).tolist():
            self._post_channel(channel, places[channels == channel], self._count, sign)

    def _check_memory(self, rows: int, facts: int) -> None:
        """For these newest events, which are logged and not yet indexed."""
        if rows + facts >= POSTED_AT_ONCE:
            newest = self.entities[-POSTED_AT_ONCE:]
            links = np.count_nonzero(newest != NO_ENTITY) / max(len(newest), 1)  # on an average row
            require_memory(f"Indexing {self._count:,} transactions", ENTRY_BYTES * ((rows + facts) * links + facts))

    def _reserve_keys(self, entities: int, targets: int = 0) -> None:
        self._by_entity.reserve_keys(entities * (self._links.shape[1] - SIBLINGS) * KINDS)
        self._facts.reserve_keys(max(entities, targets) * len(self._channels))

    def _reserve_from(self, first_row: int, first_fact: int) -> None:
        added, facts = self.entities[first_row:], self.fact_log[first_fact:]
        targets = max(self._count, int(facts["target"].max(initial=0)) + 1 if len(facts) else 0)
        self._reserve_keys(int(added.max(initial=NO_ENTITY)) + 1, targets)
        self._by_entity.reserve_entries((len(added) * (1 + self._matures) + len(facts)) * len(self._links))
        self._facts.reserve_entries(len(facts))

    def _post_from(self, first_row: int, first_fact: int) -> None:
        facts = self.fact_log[first_fact:]
        self._post(ACTIVITY, self._activity(np.arange(first_row, self._count)))
        for channel in self._channels if len(facts) else [LABEL] * self._matures:
            self._post_channel(channel, first_fact + np.flatnonzero(facts["channel"] == channel), first_row)

    def _posts_of(self, rows: Ints) -> list[tuple[int, Ints]]:
        """All the entries that distinct, ascending rows have in their entities' lists, each with its kind of list."""
        of_facts = [
            (_kind_of(channel), label_state.changes(self.index, rows, channel)) for channel in self._channels[1:]
        ]
        return [(ACTIVITY, self._activity(rows)), *of_facts]

    def _withdraw(self, posts: list[tuple[int, Ints]], links: Ints | None = None) -> None:
        for kind, entries in posts:
            self._post(kind, _withdrawn(entries), links)

    def _activity(self, rows: Ints) -> Ints:
        entries = np.empty((len(rows), PACKED + 1), np.int64)
        for part in _parts(len(rows)):
            table = self._rows[rows[part]]
            entries[part, TIME] = table[:, TIME]
            entries[part, PACKED] = _pack(rows[part], 1, table[:, MARKS] & 1, table[:, SIZE])
        return entries

    def _post_channel(self, channel: int, places: Ints, first_new: int, sign: int = 1) -> None:
        """Post the facts at these places in the log. The rows from `first_new` on have posted nothing yet."""
        rows = _distinct(self._fact_log["target"][places] if channel != ENTITY_LABEL else places[:0])
        posted_before = rows[: rows.searchsorted(first_new)]
        if channel == LABEL and self._matures:
            rows = np.concatenate((posted_before, np.arange(first_new, self._count)))
        # A fact may land before others on its row, so take back all that the row had posted, and post it anew.
        if len(posted_before):
            self._post(_kind_of(channel), _withdrawn(label_state.changes(self.index, posted_before, channel)))
        for part in _parts(len(places)):
            self._list_facts(places[part], sign)
        if len(rows):
            self._post(_kind_of(channel), label_state.changes(self.index, rows, channel))

    def _list_facts(self, places: Ints, sign: int) -> None:
        places = places[np.argsort(self._fact_log["time"][places], kind="stable")]
        facts = self._fact_log[places]
        target, channel, value = (facts[name].astype(np.int64) for name in ("target", "channel", "value"))
        keys = target * len(self._channels) + channel - ENTITY_LABEL
        entries = np.column_stack((facts["time"], _pack(places, sign, sign * value, 0)))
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
