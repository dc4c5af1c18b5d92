"""A filtered list of alerts, with today's work first."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, overload

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from accounts.models import User
from investigations.alerts.naming import alert_title
from investigations.models import Alert
from investigations.queues.budgets import Budget, awake, escalated
from investigations.queues.filters import ORDERS, matching, warning_time
from investigations.queues.order import todays_work
from investigations.queues.routing import PATTERNS
from investigations.rows import among

OPEN = Q(state=Alert.State.OPEN)


class Listed:
    """An alert as a row shows it."""

    def __init__(self, alert: Alert, explained: str | None, in_budget: bool) -> None:
        self.alert, self.in_budget = alert, in_budget
        self.title, self.pattern = alert_title(alert), PATTERNS.get(alert.pattern, alert.pattern)
        self.top_reason = alert.opened_for.partition("\n")[0] or explained or alert.summary

    @property
    def short_reason(self) -> str:
        """Without the subject's name at its start, which the row has already."""
        rest = self.top_reason.removeprefix(f"{self.title} ")
        return rest[:1].upper() + rest[1:] if rest != self.top_reason else rest

    @property
    def deadline(self) -> datetime | None:
        return self.alert.due_at if self.alert.is_open else None

    @property
    def is_due_soon(self) -> bool:
        queue = self.alert.queue
        return bool(queue and self.deadline and self.deadline - timezone.now() <= warning_time(queue))


def listed(ids: Sequence[int], budgets: list[Budget]) -> list[Listed]:
    alerts = Alert.objects.select_related("entity", "holder", "queue", "opened_by").defer("known_nearby")
    alerts = alerts.annotate(explained=F("top_score__explanation__top_reason"))
    found = {alert.pk: alert for alert in alerts.filter(pk__in=among(ids))}
    work = set(todays_work(budgets))
    return [Listed(found[pk], vars(found[pk])["explained"], pk in work) for pk in ids]


def in_view(show: str, viewer: User) -> Q:
    return {
        "mine": OPEN & Q(holder=viewer),
        "snoozed": OPEN & Q(snoozed_until__gt=timezone.now()),
        "escalated": escalated(),
        "decided": Q(state=Alert.State.DECIDED),
        "all": Q(state__in=[Alert.State.OPEN, Alert.State.DECIDED]),
    }.get(show, OPEN & awake())


class Listing(Sequence[Listed]):
    """A paginator reads it by slices. Ids are found in an index first, so only the page's own rows are loaded."""

    def __init__(self, viewer: User, filters: Mapping[str, Any], budgets: list[Budget]) -> None:
        self.budgets, self.show = budgets, filters.get("show", "open")
        self.sort = filters.get("sort", "decided" if self.show == "decided" else "loss")
        self.has_line = self.show == "open" and self.sort == "loss"
        self._order = ORDERS.get(self.sort, ("-decided_at", "-pk"))
        self._wanted, self._view = matching(filters), in_view(self.show, viewer)

    @cached_property
    def above(self) -> list[int]:
        """Those of the list that are today's work, if it sets them apart."""
        if not (self.has_line or self.show == "today"):
            return []
        work = Alert.objects.filter(self._wanted, pk__in=among(todays_work(self.budgets)))
        return list(self._ids(work.order_by(*(("sampled", *self._order) if self.has_line else self._order))))

    @cached_property
    def _rest(self) -> QuerySet[Alert]:
        rest = Alert.objects.filter(self._view, self._wanted).order_by(*self._order)
        if self.has_line or self.show == "overflow":
            return rest.exclude(pk__in=among(todays_work(self.budgets)))
        return rest.none() if self.show == "today" else rest

    @cached_property
    def below(self) -> int:
        if self.has_line:  # quicker than testing each against today's work
            return max(Alert.objects.filter(self._view, self._wanted).count() - len(self.above), 0)
        return self._rest.count()

    def __len__(self) -> int:
        return len(self.above) + self.below

    @overload
    def __getitem__(self, place: int) -> Listed: ...
    @overload
    def __getitem__(self, place: slice) -> list[Listed]: ...
    def __getitem__(self, place: int | slice) -> Listed | list[Listed]:
        if isinstance(place, int):
            return self[place : place + 1][0]
        start, stop, _ = place.indices(len(self))
        first, end = (max(bound - len(self.above), 0) for bound in (start, stop))
        return listed([*self.above[start:stop], *self._ids(self._rest)[first:end]], self.budgets)

    @staticmethod
    def _ids(alerts: QuerySet[Alert]) -> QuerySet[Alert, int]:
        return alerts.values_list("pk", flat=True)
