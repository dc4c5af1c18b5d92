"""Rings kept in memory and updated day by day, as an installation would update its stored ones."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphml.history.events import BAD, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.layout import DAY_START
from graphml.models.catalogue import DEFAULT_THRESHOLD
from graphml.progress import Progress
from graphml.rings.store import RingChange, RowStatus
from graphml.rings.update import update_rings


@dataclass
class MemoryRingStore:
    """All is by seq. Rings are numbered from 1 as they open."""

    score_of: dict[int, float] = field(default_factory=dict)
    ring_of: dict[int, int] = field(default_factory=dict)
    implicated: set[int] = field(default_factory=set)
    members: dict[int, set[int]] = field(default_factory=dict)
    last_ring: int = 0

    def standings(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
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


class _ReplayedBook(MemoryRingStore):
    """Scores are in arrays, since a backtest may have millions."""

    def __init__(self, seqs: Ints) -> None:
        super().__init__()
        self._seqs, self.scores = seqs, np.full(len(seqs), np.nan)  # NaN until a transaction's day has come

    def standings(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        asked = np.fromiter(seqs, np.int64, len(seqs))
        places = np.minimum(self._seqs.searchsorted(asked), len(self._seqs) - 1)
        scored = (self._seqs[places] == asked) & ~np.isnan(self.scores[places])
        self.score_of = dict(zip(asked[scored].tolist(), self.scores[places[scored]].tolist(), strict=True))
        return super().standings(seqs)


@dataclass(frozen=True)
class Replay:
    book: MemoryRingStore  # at the end
    # The day and ring in which each transaction first came before an analyst, with no label yet.
    shown: dict[int, tuple[int, int]]


def replay_rings(history: History, rows: Ints, scores: Floats, progress: Progress) -> Replay:
    """Each day brings its rows' scores, and the labels that became known by its last row. Rows are in log order."""
    seqs, days = history.seqs[rows], history.index.rows[rows, DAY_START]
    order = np.argsort(days, kind="stable")
    by_day = np.split(order, np.flatnonzero(np.diff(days[order])) + 1)
    ends = [int(history.times[rows[today]].max()) for today in by_day]
    known_at, labelled, values = history.label_events(ends[-1])
    scored = np.isin(labelled, rows)
    known_on, labelled, is_fraud = (
        np.searchsorted(ends, known_at[scored]),
        history.seqs[labelled[scored]],
        values[scored] == BAD,
    )
    by_label_day = np.argsort(known_on, kind="stable")
    labels_on = np.split(by_label_day, np.searchsorted(known_on[by_label_day], np.arange(1, len(ends))))

    replay = Replay(book := _ReplayedBook(seqs), {})
    for day, (today, now) in enumerate(zip(by_day, ends, strict=True)):
        progress("Finding rings", day / len(by_day))
        book.scores[today] = scores[today]
        labels = zip(labelled[labels_on[day]].tolist(), is_fraud[labels_on[day]].tolist(), strict=True)
        relabelled = [seq for seq, fraud in labels if fraud or seq in book.ring_of]
        high = scores[today] >= DEFAULT_THRESHOLD
        news, quiet = [*seqs[today[high]].tolist(), *relabelled], seqs[today[~high]].tolist()
        changes = update_rings(history, book, news, DEFAULT_THRESHOLD, now, quiet)
        book.apply(changes)
        joined = np.array([seq for change in changes for seq in (*change.added, *change.implicated)], np.int64)
        for seq in joined[history.labels(history.rows_of(joined), now) == UNKNOWN].tolist():
            replay.shown.setdefault(seq, (int(days[today[0]]), book.ring_of[seq]))
    return replay
