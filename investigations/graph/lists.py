"""An entity's transactions, read from the history index. The database has no index from entity to transactions."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.events import Ints
from investigations.rows import Row, load_rows
from scoring.history import current_history

if TYPE_CHECKING:
    from graphml.history.index import History


class EntityLists:
    """Plain array reads, so a page waits for no compiled kernel. Use it inside `current_history()` only.

    A *row* is a transaction's place in the index, which `history.seqs` turns into its seq.
    """

    def __init__(self, history: "History") -> None:
        from graphml.history import layout, ledger  # these import Numba, which most commands never need

        self.history, self.links = history, history.schema.links
        self._layout, self._ledger, self._index = layout, ledger, history.index
        self._sides = self._index.links.shape[1] - layout.SIBLINGS

    def rows(self, entity: int, links: Collection[str] | None = None) -> Ints:
        """In time order, on the links named or on any."""
        lists = [entries[:, self._ledger.ROW] for entries in self._entries(entity, links).values()]
        if len(lists) == 1:
            return lists[0]
        lists = lists or [rows for link, rows in self._blanked(entity).items() if links is None or link in links]
        return self._by_time(np.unique(np.concatenate([np.zeros(0, np.int64), *lists])))

    def entities(self, rows: Ints) -> Ints:
        """A column for each link. The index blanks benign entities, and here they are put back."""
        if not len(hidden := self.history.hidden):
            return self.history.entities[rows]
        distinct, places = np.unique(rows, return_inverse=True)
        cells = self.history.entities[distinct]
        blanked, links, entities = hidden[np.isin(hidden[:, 0], distinct)].T
        cells[np.searchsorted(distinct, blanked), links] = entities
        return cells[places]

    def rows_of(self, seqs: Iterable[int]) -> Ints:
        """In time order. A seq that is no transaction's is refused."""
        wanted = np.unique(np.fromiter(seqs, np.int64))
        try:
            rows = self.history.rows_of(wanted)
        except KeyError:
            raise InputError(f"There is no transaction {np.setdiff1d(wanted, self.history.seqs)[0]}.") from None
        return self._by_time(rows)

    def between(self, rows: Ints, since: int | None, before: int | None) -> Ints:
        """Those of rows in time order that lie in a span of microseconds."""
        time = self.history.times.__getitem__
        start = 0 if since is None else bisect_left(rows, since, key=time)
        return rows[start : len(rows) if before is None else bisect_left(rows, before, key=time)]

    def amounts(self, rows: Ints) -> NDArray[np.float64]:
        """In the base currency."""
        return np.asarray(self._index.rows[rows, self._layout.AMOUNT] / self._layout.AMOUNT_UNIT)

    def completed(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self._index.rows[rows, self._layout.ATTEMPT] == 0)

    def count(self, entity: int) -> int:
        """A transaction that names the entity twice counts twice."""
        return sum(map(len, (self._entries(entity) or self._blanked(entity)).values()))

    def counts(self) -> Ints:
        """`count` for every entity, by id. It is a copy, which outlasts the block."""
        layout, (spans, _) = self._layout, self._index.by_entity
        lengths = spans[layout.ACTIVITY :: layout.KINDS, self._ledger.LENGTH]
        entities = len(lengths) // self._sides
        listed = sum(lengths[side :: self._sides][:entities] for side in range(self._sides))
        counts = np.bincount(self.history.hidden[:, 2], minlength=entities)
        counts[:entities] += listed
        return counts

    def totals(self, entity: int) -> dict[str, tuple[int, float]]:
        """For each link, how many transactions name the entity there, and what the completed ones add up to."""
        layout, found = self._layout, {}
        for link, entries in self._entries(entity).items():
            amount = entries[-1, layout.AMOUNT]
            if entries[-1, layout.ATTEMPT]:
                attempts, amounts = (
                    np.diff(entries[:, column], prepend=0) for column in (layout.ATTEMPT, layout.AMOUNT)
                )
                amount -= attempts @ amounts
            found[link] = len(entries), float(amount / layout.AMOUNT_UNIT)
        return found or {
            link: (len(rows), float(self.amounts(rows) @ self.completed(rows)))
            for link, rows in self._blanked(entity).items()
        }

    def is_hub(self, entity: int) -> bool:
        """As of its newest transaction."""
        lists = [entries[:, self._ledger.TIME] for entries in self._entries(entity).values()]
        if sum(map(len, lists)) <= self._layout.HUB_TRANSACTIONS:
            return False
        since = max(times[-1] for times in lists) - self._layout.HUB_WINDOW + 1
        return sum(len(times) - bisect_left(times, since) for times in lists) > self._layout.HUB_TRANSACTIONS

    def _by_time(self, ascending: Ints) -> Ints:
        return ascending[np.argsort(self.history.times[ascending], kind="stable")]

    def _blanked(self, entity: int) -> dict[str, Ints]:
        """A benign entity's rows, by link."""
        rows, links, _ = self.history.hidden[self.history.hidden[:, 2] == entity].T
        return {self.links[link].name: rows[links == link] for link in np.unique(links)}

    def _entries(self, entity: int, links: Collection[str] | None = None) -> dict[str, Ints]:
        layout, ledger = self._layout, self._ledger
        spans, entries = self._index.by_entity
        found = {}
        for place, link in enumerate(self.links):
            key = (entity * self._sides + int(self._index.links[place, layout.SIDE])) * layout.KINDS + layout.ACTIVITY
            if not 0 <= key < len(spans) or (links is not None and link.name not in links):
                continue
            start, length = spans[key, ledger.START], spans[key, ledger.LENGTH]
            # Links of different types share a side, so the list's first row tells whether it is this link's.
            if length and self._index.rows[entries[start, ledger.ROW], layout.ENTITIES + place] == entity:
                found[link.name] = entries[start : start + length]
        return found


@contextmanager
def entity_lists() -> Iterator[EntityLists]:
    with current_history() as history:
        yield EntityLists(history)


def entity_uses() -> Ints:
    """How many transactions each entity is on, by id. Read it before locking the database: history has its own lock."""
    with entity_lists() as lists:
        return lists.counts()


def seqs_of_entity(
    entity: int,
    *,
    links: Collection[str] | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    newest: int | None = None,
) -> Ints:
    """In time order: all, or the `newest` few, on the links named or on any."""
    with entity_lists() as lists:
        span = (None if time is None else to_micros(time) for time in (since, before))
        rows = lists.between(lists.rows(entity, links), *span)
        return lists.history.seqs[rows if newest is None else rows[max(len(rows) - newest, 0) :]]


def rows_of_entity(
    entity: int,
    *,
    newest: int,
    links: Collection[str] | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> list[Row]:
    """In time order. `newest` bounds the work, since a hub has millions."""
    return load_rows(seqs_of_entity(entity, links=links, since=since, before=before, newest=newest).tolist())
