"""Serializers for another system's alert, and for what raised an alert."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from investigations.alerts import outside_alerts
from investigations.alerts.outside_alerts import EntityName
from investigations.serializer_fields import IdField
from scoring.api.serializers.priority import PriorityField
from scoring.typologies import Typology


class EntityNameSerializer(s.Serializer[Any]):
    type = s.CharField()
    value = s.CharField()
    confirmed = s.BooleanField(default=False)


_PARTS = {"type": {"type": "string"}, "value": {"type": "string"}, "confirmed": {"type": "boolean"}}
_BY_NAME = {"type": "object", "properties": _PARTS}


@extend_schema_field({"oneOf": [{"type": "integer"}, _BY_NAME | {"required": ["type", "value"]}]})
class EntityField(s.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> int | EntityName:
        if isinstance(data, dict):
            return EntityName(**EntityNameSerializer().run_validation(data))
        return int(IdField().run_validation(data))


class OutsideAlertSerializer(s.Serializer[Any]):
    source = s.CharField(max_length=outside_alerts.LONGEST_NAME, help_text="Your system's name.")  # type: ignore[assignment]
    type = s.CharField(max_length=outside_alerts.LONGEST_NAME, help_text="Such as `sanctions hit`.")
    priority = PriorityField(required=False, help_text="`high` by default. Alerts from scores are `normal`.")
    reference = s.CharField(required=False, max_length=outside_alerts.LONGEST_REFERENCE, help_text="Its id there.")
    reason = s.CharField(required=False, allow_blank=True, max_length=outside_alerts.LONGEST_REASON)
    typology = s.ChoiceField(Typology.values, required=False, allow_blank=True)
    entity = EntityField(required=False, help_text="Its id, or its type and value, even if no transaction has it yet.")
    transaction = s.CharField(required=False, help_text="Its id in your data.")
    transactions = s.ListField(child=s.CharField(), required=False, max_length=outside_alerts.MOST_TRANSACTIONS)
    transaction_source = s.CharField(required=False, help_text="The source that has them. By default the first.")

    def validate(self, sent: dict[str, Any]) -> dict[str, Any]:
        one = [sent.pop("transaction")] if "transaction" in sent else []
        return sent | {"transactions": [*one, *sent.get("transactions", ())]}


class AlertReceiptSerializer(s.Serializer[Any]):
    """It repeats what was sent, and tells nothing of casework."""

    id = s.IntegerField(source="alert_id", help_text="The alert that holds it.")
    source = s.CharField()  # type: ignore[assignment]
    type = s.CharField()
    priority = PriorityField()
    reference = s.CharField()


class AlertTriggerSerializer(s.Serializer[Any]):
    source = s.CharField(source="trigger.source")  # type: ignore[assignment]
    type = s.CharField(source="trigger.type")
    reason = s.CharField(source="trigger.reason")
    priority = PriorityField(source="trigger.priority")
    typology = s.CharField(source="trigger.typology")
    reference = s.CharField(source="trigger.reference")
    rule = s.IntegerField(source="rule_id", allow_null=True)
    hits = s.IntegerField(help_text="How many of the alert's transactions it hit.")
