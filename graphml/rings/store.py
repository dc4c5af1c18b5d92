"""What the ring finder asks of whoever keeps the rings, and the changes that it hands back. All are by seq."""

from collections.abc import Collection, Mapping, Sequence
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
    def standings(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        """Those with no score, ring or verdict may be left out."""

    def ringed(self, seqs: Collection[int]) -> Collection[int]:
        """Those that are in a ring."""

    def newest_members(self, ring: int, most: int | None) -> Sequence[int]:
        """With no limit, all."""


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
