"""The daily count and random sample below the line, where a queue's budget ends in its ranked alerts."""

from datetime import date

import numpy as np
from django.db import transaction

from accounts import audit
from investigations.models import Alert, Draw, Pick, Policy
from investigations.queues.budgets import Budget, midnight, ranking_candidates, todays_budgets
from investigations.queues.weighted_sampling import draw

Stage = Draw.Stage


def draw_samples() -> list[Budget]:
    """Today's budgets. A queue's sample is drawn when someone first finds it overflowing, and stands for the day."""
    today, budgets = midnight().date(), todays_budgets()
    if not _due(budgets, today) or not Alert.objects.exists():
        return budgets
    with transaction.atomic():
        Policy.lock()
        Draw.objects.filter(day__lt=today, alerts__isnull=False).update(alerts=None)
        for budget, stage in _due(todays_budgets(), today):
            _draw(budget, stage, today)
    return todays_budgets()


def _room(budget: Budget) -> int:
    """Picks that were left over from earlier days take up today's places."""
    return max(min(budget.sample_size - budget.picks_decided, budget.left) - len(budget.picks), 0)


def _due(budgets: list[Budget], today: date) -> list[tuple[Budget, Stage]]:
    """The queues that have reached a later stage than today's draw records."""
    recorded = dict(Draw.objects.filter(day=today).values_list("queue", "stage"))
    reached = [(budget, _stage(budget)) for budget in budgets if recorded.get(budget.queue.pk) != Stage.SAMPLED]
    return [(budget, stage) for budget, stage in reached if stage > recorded.get(budget.queue.pk, -1)]


def _stage(budget: Budget) -> Stage:
    if not ranking_candidates(budget.queue)[len(budget.ranked) :].exists():
        return Stage.NO_OVERFLOW
    return Stage.SAMPLED if _room(budget) else Stage.COUNTED


def _draw(budget: Budget, stage: Stage, today: date) -> None:
    below = _uncounted_below(budget, today) if stage != Stage.NO_OVERFLOW else {}
    ids, stakes = list(below), list(below.values())
    figures = {"stage": stage, "population": len(ids), "at_stake": sum(stakes), "alerts": ids}
    made, _ = Draw.objects.update_or_create(figures, queue=budget.queue, day=today)
    if stage != Stage.SAMPLED or not below:
        return
    picks = [
        Pick(draw=made, alert_id=ids[place], probability=probability, at_stake=stakes[place])
        for place, probability in draw(np.array(stakes), _room(budget), np.random.default_rng())
    ]
    Pick.objects.bulk_create(picks, batch_size=1000)
    Alert.objects.filter(picks__draw=made).update(sampled=True)
    chances = {pick.alert_id: pick.probability for pick in picks}
    audit.record(None, "queue.sampled", budget.queue, population=len(ids), probabilities=chances)


def _uncounted_below(budget: Budget, today: date) -> dict[int, float]:
    """The money at stake by alert, without those that came here after another queue had counted them today."""
    others = Draw.objects.filter(day=today).exclude(queue=budget.queue).values_list("alerts", flat=True)
    counted = {pk for ids in others for pk in ids or ()}
    below = ranking_candidates(budget.queue).values_list("pk", "at_stake")[len(budget.ranked) - _room(budget) :]
    return {pk: at_stake for pk, at_stake in below if pk not in counted}
