"""Sampling below the line, where a queue's daily budget ends in its ranked alerts, and the estimate of fraud missed."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit
from investigations.models import Alert, Draw, Pick, Policy, Queue, Verdict
from investigations.queues.budgets import Budget, midnight, ranking_candidates, todays_budgets
from investigations.queues.weighted_sampling import Interval, draw, share_of
from scoring.db.bulk_sql import among


def draw_samples() -> list[Budget]:
    """Today's budgets. A queue's sample is drawn when someone first finds it overflowing, and stands for the day."""
    today, budgets = midnight().date(), todays_budgets()
    if not _due(budgets, today):
        return budgets
    with transaction.atomic():
        Policy.lock()
        for budget in _due(todays_budgets(), today):
            _draw(budget, today)
    return todays_budgets()


def _room(budget: Budget) -> int:
    """Picks that were left over from earlier days take up today's places."""
    return min(budget.sample_size - budget.picks_decided, budget.left) - len(budget.picks)


def _due(budgets: list[Budget], today: date) -> list[Budget]:
    drawn = set(Draw.objects.filter(day=today).values_list("queue", flat=True))
    wanting = [budget for budget in budgets if budget.queue.pk not in drawn and _room(budget) > 0]
    return [budget for budget in wanting if ranking_candidates(budget.queue)[len(budget.ranked) :].exists()]


def _draw(budget: Budget, today: date) -> None:
    size = _room(budget)
    below = ranking_candidates(budget.queue).values_list("pk", "at_stake")[len(budget.ranked) - size :]
    ids, stakes = zip(*below, strict=True)
    made = Draw.objects.create(queue=budget.queue, day=today, population=len(ids), at_stake=sum(stakes))
    picks = [
        Pick(draw=made, alert_id=ids[place], probability=probability, at_stake=stakes[place])
        for place, probability in draw(np.array(stakes), size, np.random.default_rng())
    ]
    Pick.objects.bulk_create(picks, batch_size=1000)
    Alert.objects.filter(picks__draw=made).update(sampled=True)
    chances = {pick.alert_id: pick.probability for pick in picks}
    audit.record(None, "queue.sampled", budget.queue, population=len(ids), probabilities=chances)


@dataclass(frozen=True)
class MissedFraud:
    """The fraud that lay below the line on an average day, as review would have judged it."""

    days: int
    picked: int
    reviewed: int
    confirmed: int
    below_line: float = 0  # alerts on an average day
    share: Interval | None = None  # None until a pick is decided
    alerts: Interval | None = None
    money: Interval | None = None


def missed_fraud(since: datetime, queue: Queue | None = None) -> MissedFraud:
    draws = Draw.objects.filter(Q(queue=queue) if queue else Q(), day__gte=since.date()).in_bulk()
    picks = Pick.objects.filter(draw__in=list(draws))
    by_draw: dict[Draw, list[tuple[Pick, str]]] = defaultdict(list)
    verdicts = _verdicts(picks)
    for pick in picks:
        by_draw[draws[pick.draw_id]].append((pick, verdicts.get(pick.alert_id, "")))
    picked = sum(map(len, by_draw.values()))
    answered = [made for made, sample in by_draw.items() if any(verdict for _, verdict in sample)]
    if not answered:
        return MissedFraud(0, picked, 0, 0)
    # Each queue is averaged over its own days, and a draw's decided picks stand in for its others.
    days_of, answers = Counter(made.queue_id for made in answered), []
    for made in answered:
        decided = [(pick, verdict) for pick, verdict in by_draw[made] if verdict]
        scale = days_of[made.queue_id] * len(decided) / len(by_draw[made])
        answers += [(pick.probability * scale, pick.at_stake, verdict == Verdict.FRAUD) for pick, verdict in decided]
    chances, stakes, fraud = map(np.array, zip(*answers, strict=True))
    days = len({made.day for made in answered})
    below_line = sum(made.population / days_of[made.queue_id] for made in answered)
    at_stake = sum(made.at_stake / days_of[made.queue_id] for made in answered)
    share = share_of(fraud, np.ones(len(fraud)), chances)
    money = share_of(fraud, stakes, chances).times(at_stake)
    return MissedFraud(days, picked, len(fraud), int(fraud.sum()), below_line, share, share.times(below_line), money)


def _verdicts(picks: QuerySet[Pick]) -> dict[int, str]:
    """By picked alert. One that was merged has the verdict of the alert that it became."""
    verdicts, current = dict[int, str](), {pk: pk for pk in picks.values_list("alert", flat=True)}
    while current:
        rows = Alert.objects.filter(pk__in=among(current.values())).values_list("pk", "verdict", "merged_into")
        found = {pk: (verdict, merged_into) for pk, verdict, merged_into in rows}
        verdicts |= {picked: found[pk][0] for picked, pk in current.items()}
        current = {picked: merged_into for picked, pk in current.items() if (merged_into := found[pk][1])}
    return verdicts
