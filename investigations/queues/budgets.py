"""The daily budget of each queue: how many alerts it has room for today, and which lie above the line."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db.models import Avg, Count, Q, QuerySet
from django.utils import timezone

from investigations.models import QUEUE_ORDER, Alert, Queue
from scoring.sources.mappings import installation_schema

LARGEST_BUDGET = 10_000
SMALLEST_SAMPLED = 3
PACE_PERIOD = timedelta(days=30)
FEWEST_TIMED = 20
# A decision in bulk, or by a script, takes no time that says anything about an analyst's pace.
TIMED = Q(handling_seconds__gte=1)


@dataclass(frozen=True)
class Budget:
    """One queue's budget today, in alerts, and the work that fills it."""

    queue: Queue
    day_start: datetime
    used: int  # alerts decided today
    picks_decided: int  # of those, the ones from the random sample
    picks: list[int]  # the sampled alerts that await a decision

    @cached_property
    def minutes_per_alert(self) -> float:
        """Measured on the days before today, so that the line holds still during the day."""
        earlier = decided_since(self.day_start - PACE_PERIOD).filter(decided_at__lt=self.day_start)
        timed = earlier.filter(TIMED, queue=self.queue).aggregate(count=Count("pk"), seconds=Avg("handling_seconds"))
        return float(timed["seconds"] / 60 if timed["count"] >= FEWEST_TIMED else self.queue.minutes_per_alert)

    @property
    def daily(self) -> int:
        """The day's budget as a number of alerts, also where it is set in hours."""
        in_hours = self.queue.budget_unit == Queue.Unit.HOURS
        alerts = self.queue.budget * 60 / self.minutes_per_alert if in_hours else self.queue.budget
        return min(max(math.floor(round(alerts, 6)), 1), LARGEST_BUDGET)

    @property
    def left(self) -> int:
        return max(self.daily - self.used, 0)

    @property
    def sample_size(self) -> int:
        least = 1 if self.queue.sample_share and self.daily >= SMALLEST_SAMPLED else 0
        return min(max(round(self.daily * self.queue.sample_share), least), self.daily // 2)

    @cached_property
    def waiting(self) -> int:
        """The queue's open alerts, the snoozed among them."""
        return open_alerts().filter(queue=self.queue).count()

    @cached_property
    def ranked(self) -> list[int]:
        """The alerts above the line, best first."""
        places = max(self.left - len(self.picks), 0)
        return list(ranking_candidates(self.queue).values_list("pk", flat=True)[:places])


def open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(state=Alert.State.OPEN).order_by(*QUEUE_ORDER)


def awake() -> Q:
    return ~Q(snoozed_until__gt=timezone.now())


def snoozed() -> Q:
    return Q(state=Alert.State.OPEN, snoozed_until__gt=timezone.now())


def escalated() -> Q:
    """The condition for open, escalated alerts. It is a range, since SQLite uses no index for "is not null"."""
    return Q(state=Alert.State.OPEN, escalated_at__gte=datetime.fromtimestamp(0, UTC))


def ranking_candidates(queue: Queue) -> QuerySet[Alert]:
    """The alerts that compete for a place above the line."""
    return open_alerts().filter(awake(), queue=queue).exclude(sampled=True)


def midnight() -> datetime:
    """The day is the wall clock's, in the mapping's time zone."""
    now = timezone.now().astimezone(ZoneInfo(installation_schema().timezone))
    return now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def decided_since(start: datetime) -> QuerySet[Alert]:
    return Alert.objects.filter(state=Alert.State.DECIDED, decided_at__gte=start)


def team_budget() -> int:
    """Alerts a day, over all queues."""
    return sum(budget.daily for budget in todays_budgets())


def todays_budgets() -> list[Budget]:
    """What was decided today in a queue that has since been removed counts for the default queue."""
    queues, start = Queue.in_use(), midnight()
    today = list(decided_since(start).values_list("queue", "sampled"))
    # `in` makes a comparison that SQLite looks up in an index, which a bare boolean is not.
    sampled = Alert.objects.filter(state=Alert.State.OPEN, sampled__in=[True]).filter(awake())
    picks = list(sampled.values_list("queue", "pk"))
    in_use = {queue.pk for queue in queues}
    today = [(owner if owner in in_use else queues[-1].pk, was_picked) for owner, was_picked in today]
    budgets = []
    for queue in queues:
        decided = [was_picked for owner, was_picked in today if owner == queue.pk]
        waiting = sorted(pk for owner, pk in picks if owner == queue.pk)
        budgets.append(Budget(queue, start, len(decided), sum(decided), waiting))
    return budgets
