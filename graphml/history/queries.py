"""The history's query API for plain code: an entity's rows, windows, counts, totals and labels, and who is a hub.

Pages, explanations and rings read it. It runs the kernels' own smallest reads as plain Python, so the two can't
disagree, and a page waits for no compiler. Times are microseconds since 1970. A *row* is a transaction's place in the
history, which `history.seqs` turns into its seq, and a *link* is a place in the schema's links.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.errors import InputError
from graphml.history import layout, ledger
from graphml.history.benign_rows import benign_rows
from graphml.history.events import BAD, COMPLETED, LABEL, NO_ENTITY, PENDING, Ints
from graphml.history.layout import ACTIVITY, AMOUNT, AMOUNT_UNIT, LABELS, PARTNER, Index

if TYPE_CHECKING:  # it loads Numba
    from graphml.history.index import History

EVER = 2**62  # as a window
FIRST_STRETCH = 4096


class MatchingRows(NamedTuple):
    """How many rows match, and the rows: all of them, or of a hub's the newest."""

    number: int
    rows: Ints


@dataclass(frozen=True)
class EntityRows:
    """An entity's rows in time order. A hub has millions, so its lists are merged only as far as they are read."""

    source: "HistoryQueries"
    entity: int
    by_link: dict[int, Ints]  # by the link's number

    def __len__(self) -> int:
        """A row that names the entity on several links counts once."""
        count, counted = 0, list[int]()
        for link, rows in sorted(self.by_link.items(), key=lambda each: -len(each[1])):
            others = self.source.history.entities_with_benign(rows)[:, counted] if counted else None
            repeated = 0 if others is None else (others == self.entity).any(axis=1).sum()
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


def _has_lists(index: Index, entity: int) -> bool:
    """A page may ask about any id, and the smallest reads check no bounds."""
    return 0 <= entity < len(index.by_entity.spans) // (layout.side_count(index) * layout.KINDS)


def _span(index: Index, entity: int, link: int) -> tuple[int, int]:
    """Where all the entity's transactions on a link lie."""
    if not _has_lists(index, entity):
        return 0, 0
    first, length, _ = index.by_entity.spans[layout.list_key(index, int(entity), link, ACTIVITY)].tolist()
    return first, first + length


def _rows_at(index: Index, first: int, end: int) -> Ints:
    """The rows of some entries: a view of the low halves of their packed words."""
    halves = index.by_entity.entries[first:end].view(np.int32)
    return halves[:, 2 * ledger.PACKED + (not np.little_endian)]  # type: ignore[return-value]


def rows_on(index: Index, entity: int, link: int) -> Ints:
    """The entity's rows on a link of its own type, oldest first. It is a view, so even a hub's costs little."""
    return _rows_at(index, *_span(index, entity, link))


