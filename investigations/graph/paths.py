"""A shortest path between two entities: in what is drawn if it has one, or else in the whole history."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from graphml.history.events import Ints
from graphml.history.queries import HistoryQueries
from investigations.graph.edges import edges_of

MOST_SEARCHED = 2_000  # entities whose history one search reads
ROWS_PER_ENTITY = 1_000

_NeighboursOf = Callable[[int], Iterable[tuple[int, int]]]  # of a node: each with the row that ties them


@dataclass
class Path:
    nodes: list[int] = field(default_factory=list)  # empty if none was found
    rows: list[int] = field(default_factory=list)  # one for each step
    through_hubs: bool = False
    gave_up: bool = False


def find_path(queries: HistoryQueries, drawn: Ints, start: int, goal: int, benign: Collection[int]) -> Path:
    """Hubs and benign entities tie nobody together, so a path through one is the last resort."""
    in_drawing = defaultdict(list)
    ties = edges_of(queries, drawn)
    for row, source, target in zip(ties.row.tolist(), ties.source.tolist(), ties.target.tolist(), strict=True):
        in_drawing[source].append((target, row))
        in_drawing[target].append((source, row))
    partly_read = []

    def in_history(node: int) -> Iterable[tuple[int, int]]:
        rows = queries.rows(node).newest(ROWS_PER_ENTITY + 1) if node > 0 else queries.rows_of([-node])
        if len(rows) > ROWS_PER_ENTITY:
            partly_read.append(node)
        ties = edges_of(queries, rows[::-1][:ROWS_PER_ENTITY])
        own = (ties.source == node) | (ties.target == node)
        return zip((ties.source + ties.target - node)[own].tolist(), ties.row[own].tolist(), strict=True)

    def ties_together(node: int) -> bool:
        return node in (start, goal) or not (node in benign or queries.is_hub(node))

    if (near := _shortest(start, goal, in_drawing.__getitem__, ties_together, len(in_drawing) + 2)).nodes:
        return near
    if (far := _shortest(start, goal, in_history, ties_together, MOST_SEARCHED)).nodes:
        return far
    weak = _shortest(start, goal, in_drawing.__getitem__, lambda node: True, len(in_drawing) + 2)
    return Path(weak.nodes, weak.rows, through_hubs=bool(weak.nodes), gave_up=far.gave_up or bool(partly_read))


def _shortest(start: int, goal: int, neighbours: _NeighboursOf, passable: Callable[[int], bool], most: int) -> Path:
    """Breadth first from both ends, always from the narrower."""
    came_by: list[dict[int, tuple[int, int] | None]] = [{start: None}, {goal: None}]
    fronts = [[start], [goal]]
    while all(fronts):
        side = int(len(fronts[1]) < len(fronts[0]))
        front, fronts[side] = fronts[side], []
        for node in filter(passable, front):
            most -= 1
            if most < 0:
                return Path(gave_up=True)
            for other, row in neighbours(node):
                if other in came_by[side]:
                    continue
                came_by[side][other] = node, row
                fronts[side].append(other)
                if other in came_by[1 - side] and passable(other):
                    back, on = (_way_home(other, steps) for steps in came_by)
                    return Path(back.nodes[::-1] + on.nodes[1:], back.rows[::-1] + on.rows)
    return Path()


def _way_home(node: int, came_by: dict[int, tuple[int, int] | None]) -> Path:
    way = Path([node])
    while step := came_by[way.nodes[-1]]:
        way.nodes.append(step[0])
        way.rows.append(step[1])
    return way
