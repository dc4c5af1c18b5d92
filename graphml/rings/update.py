"""Gather suspicious transactions into rings. The cost follows the new scores, not the size of the history."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from graphml.clock import DAY
from graphml.history.events import BAD, NO_ENTITY, UNKNOWN, Ints
from graphml.history.index import History
from graphml.history.nearby import nearby_rows

RING_MEMORY = 30 * DAY
FLOW_MEMORY = 3 * DAY  # money passes through an account quickly, and a longer memory welds its schemes together
FEWEST_TRANSACTIONS = 3
FEWEST_PAYERS = 2

# The share of an entity's nearby transactions that must be suspicious before it ties them together.
# An office's address and an ordinary shop see some fraud too, among much that is honest.
CONCENTRATION = {"payer": 0.0, "identifier": 0.25, "payee": 0.4}


@dataclass(frozen=True)
class RingChange:
    ring: int | None  # None opens a new ring
    absorbed: tuple[int, ...]  # rings that merge into `ring`
    added: tuple[int, ...]  # seqs of transactions that were in no ring


@dataclass(frozen=True)
class _Suspicion:
    history: History
    score_of: Mapping[int, float]
    threshold: float
    now: int

    def among(self, rows: Ints) -> Ints:
        """The rows that are known fraud, or score high with nothing known."""
        labels = self.history.labels(rows, self.now)
        high = np.array(
            [self.score_of.get(seq, -1.0) >= self.threshold for seq in self.history.seqs[rows].tolist()], bool
        )
        return rows.compress((labels == BAD) | ((labels == UNKNOWN) & high))

    def tied_to(self, row: int) -> Iterator[int]:
        index, links = self.history.index, self.history.schema.links
        for link, definition in enumerate(links):
            passes_money = {"payer", "payee"} <= {other.role for other in links if other.type == definition.type}
            nearby = nearby_rows(index, row, link, FLOW_MEMORY if passes_money else RING_MEMORY, self.now)
            suspects = self.among(nearby)
            if len(suspects) >= CONCENTRATION[definition.role] * len(nearby):
                yield from suspects.tolist()


def update_rings(
    history: History, ring_of: Mapping[int, int], score_of: Mapping[int, float], fresh: Iterable[int], threshold: float
) -> list[RingChange]:
    """The changes that freshly scored transactions bring. Once they are applied, the same call returns none.

    `ring_of` and `score_of` are keyed by seq, and reach back RING_MEMORY or more before the earliest fresh one.
    """
    rows = history.rows_of(np.fromiter(fresh, np.int64))
    if not len(rows) or not history.schema.links:
        return []
    suspicion = _Suspicion(history, score_of, threshold, now=int(history.times[rows].max()))
    waiting: list[int] = suspicion.among(np.unique(rows)).tolist()
    groups = DisjointSet(waiting)
    member_of_ring: dict[int, int] = {}
    while waiting:
        row = waiting.pop()
        for other in (row, *suspicion.tied_to(row)):
            ring = ring_of.get(int(history.seqs[other]))
            if other not in groups:
                groups.add(other)
                if ring is None:
                    waiting.append(other)
            groups.merge(row, other)
            if ring is not None:
                groups.merge(other, member_of_ring.setdefault(ring, other))
    changes = (_change(history, np.array(sorted(group)), ring_of) for group in sorted(groups.subsets(), key=min))
    return [change for change in changes if change]


def _change(history: History, rows: Ints, ring_of: Mapping[int, int]) -> RingChange | None:
    seqs = history.seqs[rows].tolist()
    rings = sorted({ring_of[seq] for seq in seqs if seq in ring_of})
    added = tuple(seq for seq in seqs if seq not in ring_of)
    if rings:
        # The oldest ring keeps its id.
        return RingChange(rings[0], tuple(rings[1:]), added) if added or len(rings) > 1 else None
    opens = len(added) >= FEWEST_TRANSACTIONS and _count_payers(history, rows) >= FEWEST_PAYERS
    return RingChange(None, (), added) if opens else None


def _count_payers(history: History, rows: Ints) -> int:
    """Payers that can't be told apart, such as guests at a checkout, each count as one."""
    if history.schema.links[history.index.party].role != "payer":
        return len(rows)
    payers = history.entities[rows, history.index.party]
    return int((payers == NO_ENTITY).sum()) + len(set(payers.tolist()) - {NO_ENTITY})
