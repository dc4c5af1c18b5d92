"""A shortest path between two entities in the whole history. A step is a payment, or the use of an identifier.

It passes through nothing that is too widely shared to tie people together.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from graphml.history.events import Ints
from graphml.history.layout import HUB_TRANSACTIONS
from graphml.history.queries import HistoryQueries
from investigations.graph.edges import edges_of

MOST_SEARCHED = 2_000  # entities whose history one search reads
MOST_ROWS = 1_000_000  # that it reads in all
ROWS_PER_ENTITY = 20_000
ROWS_PER_READ = 100  # an entity with this many rows is as much work as another entity
MOST_COMPARED = 50  # paths of the same length
# A hub is one by its last 30 days. What as many others have shared over a longer time ties them no better.
MOST_SHARERS = HUB_TRANSACTIONS


@dataclass
class Path:
    nodes: list[int] = field(default_factory=list)  # empty if none was found
    rows: list[int] = field(default_factory=list)  # one for each step
    sharers: dict[int, int] = field(default_factory=dict)  # of each node between the ends
    in_common: list[int] = field(default_factory=list)  # with no path: what both ends touch, though it is no tie
    avoided: bool = False  # whether the search met anything that it would not pass through
    gave_up: bool = False


class _Neighbours(NamedTuple):
    nodes: list[int]
    sharers: int  # those of them that used it, paid it or were paid by it
    whole: bool  # whether all its rows were read


def find_path(queries: HistoryQueries, drawn: Ints, start: int, goal: int, benign: Collection[int]) -> Path:
    search = _Search(queries, start, goal, benign)
    nodes = search.shortest(search.in_history)
    path = Path(avoided=search.avoided, gave_up=search.gave_up)
    if not nodes and path.gave_up:
        # A path that is there to see is better than none, though a shorter one may exist.
        search = _Search(queries, start, goal, benign)
        nodes = search.shortest(_neighbours_among(queries, drawn).__getitem__)
    if nodes:
        path.nodes = nodes
        path.rows = [_row_between(queries, drawn, *pair) for pair in pairwise(nodes)]
        path.sharers = {node: search.read(node).sharers for node in nodes[1:-1]}
    else:
        path.in_common = sorted({*search.read(start).nodes} & {*search.read(goal).nodes})
    return path


class _Search:
    """Breadth first from both ends, always from the one with less to read."""

    def __init__(self, queries: HistoryQueries, start: int, goal: int, benign: Collection[int]) -> None:
        self._queries, self._ends, self._benign = queries, (start, goal), benign
        self._came_from: list[dict[int, int | None]] = [{start: None}, {goal: None}]
        self._fronts = [[start], [goal]]
        self._read: dict[int, _Neighbours] = {}
        self._rows_read = 0
        self.avoided = self.gave_up = False

    def shortest(self, neighbours: Callable[[int], Iterable[int]]) -> list[int]:
        """Of several, one through what is least shared."""
        work = [self._queries.count(end) / ROWS_PER_READ for end in self._ends]
        while all(self._fronts):
            side = int(work[1] < work[0])
            if ways := list(islice(self._advance(side, neighbours), MOST_COMPARED)):
                return min(ways, key=lambda way: sum(self.read(node).sharers for node in way[1:-1]))
            if self._is_spent():
                self.gave_up = True
                break
            work[side] = len(self._fronts[side])
        return []

    def in_history(self, node: int) -> list[int]:
        neighbours = self.read(node)
        self.gave_up |= not neighbours.whole
        return neighbours.nodes

    def read(self, node: int) -> _Neighbours:
        if node not in self._read:
            rows = _rows_of(self._queries, node)
            self._rows_read += len(rows)
            edges = edges_of(self._queries, rows)
            others = edges.source + edges.target - node
            own = ((edges.source == node) | (edges.target == node)) & (others != node)
            sharers = np.unique(others[own & (edges.money | (edges.target == node))])
            self._read[node] = _Neighbours(np.unique(others[own]).tolist(), len(sharers), len(rows) < ROWS_PER_ENTITY)
        return self._read[node]

    def _advance(self, side: int, neighbours: Callable[[int], Iterable[int]]) -> Iterator[list[int]]:
        """Take one side a step further, and give each path that this completes."""
        own, opposite = self._came_from[side], self._came_from[1 - side]
        front, self._fronts[side] = self._fronts[side], []
        for node in filter(self._is_tie, front):
            for other in neighbours(node):
                if other in own:
                    continue
                own[other] = node
                self._fronts[side].append(other)
                if other in opposite and self._is_tie(other):
                    yield self._way_home(other, 0)[::-1] + self._way_home(other, 1)[1:]
            if self._is_spent():
                return

    def _is_tie(self, node: int) -> bool:
        if node in self._ends:
            return True
        is_avoided = node in self._benign or self._queries.is_hub(node) or self.read(node).sharers > MOST_SHARERS
        self.avoided |= is_avoided
        return not is_avoided

    def _is_spent(self) -> bool:
        return len(self._read) > MOST_SEARCHED or self._rows_read > MOST_ROWS

    def _way_home(self, node: int, side: int) -> list[int]:
        way = [node]
        while (before := self._came_from[side][way[-1]]) is not None:
            way.append(before)
        return way


def _rows_of(queries: HistoryQueries, node: int) -> Ints:
    return queries.rows(node).newest(ROWS_PER_ENTITY) if node > 0 else queries.rows_of([-node])


def _neighbours_among(queries: HistoryQueries, rows: Ints) -> dict[int, list[int]]:
    edges, neighbours = edges_of(queries, rows), defaultdict(list)
    for source, target in zip(edges.source.tolist(), edges.target.tolist(), strict=True):
        neighbours[source].append(target)
        neighbours[target].append(source)
    return neighbours


def _row_between(queries: HistoryQueries, drawn: Ints, one: int, other: int) -> int:
    """The row that shows a step: a completed one if there is any, then one that is drawn already, then the newest."""
    edges = edges_of(queries, np.concatenate([drawn, _rows_of(queries, one), _rows_of(queries, other)]))
    forth, back = (edges.source == one) & (edges.target == other), (edges.source == other) & (edges.target == one)
    rows = edges.row[forth | back]
    order = np.lexsort((rows, queries.history.times[rows], np.isin(rows, drawn), queries.completed(rows)))
    return int(rows[order[-1]])
