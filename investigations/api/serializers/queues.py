"""Serializers for the alert list, assignment and queues."""

from typing import Any

from rest_framework import serializers as s

from accounts.models import User
from investigations.alerts.assignment import LONGEST_NOTE, MOST_AT_ONCE
from investigations.models import Queue
from investigations.queues.actions import MOST_QUEUES
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.conditions import MOST_VALUES
from investigations.queues.filters import AlertFilterSerializer
from investigations.serializer_fields import IdField, NumberField
from scoring.api.serializers.priority import PriorityField


class UsernameField(s.CharField):
    def to_internal_value(self, data: Any) -> Any:
        name = super().to_internal_value(data)
        if "\0" in name or not name.isprintable() or not (user := User.objects.filter(username__iexact=name).first()):
            raise s.ValidationError("There is no such user.")
        return user

    def run_validators(self, value: Any) -> None:
        """CharField's own are for text."""


class ListedAlertSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="alert.pk")
    title = s.CharField()
    kind = s.CharField(source="alert.kind")
    ring = s.IntegerField(source="alert.ring_id", allow_null=True)
    entity = s.IntegerField(source="alert.entity_id", allow_null=True)
    queue = s.IntegerField(source="alert.queue_id", allow_null=True)
    state = s.CharField(source="alert.state")
    revision = s.IntegerField(source="alert.revision")
    priority = PriorityField(source="alert.priority")
    source = s.CharField(source="alert.trigger.source", allow_null=True, help_text="Of its most urgent trigger.")  # type: ignore[assignment]
    type = s.CharField(source="alert.trigger.type", allow_null=True, help_text="Null if only scores raised it.")
    risk = s.FloatField(source="alert.risk")
    at_stake = s.FloatField(source="alert.at_stake")
    expected_loss = s.FloatField(source="alert.expected_loss")
    pattern = s.CharField(source="alert.pattern")
    size = s.IntegerField(source="alert.size")
    events = s.IntegerField(source="alert.event_count", help_text="Those of `size` that have no amount.")
    top_reason = s.CharField()
    summary = s.CharField(source="alert.summary")
    created_at = s.DateTimeField(source="alert.created_at")
    due_at = s.DateTimeField(source="deadline", allow_null=True)
    holder = s.CharField(source="alert.holder", allow_null=True)
    within_budget = s.BooleanField(source="in_budget", help_text="Above the line, or in the random sample.")
    sampled = s.BooleanField(source="alert.sampled")
    snoozed_until = s.DateTimeField(source="alert.snoozed_until", allow_null=True)
    escalated_at = s.DateTimeField(source="alert.escalated_at", allow_null=True)
    handover_note = s.CharField(source="alert.handover_note")
    opened_by = s.CharField(source="alert.opened_by", allow_null=True)
    opened_for = s.CharField(source="alert.opened_for")
    handling_seconds = s.FloatField(source="alert.handling_seconds")
    verdict = s.CharField(source="alert.verdict")
    decided_at = s.DateTimeField(source="alert.decided_at", allow_null=True)


class OpenByHandSerializer(s.Serializer[Any]):
    entity = IdField(required=False)
    transaction = s.CharField(required=False, help_text="Its id in your data.")
    transaction_source = s.CharField(required=False, help_text="The source that has it. By default the first.")
    reason = s.CharField(max_length=LONGEST_NOTE)
    case = s.BooleanField(default=False, help_text="Whether to put the alert in a case too.")


class OpenedAlertSerializer(ListedAlertSerializer):
    case = s.IntegerField(allow_null=True)


class TakeNextSerializer(AlertFilterSerializer):
    show = sort = verdict = holder = None  # type: ignore[assignment]


class AssignSerializer(s.Serializer[Any]):
    to = UsernameField()
    note = s.CharField(default="", allow_blank=True)


class SnoozeSerializer(s.Serializer[Any]):
    until = s.DateTimeField()
    note = s.CharField(default="", allow_blank=True)


class EscalateSerializer(s.Serializer[Any]):
    note = s.CharField()
    to = UsernameField(required=False, allow_null=True)


class SeveralAlertsSerializer(s.Serializer[Any]):
    alerts = s.ListField(child=IdField(), min_length=1, max_length=MOST_AT_ONCE)


class AssignSeveralSerializer(SeveralAlertsSerializer, AssignSerializer):
    pass


class SnoozeSeveralSerializer(SeveralAlertsSerializer, SnoozeSerializer):
    pass


class EscalateSeveralSerializer(SeveralAlertsSerializer, EscalateSerializer):
    pass


class QueueSerializer(s.Serializer[Any]):
    id = s.IntegerField(read_only=True)
    name = s.CharField()
    is_default = s.BooleanField(read_only=True)
    position = s.IntegerField(required=False, min_value=0, max_value=MOST_QUEUES, help_text="1 is tried first.")
    when = s.CharField(
        required=False,
        allow_blank=True,
        trim_whitespace=False,
        help_text="The whole condition. The next seven fields each read or set one part of it.",
    )
    patterns = s.ListField(child=s.ChoiceField(list(PATTERNS)), required=False, max_length=len(PATTERNS))
    min_amount = NumberField(required=False, allow_null=True)
    max_amount = NumberField(required=False, allow_null=True)
    min_score = NumberField(required=False, allow_null=True)
    max_score = NumberField(required=False, allow_null=True)
    column = s.CharField(required=False, allow_blank=True, help_text="`feature:NAME`, `entity:LINK` or `currency`.")
    values = s.ListField(child=s.CharField(), required=False, max_length=MOST_VALUES)
    budget = NumberField(required=False)
    budget_unit = s.ChoiceField(Queue.Unit.values, required=False)
    minutes_per_alert = NumberField(required=False)
    sample_share = NumberField(required=False)
    deadline_hours = NumberField(required=False)


class QueueTodaySerializer(s.Serializer[Any]):
    budget = s.IntegerField(source="daily", help_text="In alerts.")
    decided = s.IntegerField(source="used")
    left = s.IntegerField()
    sampled = s.ListField(source="picks", child=s.IntegerField())
    minutes_per_alert = s.FloatField()


class QueueNowSerializer(QueueSerializer):
    today = QueueTodaySerializer()


class AlertThresholdSerializer(s.Serializer[Any]):
    threshold = NumberField(help_text="A transaction is suspicious from this score up.")
