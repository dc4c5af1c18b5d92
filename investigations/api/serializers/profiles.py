"""Serializers for the profiles of entities and transactions, and for a transaction as a table's row."""

from typing import Any

from rest_framework import serializers as s

from investigations.activity import ActivityRow
from investigations.api.serializers.customers import (
    CustomerSerializer,
    EarlierCaseSerializer,
    IdentifierGroupSerializer,
)
from investigations.graph.profiles import TransactionProfile


class NamedEntitySerializer(s.Serializer[Any]):
    id = s.IntegerField()
    type = s.CharField()
    name = s.CharField()


class TableRowSerializer(s.Serializer[Any]):
    seq = s.IntegerField()
    id = s.CharField()
    time = s.DateTimeField()
    source = s.CharField(allow_blank=True, help_text="Blank while there is only one.")  # type: ignore[assignment]
    amount = s.SerializerMethodField(help_text="Null for an event with no amount.")
    event = s.CharField(source="kind", allow_blank=True, help_text="What happened, if a column of the event tells.")
    currency = s.CharField(allow_null=True)
    completed = s.BooleanField()
    result = s.CharField(help_text="pending, completed or declined")
    score = s.FloatField(allow_null=True)
    score_id = s.IntegerField(allow_null=True)
    status = s.CharField(source="standing")
    entities = s.DictField(child=NamedEntitySerializer(), source="by_key", help_text="By link.")

    def get_amount(self, entry: ActivityRow) -> str | None:
        return None if entry.is_event else f"{entry.amount:f}"


class KnownFactSerializer(s.Serializer[Any]):
    name = s.CharField()
    value = s.CharField()
    bad = s.BooleanField(allow_null=True, help_text="Null withdraws what was known.")
    known_at = s.DateTimeField()
    source = s.CharField()  # type: ignore[assignment]


class EarlierAlertSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    state = s.CharField()
    verdict = s.CharField()
    reason = s.CharField()
    created_at = s.DateTimeField()
    decided_at = s.DateTimeField(allow_null=True)


class EntityUseSerializer(s.Serializer[Any]):
    link = s.CharField(source="link.name")
    role = s.CharField(source="link.role")
    transactions = s.IntegerField()
    amount = s.FloatField()


class LinkedEntitySerializer(s.Serializer[Any]):
    entity = NamedEntitySerializer(source="party")
    shared = s.IntegerField(help_text="Transactions that both are on.")
    transactions = s.IntegerField()
    hub = s.BooleanField()


class LinkGroupSerializer(s.Serializer[Any]):
    link = s.CharField(source="link.name")
    distinct = s.IntegerField()
    entities = LinkedEntitySerializer(many=True)


class EntityProfileSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="party.id")
    type = s.CharField(source="party.type")
    name = s.CharField(source="party.name")
    profile = CustomerSerializer(source="record")
    transactions = s.IntegerField()
    events = s.IntegerField(help_text="Its rows in sources without an amount.")
    examined = s.IntegerField(help_text="How many of the newest rows the links, fraud and alerts come from.")
    first_time = s.DateTimeField(allow_null=True)
    last_time = s.DateTimeField(allow_null=True)
    hub = s.BooleanField()
    known_fraud = s.IntegerField()
    labelled_fraud = s.BooleanField()
    listed = s.CharField(source="listed.kind", allow_null=True)
    covered_by = s.ListField(
        child=s.CharField(), help_text="The block and watch entries that cover it as a range, a domain or a spelling."
    )
    uses = EntityUseSerializer(many=True)
    links = LinkGroupSerializer(many=True)
    identifiers = IdentifierGroupSerializer(many=True)
    cases = EarlierCaseSerializer(many=True)
    alert_count = s.IntegerField()
    alerts = EarlierAlertSerializer(many=True)
    roles = s.DictField(child=s.CharField(), help_text="The role that a decision gave it, by alert.")
    facts = KnownFactSerializer(many=True)


class PastScoreSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    probability = s.FloatField()
    model = s.IntegerField(source="model_id")
    created_at = s.DateTimeField()


class PastDecisionSerializer(s.Serializer[Any]):
    alert = s.IntegerField(source="decision.alert_id")
    verdict = s.CharField(source="decision.verdict")
    reason = s.CharField(source="decision.reason")
    actor = s.CharField(source="decision.actor.username")
    made_at = s.DateTimeField(source="decision.made_at")
    undone_at = s.DateTimeField(source="decision.undone_at", allow_null=True)
    covered = s.BooleanField(help_text="False if the transaction was left out.")


class TransactionProfileSerializer(s.Serializer[Any]):
    transaction = TableRowSerializer(source="entry")
    columns = s.SerializerMethodField()
    scores = PastScoreSerializer(many=True)
    facts = KnownFactSerializer(many=True)
    decisions = PastDecisionSerializer(many=True)
    alert = EarlierAlertSerializer(allow_null=True)
    ring = s.IntegerField(allow_null=True)

    def get_columns(self, profile: TransactionProfile) -> dict[str, str | None]:
        return dict(profile.columns)
