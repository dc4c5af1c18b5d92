"""The rows of benign entities, which the index blanks and pages still list."""

from collections import defaultdict
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from graphml.history.events import Ints

if TYPE_CHECKING:
    from graphml.history.index import History


class _BenignRows:
    """`History.hidden`, sorted for look-up. A benign entity is often a hub, with a cell on millions of rows."""

    def __init__(self, history: "History") -> None:
        self.version, self._width = history.version, len(history.schema.links)
        self.rows: dict[int, dict[int, Ints]] = defaultdict(dict)  # by entity and link, in time order
        self._read = 0  # cells of `hidden`

    def catch_up(self, history: "History") -> None:
        """Until a mark changes the history's version, cells are only added, and on later rows."""
        if self._read == len(history.hidden):
            return
        rows, links, entities = history.hidden[self._read :].T
        self._read = len(history.hidden)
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


_kept: "WeakKeyDictionary[History, _BenignRows]" = WeakKeyDictionary()


def benign_rows(history: "History", entity: int) -> dict[int, Ints]:
    """By link, in time order. An entity that is not benign has none."""
    if history not in _kept or _kept[history].version != history.version:
        _kept[history] = _BenignRows(history)
    _kept[history].catch_up(history)
    return _kept[history].rows.get(entity, {})
