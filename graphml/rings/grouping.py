"""Cut a weighted graph of transactions into groups that hold together."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from math import sqrt

import numpy as np

from graphml.rings.ties import Ties

# Two groups join if the weight between them is this much for each member, by the geometric mean of their sizes.
COHESION = 0.06
FULL_SIZE = 64  # larger groups count as this: a row has ties to its nearest neighbours only
BUSY = 12  # uses of a party within one group
SMALLEST_CORE = 3

Group = list[int]


def group(ties: Ties, starts: Iterable[Group], apart: Sequence[Group] = ()) -> list[Group]:
    """Join the best-tied pair of groups, again and again. No two of `apart` are joined."""
    members = {min(start): list(start) for start in (*starts, *apart)}
    cores = {min(core) for core in apart}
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


def _weights_between(ties: Ties, group_of: dict[int, int]) -> dict[int, dict[int, float]]:
    """The mean of how each of two rows sees their tie, summed over the rows of two groups."""
    rows, places = np.unique([ties.row, ties.other], return_inverse=True)
    ends = np.array([group_of.get(row, -1) for row in rows.tolist()], np.int64)[places.reshape(2, -1)]
    lower, upper = ends.min(axis=0), ends.max(axis=0)
    across = (lower >= 0) & (lower != upper)
    pairs, places = np.unique((lower << 32 | upper)[across], return_inverse=True)
    between: dict[int, dict[int, float]] = defaultdict(dict)
    for pair, weight in zip(pairs.tolist(), np.bincount(places, ties.weight[across]).tolist(), strict=True):
        one, other = divmod(pair, 2**32)
        between[one][other] = between[other][one] = weight / 2
    return between


def unweld(
    ties: Ties, starts: Sequence[Group], parties: Callable[[Group], Collection[int]], is_ring: Callable[[Group], bool]
) -> list[Group]:
    """Take one group apart if, without its busiest party, it falls into several rings. `starts` make up the group."""
    whole = sorted(row for start in starts for row in start)
    busy = [party for party, uses in Counter(parties(whole)).most_common(1) if uses >= BUSY]
    if not busy:
        return [whole]
    ties = ties.where(np.isin(ties.row, whole))

    def stands_alone(rows: Group) -> bool:
        """The other parties must share something: a run of one mule's payments is no ring of its own."""
        return len(rows) >= SMALLEST_CORE and is_ring(rows) and len(set(parties(rows)) - {*busy}) >= 2

    cores = [rows for rows in group(ties.where(ties.entity != busy[0]), starts) if stands_alone(rows)]
    if len(cores) < 2:
        return [whole]
    placed = {row for core in cores for row in core}
    return group(ties, [start for start in starts if start[0] not in placed], apart=cores)