class HistoryQueries:
    """Questions to a history. Rows may be views, so use them before the history next changes.

    Those about a time see what a model saw then, without benign entities. The others put these back, for pages.
    """

    def __init__(self, history: "History") -> None:
        self.history, self.links = history, history.schema.links

    def rows_before(self, entity: int, link: int, time: int, row: int = 0, within: int = EVER) -> Ints:
        """Its rows on one link that sort before (time, row), oldest first: all, or those of the last while."""
        index = self.history.index
        first, end = layout.activity_span(index, int(entity), link, time, row) if _has_lists(index, entity) else (0, 0)
        if within != EVER:
            first = ledger.first_after(index.by_entity, first, end, time - within)
        return _rows_at(index, first, end)

    def labelled(self, entity: int, link: int, value: int, time: int, within: int, most: int) -> MatchingRows:
        """Its rows that came to have a label in the while up to a time, and had it then. It reads the newest `most`."""
        index = self.history.index
        lists, column = index.by_entity, ledger.BAD_COUNT if value == BAD else ledger.GOOD_COUNT
        first, end = layout.known_span(index, int(entity), link, LABELS, time)
        start = ledger.first_after(lists, first, end, time - within)
        read_from = max(start, end - most)
        gained = ledger.unpack(lists.entries[read_from:end, ledger.PACKED], column) > 0  # type: ignore[arg-type]
        rows = np.unique(_rows_at(index, read_from, end)[gained]).astype(np.int64)
        if len(rows):
            rows = rows.compress(self.history.states(rows, LABEL, time) == value)
        if read_from == start:
            return MatchingRows(len(rows), rows)
        totals = ledger.sums_from(lists, first, start, end, ledger.sums(lists, first, end))
        return MatchingRows(max(int(totals.bad if value == BAD else totals.good), len(rows)), rows)

    def was_hub(self, entity: int, link: int, time: int, row: int) -> bool:
        """Just before (time, row), as the features have it. `link` is any of the entity's type."""
        return bool(layout.is_hub(self.history.index, int(entity), link, time, row))

    def is_hub(self, entity: int) -> bool:
        """As of its newest transaction. A benign entity is none."""
        newest = [(self.history.times.item(rows[-1]), link) for link, rows in self.rows_by_link(entity).items()]
        if not newest:
            return False
        time, link = max(newest)
        return self.was_hub(entity, link, time, len(self.history))

    def rows_by_link(self, entity: int) -> dict[int, Ints]:
        """For each link that has the entity, its rows there, oldest first. A benign entity has none."""
        index = self.history.index
        found = {link: rows_on(index, entity, link) for link in range(len(self.links))}
        # Links of different types share their lists' keys, so the first row tells whether a list is this link's.
        return {link: rows for link, rows in found.items() if len(rows) and index.entities[rows[0], link] == entity}

    def rows(self, entity: int, links: Collection[str] | None = None) -> EntityRows:
        """On the links named, or on any."""
        is_benign = entity in self.history.marked.benign
        lists = benign_rows(self.history, entity) if is_benign else self.rows_by_link(entity)
        wanted = {link: rows for link, rows in lists.items() if links is None or self.links[link].name in links}
        return EntityRows(self, entity, wanted)

    def count(self, entity: int) -> int:
        """A transaction that names the entity twice counts twice."""
        return sum(map(len, self.rows(entity).by_link.values()))

    def totals(self, entity: int) -> dict[str, tuple[int, float]]:
        """By link's name, how many transactions name the entity there, and what the completed ones add up to."""
        index, found = self.history.index, {}
        for link, rows in self.rows(entity).by_link.items():
            first, end = _span(index, entity, link)
            # The running totals spare reading a hub's amounts, but a benign entity has none.
            whole = layout.amount_from(index, first, first, end) if end > first else self.exact_amounts(rows).sum()
            completed = whole - self.exact_amounts(rows[~self.completed(rows)]).sum()
            found[self.links[link].name] = len(rows), float(completed / AMOUNT_UNIT)
        return found

    def entities(self, rows: Ints, links: Sequence[int] | None = None) -> Ints:
        """[rows, links], for all links or those given. Benign entities are put back.

        Near links are blank, since their keys are nobody's values. `history.entities` has those that count.
        """
        entities = self.history.entities_with_benign(rows)
        entities[:, list(self.history.schema.near_links)] = NO_ENTITY
        return entities if links is None else entities[:, list(links)]

    def rows_of(self, seqs: Iterable[int]) -> Ints:
        """In time order. A seq that is no transaction's is refused."""
        wanted = np.unique(np.fromiter(seqs, np.int64))
        try:
            rows = self.history.rows_of(wanted)
        except KeyError:
            raise InputError(f"There is no transaction {np.setdiff1d(wanted, self.history.seqs)[0]}.") from None
        return self.by_time(rows)

    def between(self, rows: Ints, since: int | None, before: int | None) -> Ints:
        """Those of rows in time order that lie from `since` on and before `before`."""
        time = self.history.times.__getitem__
        start = 0 if since is None else bisect_left(rows, since, key=time)
        return rows[start : len(rows) if before is None else bisect_left(rows, before, key=time)]

    def by_time(self, ascending: Ints) -> Ints:
        return ascending[np.argsort(self.history.times[ascending], kind="stable")]

    def amounts(self, rows: Ints) -> NDArray[np.float64]:
        """In the base currency."""
        return self.exact_amounts(rows) / AMOUNT_UNIT

    def exact_amounts(self, rows: Ints) -> Ints:
        """As whole numbers, in ten-thousandths of the base currency."""
        return np.asarray(self.history.index.rows[rows, AMOUNT])

    def completed(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.history.results[rows] == COMPLETED)

    def pending(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.history.results[rows] == PENDING)

    def not_voided(self, rows: Ints) -> Ints:
        """Those that weren't taken back. An entity's lists have no others."""
        return rows[np.flatnonzero(~self.history.voided[rows])]

    def partner_link(self, link: int) -> int:
        """The link of the other party to an entity on this one: the payer's, or for the payer the payee's."""
        return int(self.history.index.links[link, PARTNER])


def last_places(log: NDArray[Any], holds: Callable[[NDArray[Any]], NDArray[np.bool_]], count: int) -> Ints:
    """The last few places at which a condition holds. It reads from the end, and no more than it must."""
    found, end, stretch = np.zeros(0, np.int64), len(log), FIRST_STRETCH
    while end and len(found) < count:
        start = max(end - stretch, 0)
        found = np.concatenate((start + np.flatnonzero(holds(log[start:end])), found))
        end, stretch = start, 2 * stretch
    return found[-count:]
