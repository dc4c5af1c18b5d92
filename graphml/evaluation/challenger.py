"""A challenger's scores against the live model's, on the same rows and at one daily budget."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_datetime
from graphml.evaluation.bootstrap import FEWEST_BLOCKS_WITH_FRAUD, draw_blocks, interval, resampling_blocks
from graphml.evaluation.budget import DailyQueue, budgets_around
from graphml.evaluation.challenger_verdict import FEWEST_FRAUDS, undecided, verdict_on
from graphml.evaluation.comparison import ScoreComparison
from graphml.evaluation.ground_truth import END_OF_TIME
from graphml.history.events import BAD, DECLINED, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.queries import HistoryQueries


def compare_scores(history: History, rows: Ints, challenger: Floats, live: Floats, budget: int) -> dict[str, Any]:
    """Rows with no label count as not fraud: they use up reviews, and in recent days only fraud may have labels."""
    kept = ~history.voided[rows]
    rows, challenger, live = rows[kept], challenger[kept], live[kept]
    if not len(rows):
        return undecided("no transaction is newer than those that the two were fitted on")
    days, times = history.days[rows], history.times[rows]
    source = history.schema.sources[history.sources[rows[0]]]
    labels = history.labels(rows, END_OF_TIME, matured_by=history.now_of(source.name))
    fraud = labels == BAD
    losses = np.where(fraud & (history.results[rows] != DECLINED), np.abs(HistoryQueries(history).amounts(rows)), 0)
    scores = {"challenger": challenger, "live": live}
    queues = {name: DailyQueue.rank(days, each) for name, each in scores.items()}
    reviewed = {name: queue.reviewed(budget) for name, queue in queues.items()}
    _, blocks = resampling_blocks(history, rows)
    draws, budgets = draw_blocks(blocks), budgets_around(budget)
    ranking = ScoreComparison(fraud, scores, blocks, draws)

    def side(name: str) -> dict[str, Any]:
        caught, of_frauds = float(reviewed[name][fraud].sum()), queues[name].take(np.flatnonzero(fraud))
        return ranking.quality(name) | {
            "caught": caught,
            "recall": caught / int(fraud.sum()) if fraud.any() else None,
            "precision": caught / float(reviewed[name].sum()),
            "amount": round(float(reviewed[name] @ losses), 2),
            "mean_score": float(scores[name].mean()),
            "curve": [float(of_frauds.reviewed(each).mean()) for each in budgets] if fraud.any() else None,
        }

    figures: dict[str, Any] = {
        "rows": len(rows),
        "first_time": to_datetime(times.min()).isoformat(),
        "last_time": to_datetime(times.max()).isoformat(),
        "days": len(np.unique(days)),
        "frauds": int(fraud.sum()),
        "unlabelled": int((labels == UNKNOWN).sum()),
        "budget": budget,
        "budgets": budgets.tolist(),
        "agreement": float(np.minimum(reviewed["challenger"], reviewed["live"]).sum() / reviewed["live"].sum()),
        "challenger": side("challenger"),
        "live": side("live"),
    }
    if fraud.sum() < FEWEST_FRAUDS:
        return figures | undecided(f"it takes {FEWEST_FRAUDS} known frauds, and these rows have {fraud.sum()}")
    if (ap := ranking.gain("challenger", "live")) is None:
        return figures | undecided("all of these rows are fraud")
    gains = {
        "recall": _recall_gain(fraud, reviewed["challenger"] - reviewed["live"], blocks, draws),
        "ap": {"gain": ap["ap"], "interval": ap["interval"]},
    }
    return figures | {"gains": gains} | verdict_on(figures, gains)


def _recall_gain(fraud: NDArray[np.bool_], extra_reviews: Floats, blocks: Ints, draws: Floats) -> dict[str, Any]:
    frauds, gained = (np.bincount(blocks, each, len(draws)) for each in (fraud, extra_reviews * fraud))
    drawn = frauds @ draws
    replicates = (gained @ draws)[drawn > 0] / drawn[drawn > 0]
    enough = np.count_nonzero(frauds) >= FEWEST_BLOCKS_WITH_FRAUD
    return {"gain": float(gained.sum() / frauds.sum()), "interval": interval(replicates) if enough else None}
