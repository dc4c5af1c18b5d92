"""The random share of each budget that goes below the line, and what it says about the fraud down there."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.db import transaction

from accounts import audit
from investigations.budgets import Budget, in_line, midnight, todays_budgets
from investigations.estimation import Interval, draw, share_of
from investigations.models import Alert, Draw, Pick, Policy, Queue, Verdict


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
    return [budget for budget in wanting if in_line(budget.queue)[len(budget.ranked) :].exists()]


def _draw(budget: Budget, today: date) -> None:
    size = _room(budget)
    below = in_line(budget.queue).values_list("pk", "at_stake")[len(budget.ranked) - size :]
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
class Missed:
    """The fraud that lay below the line on an average day, as review would have judged it."""

    days: int
    picked: int
    reviewed: int
    confirmed: int
    below_line: float = 0  # alerts on an average day
    share: Interval | None = None  # None until a pick is decided
    alerts: Interval | None = None
    money: Interval | None = None


def missed_fraud(since: datetime, queue: Queue | None = None) -> Missed:
    picks = Pick.objects.filter(draw__day__gte=since.date()).select_related("draw", "alert")
    by_draw: dict[Draw, list[tuple[Pick, str]]] = defaultdict(list)
    for pick in picks.filter(draw__queue=queue) if queue else picks:
        by_draw[pick.draw].append((pick, _verdict(pick.alert)))
    picked = sum(map(len, by_draw.values()))
    answers, answered = [], []
    for made, sample in by_draw.items():
        if decided := [(pick, verdict) for pick, verdict in sample if verdict]:
            answered.append(made)
            # Those that were decided stand in for the draw's other picks.
            rate = len(decided) / len(sample)
            answers += [(pick.probability * rate, pick.at_stake, verdict == Verdict.FRAUD) for pick, verdict in decided]
    if not answers:
        return Missed(0, picked, 0, 0)
    chances, stakes, fraud = map(np.array, zip(*answers, strict=True))
    days = len({made.day for made in answered})
    below_line, at_stake = (sum(getattr(made, name) for made in answered) / days for name in ("population", "at_stake"))
    share = share_of(fraud, np.ones(len(fraud)), chances)
    money = share_of(fraud, stakes, chances).times(at_stake)
    return Missed(days, picked, len(fraud), int(fraud.sum()), below_line, share, share.times(below_line), money)


def _verdict(alert: Alert) -> str:
    while alert.merged_into:
        alert = alert.merged_into
    return alert.verdict if alert.state == Alert.State.DECIDED else ""
