"""The filters and sort orders of the alert list. The queue's address and the API take the same parameters."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone
from rest_framework import serializers

from accounts.models import User
from graphml.errors import InputError
from investigations.models import QUEUE_ORDER, Queue, Verdict
from investigations.queues.alert_rows import PATTERNS
from investigations.serializer_fields import IdField, NumberField
from scoring.priorities import PRIORITY_WORDS, Priority

NOBODY = "(nobody)"  # no username has brackets
SOON = 1 / 3  # of the time that a queue allows
VIEWS = ("open", "today", "overflow", "mine", "snoozed", "escalated", "decided", "all")
ORDERS = {
    "loss": QUEUE_ORDER,
    "risk": ("-risk", "-expected_loss", "pk"),
    "stake": ("-at_stake", "pk"),
    "size": ("-size", "-expected_loss", "pk"),
    "age": ("created_at", "pk"),
    "deadline": ("due_at", "pk"),
}


class AlertFilterSerializer(serializers.Serializer[Any]):
    show = serializers.ChoiceField(VIEWS, required=False, help_text="`open` by default, which leaves out the snoozed.")
    queue = IdField(required=False)
    pattern = serializers.ChoiceField(list(PATTERNS), required=False)
    priority = serializers.ChoiceField(PRIORITY_WORDS, required=False)
    holder = serializers.CharField(required=False, max_length=150, help_text=f"A username, or `{NOBODY}`.")
    min_risk = NumberField(required=False, min_value=0, max_value=1)
    min_stake = NumberField(required=False, min_value=0)
    min_age = NumberField(required=False, min_value=0, max_value=36500, help_text="In days.")
    due = serializers.ChoiceField(["overdue", "soon"], required=False, help_text="`soon` includes the overdue.")
    verdict = serializers.ChoiceField(Verdict.values, required=False)
    sort = serializers.ChoiceField(list(ORDERS), required=False)

    def validate_queue(self, pk: int) -> int:
        if not Queue.objects.filter(pk=pk).exists():
            raise serializers.ValidationError(f"There is no queue {pk}.")
        return pk

    def validate(self, filters: dict[str, Any]) -> dict[str, Any]:
        """Only decided alerts stay in a removed queue. An empty list of open ones would read as work done."""
        if filters.get("show") not in ("decided", "all") and (queue := removed_queue(filters)):
            raise serializers.ValidationError({"queue": removal_notice(queue)})
        return filters


def removed_queue(filters: Mapping[str, Any]) -> Queue | None:
    """The queue that these filters name, whether as text or as a number, if it was removed."""
    removed = Queue.objects.exclude(removed_at=None) if "queue" in filters else ()
    return next((queue for queue in removed if str(queue.pk) == str(filters["queue"])), None)


def removal_notice(queue: Queue) -> str:
    return f"The queue {queue} was removed, and its open alerts went to the other queues."


def read_filters(params: Mapping[str, Any]) -> dict[str, Any]:
    form = AlertFilterSerializer(data=params)
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        raise InputError(f"The filter “{name}” can't be used. {problems[0]}")
    return {name: value for name, value in form.validated_data.items() if value != ""}


def filter_condition(filters: Mapping[str, Any]) -> Q:
    """All of the filters but `show` and `sort`."""
    lookups = {"queue": "queue", "pattern": "pattern", "verdict": "verdict"}
    lookups |= {"min_risk": "risk__gte", "min_stake": "at_stake__gte"}
    wanted = Q(**{lookup: filters[name] for name, lookup in lookups.items() if name in filters})
    if (holder := filters.get("holder")) == NOBODY:
        wanted &= Q(holder=None)
    elif holder:
        wanted &= Q(holder__in=list(User.objects.filter(username__iexact=holder)))
    if filters.get("priority"):
        wanted &= Q(priority=Priority.named(filters["priority"]))
    if "min_age" in filters:
        wanted &= Q(created_at__lte=timezone.now() - timedelta(days=filters["min_age"]))
    if due := filters.get("due"):
        wanted &= Q(due_at__lte=timezone.now()) if due == "overdue" else due_soon(Queue.in_use())
    return wanted


def warning_time(queue: Queue) -> timedelta:
    return timedelta(hours=queue.deadline_hours * SOON)


def due_soon(queues: list[Queue]) -> Q:
    now = timezone.now()
    return Q(*(Q(queue=queue, due_at__lte=now + warning_time(queue)) for queue in queues), _connector=Q.OR)
