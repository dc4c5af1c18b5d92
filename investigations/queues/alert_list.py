"""A filtered list of alerts, with today's work first."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, overload

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from accounts.models import User
from investigations.alerts.titles import alert_title
from investigations.models import Alert, Queue
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.budgets import Budget, awake, escalated, snoozed
from investigations.queues.filters import ORDERS, filter_condition, warning_time
from investigations.queues.next_alert import todays_work
from scoring.db.bulk_sql import among

OPEN = Q(state=Alert.State.OPEN)


class ListedAlert:
    """An alert as a row shows it."""

    def __init__(self, alert: Alert, explained: str | None, in_budget: bool) -> None:
        self.alert, self.in_budget = alert, in_budget
        self.title, self.pattern = alert_title(alert), PATTERNS.get(alert.pattern, alert.pattern)
        self.top_reason = top_reason(
            alert.opened_for, alert.trigger.reason if alert.trigger else explained, alert.summary
        )

    @property
    def short_reason(self) -> str:
        """The top reason, without the subject's name at its start, which the row has already."""
        rest = self.top_reason.removeprefix(f"{self.title} ")
        return capfirst(rest) if rest != self.top_reason else rest

    @property
    def deadline(self) -> datetime | None:
        return self.alert.due_at if self.alert.is_open else None

    @property
    def is_due_soon(self) -> bool:
        queue = self.alert.queue
        return bool(queue and self.deadline and self.deadline - timezone.now() <= warning_time(queue))


def top_reason(opened_for: str, explained: str | None, summary: str) -> str:
    return opened_for.partition("\n")[0] or explained or summary


def with_explanations(ids: Sequence[int]) -> QuerySet[Any]:
    return Alert.objects.filter(pk__in=among(ids)).annotate(explained=F("top_score__explanation__top_reason"))


def listed_alerts(ids: Sequence[int], budgets: list[Budget]) -> list[ListedAlert]:
    alerts = with_explanations(ids).select_related("entity", "holder", "opened_by", "trigger").defer("known_nearby")
    found, queues = {alert.pk: alert for alert in alerts}, {budget.queue.pk: budget.queue for budget in budgets}
    if removed := {alert.queue_id for alert in alerts} - {None, *queues}:
        queues |= Queue.objects.in_bulk(removed)
    for alert in alerts:
        alert.queue = queues.get(alert.queue_id)
    work = set(todays_work(budgets))
    return [ListedAlert(found[pk], found[pk].explained, pk in work) for pk in ids]


def tab_filter(show: str, viewer: User) -> Q:
    return {
        "mine": OPEN & Q(holder=viewer),
        "snoozed": snoozed(),
        "escalated": escalated(),
        "decided": Q(state=Alert.State.DECIDED),
        "all": Q(state__in=[Alert.State.OPEN, Alert.State.DECIDED]),
    }.get(show, OPEN & awake())


def chosen_budgets(budgets: list[Budget], filters: Mapping[str, Any]) -> list[Budget]:
    return [budget for budget in budgets if filters.get("queue", budget.queue.pk) == budget.queue.pk]


class AlertList(Sequence[ListedAlert]):
    """The alert list, read by slices. Ids are found in an index first, so only the page's own rows are loaded."""

    def __init__(self, viewer: User, filters: Mapping[str, Any], budgets: list[Budget]) -> None:
        self.budgets, self.show = budgets, filters.get("show", "open")
        self.sort = filters.get("sort", "decided" if self.show == "decided" else "loss")
        self.has_line = self.show == "open" and self.sort == "loss"
        self._order = ORDERS.get(self.sort, ("-decided_at", "-pk"))
        self._filters, self._wanted, self._view = filters, filter_condition(filters), tab_filter(self.show, viewer)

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
        if self.show not in ("open", "overflow"):
            return self._rest.count()
        # Few are snoozed or today's work. Counting those apart lets the rest be counted in an index alone.
        left_out = Alert.objects.filter(snoozed(), self._wanted).count()
        if self.show == "overflow":
            left_out += Alert.objects.filter(self._wanted, pk__in=among(todays_work(self.budgets))).count()
        return max(self._open_count() - left_out - len(self.above), 0)

    def _open_count(self) -> int:
        if self._filters.keys() <= {"show", "sort", "queue"}:
            return sum(budget.waiting for budget in chosen_budgets(self.budgets, self._filters))
        return Alert.objects.filter(OPEN, self._wanted).count()

    def __len__(self) -> int:
        return len(self.above) + self.below

    @overload
    def __getitem__(self, place: int) -> ListedAlert: ...
    @overload
    def __getitem__(self, place: slice) -> list[ListedAlert]: ...
    def __getitem__(self, place: int | slice) -> ListedAlert | list[ListedAlert]:
        if isinstance(place, int):
            return self[place : place + 1][0]
        return listed_alerts(self.ids(*place.indices(len(self))[:2]), self.budgets)

    def ids(self, start: int, stop: int) -> list[int]:
        """The database passes over all that come before, so a late page is read from the end."""
        first, end = (max(bound - len(self.above), 0) for bound in (start, stop))
        if first > self.below - end >= 0 and first < end:
            return list(self._ids(self._rest.reverse())[self.below - end : self.below - first])[::-1]
        return [*self.above[start:stop], *self._ids(self._rest)[first:end]]

    @staticmethod
    def _ids(alerts: QuerySet[Alert]) -> QuerySet[Alert, int]:
        return alerts.values_list("pk", flat=True)
