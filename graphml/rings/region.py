"""The part of the graph that some changed rows can affect. Nothing outside it is read."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from graphml.history.events import Ints
from graphml.history.nearby import find_neighbours, hub_cells
from graphml.rings.communities import COHESION, CROWD_PULL
from graphml.rings.ties import EACH_WAY, RING_MEMORY, RowLookup, Ties

MOST_MEMBERS = 200  # of a larger ring only the newest are read, unless it has lost a tie
MOST_STEPS = 4
FAINTEST = COHESION / 3  # a lighter tie is followed only as one of many on its entity


@dataclass(frozen=True)
class Region:
    """The suspects and rings that one update groups anew."""

    members: dict[int, list[int]]  # rows, by ring
    partial: set[int]  # rings of which only the newest members were read
    suspects: set[int]  # among those, and the ones in no ring
    ties: Ties  # of the suspects


def find_region(lookup: RowLookup, changed: Collection[int], loosened: Collection[int]) -> Region:
    """The suspects within a few steps of the changed rows, and the rings at which those steps end.

    The rings in `loosened` have lost a tie, and are read whole.
    """
    history, statuses = lookup.history, lookup.statuses
    since = history.times[list(changed)].min() - RING_MEMORY
    parts = [lookup.ties(())]
    suspects: set[int] = set()
    rings = {statuses[row].ring for row in changed}

    def take_in(rows: set[int]) -> set[int]:
        """Returns the further suspects that they are tied to."""
        suspects.update(rows)
        parts.append(ties := lookup.ties(rows))
        _, use = np.unique(ties.entity << 32 | ties.row, return_inverse=True)
        whole = np.bincount(use, ties.weight)[use]
        into_a_crowd = (whole >= CROWD_PULL) & (ties.weight >= whole / (2 * EACH_WAY))
        return set(ties.other[(ties.weight >= FAINTEST) | into_a_crowd].tolist()) - suspects

    reached = lookup.suspects.keys() & changed
    for _ in range(MOST_STEPS):
        rings.update(statuses[row].ring for row in reached)
        reached = take_in({row for row in reached if statuses[row].ring is None and history.times[row] >= since})

    members = {}
    for ring in sorted(ring for ring in rings if ring is not None):
        seqs = lookup.store.newest_members(ring, None if ring in loosened else MOST_MEMBERS)
        members[ring] = history.rows_of(np.array(seqs, np.int64)).tolist()
    read = {row for rows in members.values() for row in rows}
    for row in changed:
        if (own := statuses[row].ring) is not None and row not in read:
            members[own].append(row)
    partial = {ring for ring, rows in members.items() if len(rows) >= MOST_MEMBERS and ring not in loosened}
    rows = {row for rows in members.values() for row in rows}
    lookup.load(rows)
    take_in({row for row in take_in(rows & lookup.suspects.keys()) if statuses[row].ring is None})
    return Region(members, partial, suspects, Ties._make(map(np.concatenate, zip(*parts, strict=True))))


def next_to_a_ring(lookup: RowLookup, rows: Ints) -> set[int]:
    """A cheap first sieve for the day's many unsuspicious rows."""
    history = lookup.history
    near = find_neighbours(history.index, rows, hub_cells(history.index, rows), 2, RING_MEMORY, lookup.until)
    return set(near.row[lookup.in_a_ring(near.other)].tolist())
