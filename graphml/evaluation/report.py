"""A backtest's figures, as report.json holds them. docs/backtest.md describes each."""

from dataclasses import asdict
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from graphml.clock import to_datetime
from graphml.data.rejections import describe_rejection
from graphml.evaluation.backtest import Backtest
from graphml.evaluation.bootstrap import draw_blocks, resampling_blocks
from graphml.evaluation.budget import DailyQueue, budgets_around, default_budget
from graphml.evaluation.cohorts import COHORTS, find_cohorts
from graphml.evaluation.comparison import ScoreComparison
from graphml.evaluation.conclusions import PRESENT, conclusions, warnings
from graphml.evaluation.distributions import calibration, histogram
from graphml.evaluation.ground_truth import final_labels, fraud_groups
from graphml.evaluation.leakage import find_leaky_columns
from graphml.evaluation.metrics import ranking_quality
from graphml.evaluation.ring_metrics import count_patterns, match_rings, workload
from graphml.history.days import midnight
from graphml.history.events import BAD, DECLINED, GOOD, UNKNOWN, Floats
from graphml.history.layout import party_link

FORMAT = 1
LISTED_REJECTIONS = 20


def build_report(
    backtest: Backtest, budget: int | None = None, true_rings: pl.DataFrame | None = None
) -> dict[str, Any]:
    """`budget` is how many transactions are reviewed a day, and `true_rings` comes from `read_true_rings`."""
    dataset, mapping = backtest.dataset, backtest.mapping
    evaluator = _Evaluator(backtest, budget, true_rings)
    report = {
        "format": FORMAT,
        "model": backtest.name,
        "file": {
            "rows": int(dataset.history.is_of(mapping.source).sum()),
            "rejected": len(dataset.rejected),
            "first_rejections": [describe_rejection(*row) for row in dataset.rejected.head(LISTED_REJECTIONS).rows()],
            "undated": dataset.undated,
            "timezone": mapping.timezone,
            "currency": mapping.base_currency,
            "moves_money": mapping.moves_money,
            "entities": [link.key for link in mapping.graph_schema.written_links],
            "also": [asdict(source) for source in dataset.also],
        },
        "test": evaluator.test_period(),
        "rings": evaluator.rings(),
        "workload": workload(backtest, evaluator.fraud),
        "scores": {name: evaluator.score(name) for name in evaluator.scores},
        "gains": {
            name: evaluator.overall.gain(backtest.name, name) for name in evaluator.scores if name != backtest.name
        },
        "cohorts": evaluator.cohorts(),
        "giveaways": find_leaky_columns(dataset, mapping, midnight(backtest.split.test_from, mapping.timezone)),
        "training": {name: model.metrics | {"weights": model.blend.weights} for name, model in backtest.models.items()},
    }
    return report | {"conclusions": conclusions(report), "warnings": warnings(report)}


