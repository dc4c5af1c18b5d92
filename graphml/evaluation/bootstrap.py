"""The block bootstrap for 95% intervals of average precision. Frauds come in clusters, so clusters are resampled."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphml.history.events import NO_ENTITY, Floats, Ints
from graphml.history.index import History
from graphml.history.layout import party_link

SEED = 0
REPLICATES = 1000
FEWEST_DAYS = 10
MOST_BLOCKS = 200
FEWEST_BLOCKS_WITH_FRAUD = 3
_AT_ONCE = 100


def resampling_blocks(history: History, rows: Ints, source: str | None = None) -> tuple[str, Ints]:
    """What is resampled, and each row's block. A few days say too little about days, so then it is payers."""
    unit, clusters = "day", history.days[rows]
    if len(np.unique(clusters)) < FEWEST_DAYS:
        unit, clusters = "transaction", rows
        if history.schema.links_of(source):
            party, link = history.parties(rows), party_link(history.schema, source)
            unit, clusters = history.schema.links[link].key, np.where(party == NO_ENTITY, ~rows, party)
    distinct, places = np.unique(clusters, return_inverse=True)
    # Whole clusters dealt at random into blocks vary as the clusters do, at a bounded cost.
    return unit, (np.random.default_rng(SEED).permutation(len(distinct)) % MOST_BLOCKS)[places]


def draw_blocks(blocks: Ints) -> Floats:
    """[blocks, REPLICATES]: how often each block is drawn. Scores that share the draws are paired."""
    count = int(blocks.max(initial=0)) + 1
    return np.random.default_rng(SEED).multinomial(count, np.full(count, 1 / count), REPLICATES).T.astype(np.float64)


def resampled_ap(fraud: NDArray[np.bool_], scores: Floats, blocks: Ints, draws: Floats) -> Floats:
    """Average precision in each replicate that holds fraud. There are none if too few blocks hold any."""
    if fraud.all() or len(np.unique(blocks[fraud])) < FEWEST_BLOCKS_WITH_FRAUD:
        return np.zeros(0)
    # Precision counts only where a fraud is found, so rows are tallied between the frauds' scores.
    thresholds = np.unique(-scores[fraud])
    steps = np.searchsorted(thresholds, -scores)
    frauds, flagged = (
        csr_array((np.ones(kept.sum()), (steps[kept], blocks[kept])), (len(thresholds), len(draws)))
        for kept in (fraud, steps < len(thresholds))
    )
    replicates = []
    for first in range(0, draws.shape[1], _AT_ONCE):
        weights = draws[:, first : first + _AT_ONCE]
        found = frauds @ weights
        caught = found.cumsum(axis=0)
        gained = (found * caught / np.maximum((flagged @ weights).cumsum(axis=0), 1)).sum(axis=0)
        replicates.append(gained[caught[-1] > 0] / caught[-1][caught[-1] > 0])
    return np.concatenate(replicates)


def interval(replicates: Floats) -> list[float] | None:
    """The middle 95%."""
    return np.quantile(replicates, (0.025, 0.975)).tolist() if len(replicates) else None
