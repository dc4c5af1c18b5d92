"""Rings kept in memory and updated day by day, as an installation would update its stored ones."""

import numpy as np

from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.history.layout import DAY_START
from graphml.models.names import DEFAULT_THRESHOLD
from graphml.progress import Progress
from graphml.rings.update import update_rings


def replay_rings(history: History, rows: Ints, scores: Floats, progress: Progress) -> dict[int, int]:
    """The ring of each transaction that ends up in one, by seq. Rings are numbered from 1 as they open."""
    seqs, days = history.seqs[rows], history.index.rows[rows, DAY_START]
    order = np.argsort(days, kind="stable")
    by_day = np.split(order, np.flatnonzero(np.diff(days[order])) + 1)
    score_of: dict[int, float] = {}
    ring_of: dict[int, int] = {}
    members: list[list[int]] = [[]]
    for done, today in enumerate(by_day):
        progress("Finding rings", done / len(by_day))
        fresh = seqs[today].tolist()
        score_of.update(zip(fresh, scores[today].tolist(), strict=True))
        for change in update_rings(history, ring_of, score_of, fresh, DEFAULT_THRESHOLD):
            if change.ring is None:
                members.append([])
            ring = change.ring or len(members) - 1
            joining = [*change.added, *(seq for absorbed in change.absorbed for seq in members[absorbed])]
            members[ring] += joining
            ring_of.update(dict.fromkeys(joining, ring))
    return ring_of