class _Evaluator:
    def __init__(self, backtest: Backtest, budget: int | None, true_rings: pl.DataFrame | None) -> None:
        dataset, history, rows = backtest.dataset, backtest.dataset.history, backtest.rows
        self.backtest, self.history = backtest, history
        self.scores = dict(backtest.scores)
        if dataset.present_scores is not None:
            self.scores[PRESENT] = dataset.present_scores[rows]
        self.labels = final_labels(dataset, rows)
        self.labelled, self.fraud = self.labels != UNKNOWN, self.labels == BAD
        # Where only fraud has labels, any score would seem perfectly precise, and far too low.
        self.has_legitimate = bool((self.labels == GOOD).any())
        self.days = history.days[rows]
        self.budget = budget or default_budget(len(rows), len(np.unique(self.days)))
        # An attempt moved no money, and some exports write every debit with a minus.
        moved = self.fraud & (history.results[rows] != DECLINED)
        self.losses = np.where(moved, np.abs(dataset.amounts.gather(rows).to_numpy()), 0)

        rings = fraud_groups(dataset, rows, self.labels) if true_rings is None else true_rings
        rings = rings.filter(np.isin(rings["row"].to_numpy(), rows))
        self.true_rings = None if true_rings is None else rings
        self.members, self.member_rings = np.searchsorted(rows, rings["row"].to_numpy()), rings["ring"].to_numpy()

        self.rankings = {name: _blanks_last(scores) for name, scores in self.scores.items()}
        self.resampled_by, blocks = resampling_blocks(history, rows[self.labelled], backtest.mapping.source)
        judged = {name: ranking[self.labelled] for name, ranking in self.rankings.items()}
        self.overall = ScoreComparison(self.fraud[self.labelled], judged, blocks, draw_blocks(blocks))

    def test_period(self) -> dict[str, Any]:
        split, zone = self.backtest.split, ZoneInfo(self.backtest.mapping.timezone)
        _, frauds_by_day = np.unique(self.days[self.fraud], return_counts=True)
        return {
            **{option: day and day.isoformat() for option, day in vars(split).items()},
            "first_day": to_datetime(self.days.min()).astimezone(zone).date().isoformat(),
            "last_day": to_datetime(self.days.max()).astimezone(zone).date().isoformat(),
            "days": len(np.unique(self.days)),
            "rows": len(self.labels),
            "labelled": int(self.labelled.sum()),
            "unlabelled": int((~self.labelled).sum()),
            "frauds": int(self.fraud.sum()),
            "fraud_amount": round(float(self.losses.sum()), 2),
            "daily_budget": self.budget,
            "best_recall": _share(np.minimum(frauds_by_day, self.budget).sum(), self.fraud.sum()),
            "resampled_by": self.resampled_by,
        }

    def rings(self) -> dict[str, Any]:
        ring_of = self.backtest.ring_of
        ringed = np.isin(self.history.seqs[self.backtest.rows], np.fromiter(ring_of, np.int64))
        rows = self.backtest.rows[ringed]
        found = {"row": rows, "ring": [ring_of[seq] for seq in self.history.seqs[rows].tolist()]}
        members = pl.DataFrame(found, dict.fromkeys(found, pl.Int64))
        return {
            "source": "labels" if self.true_rings is None else "file",
            "quality": None if self.true_rings is None else match_rings(self.true_rings, members),
            "patterns": count_patterns(self.backtest),
            "count": len(np.unique(self.member_rings)),
            "found": len(set(ring_of.values())),
            "found_rows": int(ringed.sum()),
            "found_labelled": int((ringed & self.labelled).sum()),
            "found_frauds": int((ringed & self.fraud).sum()),
        }

    def score(self, name: str) -> dict[str, Any]:
        scores, model = self.scores[name], self.backtest.models.get(name)
        can_calibrate = model is not None and not model.metrics.get("unsupervised") and self.has_legitimate
        return self.overall.quality(name) | {
            "ap_if_unlabelled_are_legitimate": ranking_quality(self.fraud, self.rankings[name])["ap"],
            "blank": int(np.isnan(scores).sum()),
            "budget": self._at_budget(DailyQueue.rank(self.days, self.rankings[name])),
            "calibration": calibration(self.overall.fraud, scores[self.labelled]) if can_calibrate else None,
            "histogram": histogram(self.labels, scores, (0, 1) if model else None),
            "curves": self.overall.curves(name),
        }

    def _at_budget(self, queue: DailyQueue) -> dict[str, Any]:
        """Rows without a label take up places too: nobody knows on the day which rows will get one."""
        reviewed, frauds = queue.reviewed(self.budget), queue.take(np.flatnonzero(self.fraud))
        caught, money = float(reviewed[self.fraud].sum()), float((reviewed * self.losses).sum())
        budgets = budgets_around(self.budget)
        return {
            "reviewed": round(reviewed.sum()),
            "frauds": caught,
            "precision": _share(caught, reviewed[self.labelled].sum()) if self.has_legitimate else None,
            "recall": _share(caught, self.fraud.sum()),
            "amount": round(money, 2),
            "amount_share": _share(money, self.losses.sum()),
            "rings_flagged": queue.take(self.members).rings_reached(self.member_rings, self.budget),
            "curve": {
                "budget": budgets.tolist(),
                "recall": [_share(frauds.reviewed(budget).sum(), self.fraud.sum()) for budget in budgets],
            },
        }

    def cohorts(self) -> dict[str, Any]:
        history, source, cohorts = self.history, self.backtest.mapping.source, {}
        with_graph = "trees" if self.backtest.name == "flat" else self.backtest.name
        for name, members in find_cohorts(history, self.backtest.rows[self.labelled], source).items():
            comparison, (title, definition) = self.overall.within(members), COHORTS[name]
            party = history.schema.links[party_link(history.schema, source)]
            cohorts[name] = {
                "title": title,
                "definition": definition.format(party="payer" if party.role == "payer" else party.key),
                "rows": int(members.sum()),
                "frauds": int(comparison.fraud.sum()),
                "scores": {each: comparison.quality(each) for each in self.scores},
            }
            if {with_graph, "flat"} <= self.scores.keys():
                gain = comparison.gain(with_graph, "flat")
                cohorts[name] |= {"with_graph": with_graph, "without_graph": "flat", "graph_gain": gain}
        return cohorts


def _blanks_last(scores: Floats) -> Floats:
    """The same order on a plain scale, with blanks tied at the bottom."""
    return pl.Series(scores).fill_nan(None).rank("dense").fill_null(0).cast(pl.Float64).to_numpy()


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
