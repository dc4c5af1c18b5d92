"""The interface to stored rings, the changes that the ring finder makes, and a store in memory. All are by seq."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from graphml.history.events import UNKNOWN


class RowStatus(NamedTuple):
    score: float | None = None
    ring: int | None = None
    implicated: bool = False  # it joined by its ties alone
    in_use: bool = False  # someone is working on it, so it stays in a ring
    decided: bool = False  # so it stays in this ring
    verdict: int = UNKNOWN  # an analyst's, which counts at once, whatever the data's clock says


class RingStore(Protocol):
    def statuses(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        """Those with no score, ring or verdict may be left out."""

    def ringed(self, seqs: Collection[int]) -> Collection[int]:
        """Those that are in a ring."""

    def newest_members(self, ring: int, most: int | None) -> Sequence[int]:
        """A ring's newest members or, with no limit, all."""


@dataclass(frozen=True)
class RingChange:
    ring: int | None  # None opens a new ring
    absorbed: tuple[int, ...] = ()  # rings that merge into this one
    added: tuple[int, ...] = ()  # suspicious transactions that were in no ring
    implicated: tuple[int, ...] = ()  # others that were in no ring
    taken: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # members that split off, by their old ring
    removed: tuple[int, ...] = ()  # members that are in no ring any more

    @property
    def arrivals(self) -> list[int]:
        """All that come to this ring other than by a merge."""
        return [*self.added, *self.implicated, *(seq for seqs in self.taken.values() for seq in seqs)]


@dataclass
class MemoryRingStore:
    """A `RingStore` in dictionaries, for backtests and drafts. Rings are numbered from 1 as they open."""

    score_of: dict[int, float] = field(default_factory=dict)
    ring_of: dict[int, int] = field(default_factory=dict)
    implicated: set[int] = field(default_factory=set)
    members: dict[int, set[int]] = field(default_factory=dict)
    last_ring: int = 0

    def statuses(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        return {seq: RowStatus(self.score_of.get(seq), self.ring_of.get(seq), seq in self.implicated) for seq in seqs}

    def ringed(self, seqs: Collection[int]) -> Collection[int]:
        return self.ring_of.keys() & seqs

    def newest_members(self, ring: int, most: int | None) -> Sequence[int]:
        return sorted(self.members[ring])[-most if most else 0 :]

    def apply(self, changes: Sequence[RingChange]) -> list[int]:
        """Returns the ring of each change."""
        rings = [change.ring or self._open() for change in changes]
        for ring, change in zip(rings, changes, strict=True):
            self._move(change.arrivals, ring)
            self._move(change.removed, None)
            self.implicated.update(change.implicated)
            self.implicated.difference_update(change.removed)
        for ring, change in zip(rings, changes, strict=True):
            self._move([seq for absorbed in change.absorbed for seq in self.members[absorbed]], ring)
        return rings

    def _open(self) -> int:
        self.last_ring += 1
        self.members[self.last_ring] = set()
        return self.last_ring

    def _move(self, seqs: Iterable[int], ring: int | None) -> None:
        for seq in seqs:
            if seq in self.ring_of:
                self.members[self.ring_of.pop(seq)].remove(seq)
            if ring is not None:
                self.ring_of[seq] = ring
                self.members[ring].add(seq)
