"""The order of work, and where the day's budget cuts it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone

from investigations.models import Alert, Policy
from investigations.rows import current_schema


@dataclass(frozen=True)
class Budget:
    daily: int
    used: int

    @property
    def left(self) -> int:
        """How many open alerts lie above the line."""
        return max(self.daily - self.used, 0)


def open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(state=Alert.State.OPEN).order_by("-expected_loss", "pk")


def todays_budget() -> Budget:
    """The day is the wall clock's, in the mapping's time zone."""
    now = timezone.now().astimezone(ZoneInfo(current_schema().timezone))
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    return Budget(Policy.current().daily_budget, Alert.objects.filter(decided_at__gte=midnight).count())
