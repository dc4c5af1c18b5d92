"""Precision and recall by week, from daily counts that grow as labels arrive."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

MATURE = 0.8  # the share of a week's rows that have a label


@dataclass(frozen=True)
class ScoredWeek:
    start: date  # a Monday
    scored: int
    flagged: int
    frauds: int
    labelled: float
    precision: float | None  # among the flagged rows that have a label
    recall: float | None

    @property
    def mature(self) -> bool:
        return self.labelled >= MATURE


def tally_key(flagged: bool, fraud: bool | None) -> str:
    """What a scored row is counted under. `fraud` is None while it has no label."""
    label = {True: "fraud", False: "legitimate", None: "unknown"}[fraud]
    return f"{'flagged' if flagged else 'passed'} {label}"


def weekly_performance(days: Mapping[date, Mapping[str, int]], legitimate_before: date = date.min) -> list[ScoredWeek]:
    """Unlabelled rows of the days before `legitimate_before` count as legitimate."""
    totals: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for day, counts in days.items():
        for name, count in counts.items():
            matured = name.replace("unknown", "legitimate") if day < legitimate_before else name
            totals[day - timedelta(day.weekday())][matured] += count
    return [_week(start, counts) for start, counts in sorted(totals.items()) if counts.total()]


def _week(start: date, counts: Counter[str]) -> ScoredWeek:
    caught, wrong, waiting = (counts[tally_key(True, fraud)] for fraud in (True, False, None))
    frauds, unlabelled = caught + counts[tally_key(False, True)], waiting + counts[tally_key(False, None)]
    return ScoredWeek(
        start,
        scored=counts.total(),
        flagged=caught + wrong + waiting,
        frauds=frauds,
        labelled=1 - unlabelled / counts.total(),
        precision=caught / (caught + wrong) if caught + wrong else None,
        recall=caught / frauds if frauds else None,
    )
