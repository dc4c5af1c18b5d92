"""The replay of a backtest's rings in memory, day by day, as an installation would update its stored ones."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from graphml.history.events import BAD, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.models.catalogue import DEFAULT_THRESHOLD
from graphml.progress import Progress
from graphml.rings.store import MemoryRingStore, RowStatus
from graphml.rings.update import update_rings


class _ReplayedStore(MemoryRingStore):
    """Scores are in arrays, since a backtest may have millions."""

    def __init__(self, seqs: Ints) -> None:
        super().__init__()
        self._seqs, self.scores = seqs, np.full(len(seqs), np.nan)  # NaN until a transaction's day has come

    def statuses(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        asked = np.fromiter(seqs, np.int64, len(seqs))
        places = np.minimum(self._seqs.searchsorted(asked), len(self._seqs) - 1)
        scored = (self._seqs[places] == asked) & ~np.isnan(self.scores[places])
        self.score_of = dict(zip(asked[scored].tolist(), self.scores[places[scored]].tolist(), strict=True))
        return super().statuses(seqs)


@dataclass(frozen=True)
class Replay:
    store: MemoryRingStore  # at the end
    # The day and ring in which each transaction first came before an analyst, with no label yet.
    first_alerted: dict[int, tuple[int, int]]


def replay_rings(history: History, rows: Ints, scores: Floats, progress: Progress) -> Replay:
    """Each day brings its rows' scores, and the labels that became known by its last row. Rows are in log order."""
    seqs, days = history.seqs[rows], history.days[rows]
    order = np.argsort(days, kind="stable")
    by_day = np.split(order, np.flatnonzero(np.diff(days[order])) + 1)
    ends = [int(history.times[rows[today]].max()) for today in by_day]
    known_at, labelled, values = history.label_events(ends[-1])
    scored = np.isin(labelled, rows)
    known_on = np.searchsorted(ends, known_at[scored])
    labelled, is_fraud = history.seqs[labelled[scored]], values[scored] == BAD
    by_label_day = np.argsort(known_on, kind="stable")
    labels_on = np.split(by_label_day, np.searchsorted(known_on[by_label_day], np.arange(1, len(ends))))

    store = _ReplayedStore(seqs)
    replay = Replay(store, {})
    for day, (today, now) in enumerate(zip(by_day, ends, strict=True)):
        progress("Finding rings", day / len(by_day))
        store.scores[today] = scores[today]
        labels = zip(labelled[labels_on[day]].tolist(), is_fraud[labels_on[day]].tolist(), strict=True)
        relabelled = [seq for seq, fraud in labels if fraud or seq in store.ring_of]
        high = scores[today] >= DEFAULT_THRESHOLD
        changed, low_scored = [*seqs[today[high]].tolist(), *relabelled], seqs[today[~high]].tolist()
        changes = update_rings(history, store, changed, DEFAULT_THRESHOLD, now, low_scored)
        store.apply(changes)
        joined = np.array([seq for change in changes for seq in (*change.added, *change.implicated)], np.int64)
        for seq in joined[history.labels(history.rows_of(joined), now) == UNKNOWN].tolist():
            replay.first_alerted.setdefault(seq, (int(days[today[0]]), store.ring_of[seq]))
    return replay
