"""An entity's transactions, read from the history index. The database has no index from entity to transactions."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_micros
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
        if len(lists) < 2:
            return lists[0] if lists else np.zeros(0, np.int64)
        rows = np.unique(np.concatenate(lists))
        return rows[np.argsort(self.history.times[rows], kind="stable")]

    def between(self, rows: Ints, since: int | None, before: int | None) -> Ints:
        """Those of rows in time order that lie in a span of microseconds."""
        time = self.history.times.__getitem__
        start = 0 if since is None else bisect_left(rows, since, key=time)
        return rows[start : len(rows) if before is None else bisect_left(rows, before, key=time)]

    def amounts(self, rows: Ints) -> NDArray[np.float64]:
        """In the base currency."""
        return self._index.rows[rows, self._layout.AMOUNT] / self._layout.AMOUNT_UNIT

    def completed(self, rows: Ints) -> NDArray[np.bool_]:
        return np.logical_not(self._index.rows[rows, self._layout.ATTEMPT])

    def count(self, entity: int) -> int:
        """A transaction that names the entity twice counts twice."""
        return sum(map(len, self._entries(entity).values()))

    def counts_by_link(self, entity: int) -> dict[str, int]:
        return {link: len(entries) for link, entries in self._entries(entity).items()}

    def is_hub(self, entity: int, time: int) -> bool:
        span = [time - self._layout.HUB_WINDOW + 1, time + 1]
        lists = [entries[:, self._ledger.TIME] for entries in self._entries(entity).values()]
        recent = sum(bisect_left(times, span[1]) - bisect_left(times, span[0]) for times in lists)
        return recent > self._layout.HUB_TRANSACTIONS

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
