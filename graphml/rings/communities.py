"""Community detection: a weighted graph of transactions, cut into groups that hold together."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from math import sqrt

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from graphml.history.events import Ints
from graphml.rings.ties import Ties

# Two groups join if the weight between them is this much for each member, by the geometric mean of their sizes.
COHESION = 0.06
FULL_SIZE = 64  # larger groups count as this: a row has ties to its nearest neighbours only
CROWD = 8  # suspects on one entity
CROWD_PULL = 2 * COHESION  # the weight on that entity, for each member, at which two halves of a crowd would join
BUSY = 12  # uses of a party within one group
MOST_TRIED = 8  # busy parties. The one that welds may be less busy than each ring's own centre
SMALLEST_CORE = 3

Group = list[int]


def find_communities(ties: Ties, starts: Iterable[Group], apart: Sequence[Group] = ()) -> list[Group]:
    """Join groups for as long as they hold together. No two of `apart` are joined."""
    anchors = {core[0] for core in apart}
    groups = _join_best_pairs(ties, [*starts, *apart], anchors)
    while len(fewer := _join_crowds(ties, groups, anchors)) < len(groups):
        groups = _join_best_pairs(ties, fewer, anchors)
    return groups


def _join_best_pairs(ties: Ties, groups: Sequence[Group], anchors: set[int]) -> list[Group]:
    members = {min(rows): list(rows) for rows in groups}
    cores = {name for name, rows in members.items() if not anchors.isdisjoint(rows)}
    between = _weights_between(ties, {row: name for name, rows in members.items() for row in rows})

    def cohesion(one: int, other: int) -> float:
        return between[one][other] / sqrt(min(len(members[one]), FULL_SIZE) * min(len(members[other]), FULL_SIZE))

    pairs = ((one, other) for one in between for other in between[one] if one < other)
    heap = [(-cohesion(one, other), one, other) for one, other in pairs if between[one][other] >= COHESION]
    heapq.heapify(heap)
    while heap and -heap[0][0] >= COHESION:
        promised, one, other = heapq.heappop(heap)
        if one not in members or other not in members or (one in cores and other in cores):
            continue
        if (actual := cohesion(one, other)) < -promised:  # one of them has grown since
            heapq.heappush(heap, (-actual, one, other))
            continue
        if len(between[one]) < len(between[other]):
            one, other = other, one
        members[one] += members.pop(other)
        if other in cores:
            cores.add(one)
        del between[one][other]
        for third, weight in between.pop(other).items():
            if third != one:
                del between[third][other]
                between[one][third] = between[third][one] = between[one].get(third, 0.0) + weight
                if (now := cohesion(one, third)) >= COHESION:
                    heapq.heappush(heap, (-now, one, third))
    return sorted(sorted(rows) for rows in members.values())


def _join_crowds(ties: Ties, groups: Sequence[Group], anchors: set[int]) -> list[Group]:
    """A crowd on one entity shares its weight out so thinly that no pair would make a start, though halves would join.

    So a group that is mostly on that entity, and well tied to all others that are, joins the closest of them.
    """
    ones, others = _ends(ties, {row: place for place, rows in enumerate(groups) for row in rows})
    uses = np.unique(ties.entity << 32 | ties.row, return_index=True)[1]
    sizes = Counter(ties.entity[uses].tolist())
    crowded = np.isin(ties.entity, [entity for entity, size in sizes.items() if size >= CROWD]) & (ones >= 0)
    uses = uses[crowded[uses]]
    on_it = Counter(zip(ones[uses].tolist(), ties.entity[uses].tolist(), strict=True))
    centred = {(place, entity) for (place, entity), number in on_it.items() if 2 * number > len(groups[place])}

    pull: dict[tuple[int, int], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    columns = (column[crowded & (ones != others)].tolist() for column in (ones, others, ties.entity, ties.weight))
    for one, other, entity, weight in zip(*columns, strict=True):
        if (one, entity) in centred and (other, entity) in centred:
            pull[one, entity][other] += weight

    joined = DisjointSet(range(len(groups)))
    cores = [place for place, rows in enumerate(groups) if not anchors.isdisjoint(rows)]
    for (one, _), weights in pull.items():
        closest = max(weights, key=weights.__getitem__)
        two_cores = sum(joined.connected(core, one) or joined.connected(core, closest) for core in cores) > 1
        if sum(weights.values()) >= CROWD_PULL * len(groups[one]) and not two_cores:
            joined.merge(one, closest)
    return [[row for place in places for row in groups[place]] for places in joined.subsets()]


def _ends(ties: Ties, group_of: dict[int, int]) -> Ints:
    """[2, ties]: the group of each end, or -1."""
    rows, places = np.unique([ties.row, ties.other], return_inverse=True)
    return np.array([group_of.get(row, -1) for row in rows.tolist()], np.int64)[places.reshape(2, -1)]


def _weights_between(ties: Ties, group_of: dict[int, int]) -> dict[int, dict[int, float]]:
    """The mean of how each of two rows sees their tie, summed over the rows of two groups."""
    ends = _ends(ties, group_of)
    lower, upper = ends.min(axis=0), ends.max(axis=0)
    across = (lower >= 0) & (lower != upper)
    pairs, places = np.unique((lower << 32 | upper)[across], return_inverse=True)
    between: dict[int, dict[int, float]] = defaultdict(dict)
    for pair, weight in zip(pairs.tolist(), np.bincount(places, ties.weight[across]).tolist(), strict=True):
        one, other = divmod(pair, 2**32)
        between[one][other] = between[other][one] = weight / 2
    return between


def tied_parts(ties: Ties, rows: Group, one_part: Group) -> list[Group]:
    """The connected parts of some rows, of which `one_part` stay together."""
    ends = _ends(ties, {row: place for place, row in enumerate(rows)} | dict.fromkeys(one_part, len(rows)))
    ends = ends[:, (ends >= 0).all(axis=0)]
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(rows) + 1, len(rows) + 1))
    part_of, fixed = connected_components(graph, directed=False)[1].tolist(), set(one_part)
    parts = defaultdict(list)
    for row, part in zip(rows, part_of[:-1], strict=True):
        parts[part_of[-1] if row in fixed else part].append(row)
    return list(parts.values())


def split_at_busy_party(
    ties: Ties, starts: Sequence[Group], parties: Callable[[Group], Collection[int]], is_ring: Callable[[Group], bool]
) -> list[Group]:
    """Take one group apart if, without one of its busy parties, it falls into several rings. `starts` make it up."""
    whole = sorted(row for start in starts for row in start)
    busiest = [party for party, uses in Counter(parties(whole)).most_common(MOST_TRIED) if uses >= BUSY]
    if busiest:
        ties = ties.where(np.isin(ties.row, whole))

    def stands_alone(rows: Group, busy: int) -> bool:
        """The other parties must share something: a run of one mule's payments is no ring of its own."""
        return len(rows) >= SMALLEST_CORE and is_ring(rows) and len(set(parties(rows)) - {busy}) >= 2

    for busy in busiest:
        cores = [rows for rows in find_communities(ties.where(ties.entity != busy), starts) if stands_alone(rows, busy)]
        if len(cores) > 1:
            placed = {row for core in cores for row in core}
            return find_communities(ties, [start for start in starts if start[0] not in placed], apart=cores)
    return [whole]
