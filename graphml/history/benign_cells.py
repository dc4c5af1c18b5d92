"""The cells of benign entities, which the index blanks and pages still show."""

from collections import defaultdict
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from graphml.history.events import Ints

if TYPE_CHECKING:
    from graphml.history.index import History


class BenignCells:
    """`History.hidden`, sorted for look-up. A benign entity is often a hub, with a cell on millions of rows."""

    def __init__(self, history: "History") -> None:
        self.version, self._width = history.version, len(history.schema.links)
        self.rows: dict[int, dict[int, Ints]] = defaultdict(dict)  # by entity and link, in time order
        self._cells = self._entities = np.zeros(0, np.int64)

    def put_back(self, rows: Ints, links: Ints, entities: Ints) -> Ints:
        """`entities` is what the index has on these rows, with a column for each of the links."""
        if not len(self._cells):
            return entities
        cells = rows[:, None] * self._width + links
        places = np.searchsorted(self._cells, cells).clip(max=len(self._cells) - 1)
        return np.where(self._cells[places] == cells, self._entities[places], entities)

    def catch_up(self, history: "History") -> None:
        """Until a mark changes the history's version, cells are only added, and on later rows."""
        if not len(new := history.hidden[len(self._cells) :]):
            return
        rows, links, entities = new[np.argsort(new[:, 0] * self._width + new[:, 1], kind="stable")].T
        self._cells = np.concatenate([self._cells, rows * self._width + links])
        self._entities = np.concatenate([self._entities, entities])
        lists, times = entities * self._width + links, history.times
        order = np.lexsort((times[rows], lists))
        keys, starts = np.unique(lists[order], return_index=True)
        for key, added in zip(keys.tolist(), np.split(rows[order], starts[1:]), strict=True):
            entity, link = divmod(key, self._width)
            before = self.rows[entity].get(link, added[:0])
            self.rows[entity][link] = np.insert(before, _places_by_time(before, added, times), added)


def _places_by_time(rows: Ints, added: Ints, times: Ints) -> Ints:
    if not len(rows) or times[rows[-1]] <= times[added[0]]:
        return np.full(len(added), len(rows))
    return np.searchsorted(times[rows], times[added], side="right")


_kept: "WeakKeyDictionary[History, BenignCells]" = WeakKeyDictionary()


def benign_cells_in(history: "History") -> BenignCells:
    if history not in _kept or _kept[history].version != history.version:
        _kept[history] = BenignCells(history)
    _kept[history].catch_up(history)
    return _kept[history]
