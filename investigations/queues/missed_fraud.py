"""The estimate of the fraud that lies below the line, from the verdicts on the daily samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from django.db.models import QuerySet

from investigations.models import Alert, Draw, Pick, Queue, Verdict
from investigations.queues.weighted_sampling import Interval, share_of
from scoring.db.bulk_sql import among


@dataclass(frozen=True)
class MissedFraud:
    """The fraud that lay below the line on an average day, as review would have judged it.

    It is a level and no daily flow: an alert that waits for a week is part of it on each of those days.
    """

    days: int  # on which someone opened the queue, with or without overflow
    overflow_days: int
    picked: int
    reviewed: int
    confirmed: int
    below_line: float  # alerts on an average day, in the queues that the estimate covers
    unsampled: float  # the same in the others, which have no decided pick
    share: Interval | None = None  # None until a pick is decided
    alerts: Interval | None = None
    money: Interval | None = None


def missed_fraud(since: datetime, queue: Queue | None = None) -> MissedFraud:
    """Every queue is averaged over the same days, so an alert that changes queue weighs no more for it."""
    in_period = list(Draw.objects.filter(day__gte=since.date()).defer("alerts"))
    days = len({made.day for made in in_period})
    draws = [made for made in in_period if made.population and (queue is None or made.queue_id == queue.pk)]
    picks = Pick.objects.filter(draw__in=among(made.pk for made in draws))
    verdicts = _verdicts(picks)
    chances = _chances_of_review(draws, list(picks), verdicts)
    answered = {pick.draw_id for pick in chances}
    covered_queues = {made.queue_id for made in draws if made.pk in answered}
    covered = [made for made in draws if made.queue_id in covered_queues]
    fraud = np.array([verdicts[pick.alert_id] == Verdict.FRAUD for pick in chances], bool)
    counts = MissedFraud(
        days=days,
        overflow_days=len({made.day for made in draws}),
        picked=len(picks),
        reviewed=len(fraud),
        confirmed=int(fraud.sum()),
        below_line=sum(made.population / days for made in covered),
        unsampled=sum(made.population / days for made in draws if made.queue_id not in covered_queues),
    )
    if not chances:
        return counts
    stakes, weighted = np.array([pick.at_stake for pick in chances]), np.array(list(chances.values()))
    share = share_of(fraud, np.ones(len(fraud)), weighted)
    money = share_of(fraud, stakes, weighted).times(sum(made.at_stake / days for made in covered))
    return replace(counts, share=share, alerts=share.times(counts.below_line), money=money)


def _chances_of_review(draws: Sequence[Draw], picks: Sequence[Pick], verdicts: dict[int, str]) -> dict[Pick, float]:
    """Of the decided picks. They stand in for their draw's undecided ones, and for their queue's days with none."""
    samples = defaultdict(list)
    for pick in picks:
        samples[pick.draw_id].append(pick)
    decided = {made: [pick for pick in samples[made.pk] if verdicts[pick.alert_id]] for made in draws}
    below, answered = defaultdict[int, int](int), defaultdict[int, int](int)
    for made, sample in decided.items():
        below[made.queue_id] += made.population
        answered[made.queue_id] += made.population if sample else 0
    chances = {}
    for made, sample in decided.items():
        for pick in sample:
            in_draw, in_queue = len(sample) / len(samples[made.pk]), answered[made.queue_id] / below[made.queue_id]
            chances[pick] = pick.probability * in_draw * in_queue
    return chances


def _verdicts(picks: QuerySet[Pick]) -> dict[int, str]:
    """By picked alert. One that was merged has the verdict of the alert that it became."""
    verdicts, current = dict[int, str](), {pk: pk for pk in picks.values_list("alert", flat=True)}
    while current:
        rows = Alert.objects.filter(pk__in=among(current.values())).values_list("pk", "verdict", "merged_into")
        found = {pk: (verdict, merged_into) for pk, verdict, merged_into in rows}
        verdicts |= {picked: found[pk][0] for picked, pk in current.items()}
        current = {picked: merged_into for picked, pk in current.items() if (merged_into := found[pk][1])}
    return verdicts
