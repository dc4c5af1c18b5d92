"""An entity's transactions, read from the history index. The database has no index from entity to transactions."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.events import COMPLETED, PENDING, Ints
from investigations.graph.benign_cells import benign_cells_in
from scoring.features.history import current_history

if TYPE_CHECKING:
    from graphml.history.index import History


@dataclass(frozen=True)
class EntityRows:
    """An entity's rows in time order. A hub has millions, so its lists are merged only as far as they are read."""

    source: "EntityLists"
    entity: int
    by_link: dict[int, Ints]

    def __len__(self) -> int:
        """A row that names the entity on several links counts once."""
        count, counted = 0, list[int]()
        for link, rows in sorted(self.by_link.items(), key=lambda each: -len(each[1])):
            repeated = (self.source.entities(rows, counted) == self.entity).any(axis=1).sum() if counted else 0
            count += len(rows) - int(repeated)
            counted.append(link)
        return count

    def all(self) -> Ints:
        return self._merged(self.by_link.values())

    def oldest(self, count: int) -> Ints:
        return self._merged(rows[:count] for rows in self.by_link.values())[:count]

    def newest(self, count: int) -> Ints:
        return _last(self._merged(_last(rows, count) for rows in self.by_link.values()), count)

    def between(self, since: int | None, before: int | None) -> "EntityRows":
        narrowed = {link: self.source.between(rows, since, before) for link, rows in self.by_link.items()}
        return replace(self, by_link=narrowed)

    def split_after(self, row: int) -> tuple["EntityRows", "EntityRows"]:
        """Those up to a row, which need not be one of them, and the rest."""
        times, earlier, later = self.source.history.times, {}, {}
        for link, rows in self.by_link.items():
            place = bisect_right(rows, (times[row], row), key=lambda each: (times[each], each))
            earlier[link], later[link] = rows[:place], rows[place:]
        return replace(self, by_link=earlier), replace(self, by_link=later)

    def _merged(self, lists: Iterable[Ints]) -> Ints:
        if len(parts := list(lists)) == 1:
            return parts[0]
        rows = np.sort(np.concatenate([np.zeros(0, np.int64), *parts]), kind="stable")
        return self.source.by_time(rows[np.diff(rows, prepend=-1) > 0])


def _last(rows: Ints, count: int) -> Ints:
    return rows[max(len(rows) - count, 0) :]


class EntityLists:
    """Plain array reads, so a page waits for no compiled kernel. Use it inside `current_history()` only.

    A *row* is a transaction's place in the index, which `history.seqs` turns into its seq.
    """

    def __init__(self, history: "History") -> None:
        from graphml.history import layout, ledger, queries

        self.history, self.links = history, history.schema.links
        self._layout, self._ledger, self._queries = layout, ledger, queries
        self._index, self._blanked = history.index, benign_cells_in(history)

    def rows(self, entity: int, links: Collection[str] | None = None) -> EntityRows:
        """On the links named, or on any."""
        lists = {link: self._queries.rows_in(entries) for link, entries in self._entries(entity).items()}
        lists = lists or self._blanked.rows.get(entity, {})
        wanted = {link: rows for link, rows in lists.items() if links is None or self.links[link].name in links}
        return EntityRows(self, entity, wanted)

    def entities(self, rows: Ints, links: Sequence[int] | None = None) -> Ints:
        """A column for each link, or for those at the places given. Benign entities are put back."""
        places = np.arange(len(self.links)) if links is None else np.array(links, np.int64)
        return self._blanked.put_back(rows, places, self.history.entities[rows[:, None], places])

    def rows_of(self, seqs: Iterable[int]) -> Ints:
        """In time order. A seq that is no transaction's is refused."""
        wanted = np.unique(np.fromiter(seqs, np.int64))
        try:
            rows = self.history.rows_of(wanted)
        except KeyError:
            raise InputError(f"There is no transaction {np.setdiff1d(wanted, self.history.seqs)[0]}.") from None
        return self.by_time(rows)

    def between(self, rows: Ints, since: int | None, before: int | None) -> Ints:
        """Those of rows in time order that lie in a span of microseconds."""
        time = self.history.times.__getitem__
        start = 0 if since is None else bisect_left(rows, since, key=time)
        return rows[start : len(rows) if before is None else bisect_left(rows, before, key=time)]

    def amounts(self, rows: Ints) -> NDArray[np.float64]:
        """In the base currency."""
        return np.asarray(self._index.rows[rows, self._layout.AMOUNT] / self._layout.AMOUNT_UNIT)

    def completed(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.history.results[rows] == COMPLETED)

    def pending(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.history.results[rows] == PENDING)

    def standing(self, rows: Ints) -> Ints:
        """Those that weren't taken back. An entity's lists have no others."""
        return rows[np.flatnonzero(~self.history.voided[rows])]

    def count(self, entity: int) -> int:
        """A transaction that names the entity twice counts twice."""
        return sum(map(len, self.rows(entity).by_link.values()))

    def totals(self, entity: int) -> dict[str, tuple[int, float]]:
        """For each link, how many transactions name the entity there, and what the completed ones add up to."""
        layout, queries, found = self._layout, self._queries, {}
        for link, entries in self._entries(entity).items():
            # The index's running totals count a pending payment as one that goes through.
            rows, amount = queries.rows_in(entries), queries.completed_amount(self._index, entity, link)
            amount -= self._index.rows[rows[self.pending(rows)], layout.AMOUNT].sum()
            found[self.links[link].name] = len(entries), float(amount / layout.AMOUNT_UNIT)
        return found or {
            self.links[link].name: (len(rows), float(self.amounts(rows) @ self.completed(rows)))
            for link, rows in self._blanked.rows.get(entity, {}).items()
        }

    def is_hub(self, entity: int) -> bool:
        """As of its newest transaction."""
        lists = [entries[:, self._ledger.TIME] for entries in self._entries(entity).values()]
        if sum(map(len, lists)) <= self._layout.HUB_TRANSACTIONS:
            return False
        since = max(times[-1] for times in lists) - self._layout.HUB_WINDOW + 1
        return sum(len(times) - bisect_left(times, since) for times in lists) > self._layout.HUB_TRANSACTIONS

    def by_time(self, ascending: Ints) -> Ints:
        return ascending[np.argsort(self.history.times[ascending], kind="stable")]

    def _entries(self, entity: int) -> dict[int, Ints]:
        """By the place of the link. A benign entity has none."""
        found = {}
        for place in range(len(self.links)):
            entries = self._queries.listed(self._index, entity, place)
            # Links of different types share a side, so the list's first row tells whether it is this link's.
            if len(entries) and self.history.entities[self._queries.rows_in(entries)[0], place] == entity:
                found[place] = entries
        return found


@contextmanager
def entity_lists() -> Iterator[EntityLists]:
    with current_history() as history:
        yield EntityLists(history)


def newest_seqs(
    entity: int,
    count: int,
    *,
    links: Collection[str] | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> list[int]:
    """In time order, on the links named or on any."""
    with entity_lists() as lists:
        span = (None if time is None else to_micros(time) for time in (since, before))
        return list(lists.history.seqs[lists.rows(entity, links).between(*span).newest(count)].tolist())
