"""One entity's transactions across its links, as `HistoryQueries.rows` gives them."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from graphml.history.events import Ints

if TYPE_CHECKING:
    from graphml.history.queries import HistoryQueries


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
