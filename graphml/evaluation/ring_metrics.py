"""Precision, recall and F1 of the rings that a backtest found, and the alerts that they save."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.evaluation.backtest import Backtest
from graphml.history.events import NO_ENTITY
from graphml.models.catalogue import DEFAULT_THRESHOLD
from graphml.rings.patterns import describe_ring

SMALLEST_RING = 4  # test transactions
SAME_RING = 0.5  # a Jaccard overlap above this is a match, and so a ring has one match at most


def match_rings(true_rings: pl.DataFrame, found_rings: pl.DataFrame) -> dict[str, Any]:
    """Both have the `row` and `ring` of each member in the test period."""
    true, found = (
        rings.with_columns(size=pl.len().over("ring")).filter(pl.col("size") >= SMALLEST_RING)
        for rings in (true_rings, found_rings)
    )
    overlaps = true.join(found, "row").group_by("ring", "size", "ring_right", "size_right").len()
    matches = overlaps.filter(pl.col("len") > SAME_RING * (pl.col("size") + pl.col("size_right") - pl.col("len")))
    true_count, found_count = true["ring"].n_unique(), found["ring"].n_unique()
    # True rings may overlap, and then several can match one that was found.
    matched = min(matches["ring"].n_unique(), matches["ring_right"].n_unique())
    return {
        "true": true_count,
        "found": found_count,
        "matched": matched,
        "precision": matched / found_count if found_count else None,
        "recall": matched / true_count if true_count else None,
        "f1": 2 * matched / (true_count + found_count) if true_count + found_count else None,
    }


def count_patterns(backtest: Backtest) -> dict[str, int]:
    history = backtest.dataset.history
    now = int(history.times[backtest.rows].max())
    rings = (history.rows_of(np.array(sorted(seqs))) for seqs in backtest.replay.store.members.values() if seqs)
    return dict(Counter(describe_ring(history, rows, now).pattern.value for rows in rings).most_common())


def workload(backtest: Backtest, fraud: NDArray[np.bool_]) -> dict[str, Any]:
    """The alerts of an analyst who clears the queue each day, so that a ring counts again on each day that it grows."""
    history, rows = backtest.dataset.history, backtest.rows
    payers = history.parties(rows)
    alerted = [(seq, day, ring) for seq, (day, ring) in backtest.replay.first_alerted.items()]
    first_alerted = pl.DataFrame(alerted, dict.fromkeys(("seq", "ringed_on", "ring"), pl.Int64), orient="row")
    table = pl.DataFrame(
        {
            "seq": history.seqs[rows],
            "day": history.days[rows],
            "payer": np.where(payers == NO_ENTITY, -1 - rows, payers),
            "flagged": backtest.scores[backtest.name] >= DEFAULT_THRESHOLD,
            "fraud": fraud,
        }
    ).join(first_alerted, "seq", how="left")
    flagged = table.filter("flagged")
    # One that was flagged on an earlier day has been reviewed by the time it joins.
    in_ring = pl.col("ring").is_not_null() & (~pl.col("flagged") | (pl.col("ringed_on") == pl.col("day")))
    ringed, alone = table.filter(in_ring), flagged.filter(~in_ring)

    def figures(alerts: int, frauds: float) -> dict[str, Any]:
        return {"alerts": alerts, "frauds": int(frauds), "alerts_per_fraud": alerts / frauds if frauds else None}

    caught = int(flagged["fraud"].sum())
    with_rings = ringed.n_unique(["ringed_on", "ring"]) + alone.n_unique(["day", "payer"])
    return {
        "threshold": DEFAULT_THRESHOLD,
        "with_rings": figures(with_rings, int(ringed["fraud"].sum()) + int(alone["fraud"].sum())),
        "without_rings": figures(flagged.n_unique(["day", "payer"]), caught),
        "by_transaction": figures(len(flagged), caught),
    }
