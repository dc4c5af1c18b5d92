"""The team lead's view: the backlog, its deadlines, the results, and what another budget would catch."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone
from rest_framework import serializers

from investigations.models import Queue
from investigations.queues.below_the_line import draw_samples
from investigations.queues.budgets import Budget, midnight, open_alerts
from investigations.queues.filters import warning_time
from investigations.queues.missed_fraud import MissedFraud, missed_fraud
from investigations.queues.team_results import TeamResults, results_since
from investigations.serializer_fields import IdField

AGES = (0, 1, 3, 7, 30)  # days at which a band of age starts
LARGEST_MULTIPLE = 4
STEPS_PER_BUDGET = 20


class OverviewFilterSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=1, max_value=90, default=30, help_text="Today and the days before it.")
    queue = IdField(required=False)


@dataclass(frozen=True)
class Backlog:
    """A queue's open alerts, the snoozed among them."""

    queue: int | None
    name: str
    open: int
    at_stake: float
    expected_loss: float
    oldest: datetime | None
    overdue: int
    due_soon: int  # in the last third of their time, and not yet overdue
    daily_budget: int
    decided_today: int

    @property
    def at_risk(self) -> int:
        return self.overdue + self.due_soon

    @property
    def days_to_clear(self) -> float:
        """If nothing more arrived."""
        return self.open / self.daily_budget


@dataclass(frozen=True)
class AgeBand:
    from_days: int
    to_days: int | None
    alerts: int


@dataclass(frozen=True)
class BudgetScenario:
    """What a day's work would cover of the alerts that are open now, taken from the top."""

    multiple: float  # of the present budget
    alerts: int
    hours: float
    expected_loss: float
    share: float  # of the backlog's expected loss


@dataclass(frozen=True)
class Overview:
    days: int
    backlog: Backlog
    queues: list[Backlog]
    ages: list[AgeBand]
    results: TeamResults
    missed: MissedFraud
    budget_curve: list[BudgetScenario]


def overview(days: int, queue: Queue | None = None) -> Overview:
    budgets = [budget for budget in draw_samples() if queue in (None, budget.queue)]
    wanted, start = Q(queue=queue) if queue else Q(), midnight() - timedelta(days=days - 1)
    queues = list(map(_backlog, budgets))
    whole = _together(queues)
    curve = _curve(budgets, whole.expected_loss)
    ages = _ages(wanted, whole.open)
    return Overview(days, whole, queues, ages, results_since(start, days, wanted), missed_fraud(start, queue), curve)


def _backlog(budget: Budget) -> Backlog:
    queue, now = budget.queue, timezone.now()
    alerts = open_alerts().filter(queue=queue)
    figures = alerts.aggregate(
        open=Count("*"), at_stake=Sum("at_stake", default=0), expected_loss=Sum("expected_loss", default=0)
    )
    figures |= alerts.aggregate(oldest=Min("created_at"))  # alone, it is one look-up
    overdue = alerts.filter(due_at__lte=now).count()
    soon = alerts.filter(due_at__gt=now, due_at__lte=now + warning_time(queue)).count()
    return Backlog(
        queue.pk,
        queue.name,
        **figures,
        overdue=overdue,
        due_soon=soon,
        daily_budget=budget.daily,
        decided_today=budget.used,
    )


def _together(queues: list[Backlog]) -> Backlog:
    added = ("open", "at_stake", "expected_loss", "overdue", "due_soon", "daily_budget", "decided_today")
    oldest = min((each.oldest for each in queues if each.oldest), default=None)
    return Backlog(None, "All", oldest=oldest, **{name: sum(getattr(each, name) for each in queues) for name in added})


def _ages(wanted: Q, total: int) -> list[AgeBand]:
    now, alerts = timezone.now(), open_alerts().filter(wanted)
    starts = [now - timedelta(days=days) for days in AGES[1:]]
    bands = [Q(created_at__lte=start, created_at__gt=end) for start, end in pairwise(starts)]
    counts = [alerts.filter(band).count() for band in (Q(created_at__gt=starts[0]), *bands)]
    counts.append(max(total - sum(counts), 0))
    return list(map(AgeBand, AGES, [*AGES[1:], None], counts))


def _curve(budgets: list[Budget], whole: float) -> list[BudgetScenario]:
    """Every queue's budget is scaled alike, and part of an alert counts in part."""
    multiples = np.arange(LARGEST_MULTIPLE * STEPS_PER_BUDGET + 1) / STEPS_PER_BUDGET
    caught = np.zeros(len(multiples))
    for budget in budgets:
        losses = open_alerts().filter(queue=budget.queue).values_list("expected_loss", flat=True)
        totals = np.cumsum([0.0, *losses[: budget.daily * LARGEST_MULTIPLE]])
        caught += np.interp(multiples * budget.daily, np.arange(len(totals)), totals)
    alerts = sum(budget.daily for budget in budgets)
    hours = sum(budget.daily * budget.minutes_per_alert for budget in budgets) / 60
    return [
        BudgetScenario(multiple, round(multiple * alerts), multiple * hours, loss, min(loss / whole, 1) if whole else 0)
        for multiple, loss in zip(multiples.tolist(), caught.tolist(), strict=True)
    ]
