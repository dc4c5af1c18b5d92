"""API routes that list and read rings, with their serializers."""

from typing import Any

from django.db.models import F
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from graphml.data.cards import display_value
from graphml.rings.enums import MemberRole, Pattern
from investigations.models import Alert, Ring, RingEvent, RingParty
from investigations.rings.timeline import alerts_of, changes_since_decision, events_of
from investigations.serializer_fields import IdField

MOST_EVENTS = 200


class RingFilterSerializer(s.Serializer[Any]):
    pattern = s.ChoiceField([each.value for each in Pattern], required=False)
    party = IdField(required=False, help_text="An entity's id.")
    active_since = s.DateTimeField(required=False, help_text="It has a transaction from then on.")


class RingSerializer(s.ModelSerializer[Ring]):
    pattern = s.CharField()

    class Meta:
        model = Ring
        fields = [
            *("id", "pattern", "pattern_reason", "size", "first_time", "last_time"),
            *("created_at", "merged_into", "merged_at", "split_from"),
        ]


class RingPartySerializer(s.Serializer[RingParty]):
    entity = s.IntegerField(source="entity_id")
    type = s.CharField(source="entity.type")
    value = s.SerializerMethodField("display")
    role = s.CharField(help_text=f"Suggested: {', '.join(MemberRole)}.")

    def display(self, party: RingParty) -> str:
        return display_value(party.entity.value)


class RingTransactionSerializer(s.Serializer[Any]):
    id = s.CharField()
    source = s.CharField()  # type: ignore[assignment]
    seq = s.IntegerField()
    time = s.DateTimeField()
    joined_at = s.DateTimeField()
    implicated = s.BooleanField(help_text="It scored low, and joined by its ties.")


class RingEventSerializer(s.ModelSerializer[RingEvent]):
    kind = s.CharField(help_text=f"One of: {', '.join(RingEvent.Kind)}.")
    transactions = s.ListField(child=s.IntegerField(), help_text="Their seqs.")

    class Meta:
        model = RingEvent
        fields = ["kind", "created_at", "ring", "other", "alert", "transactions"]


class RingAlertSerializer(s.Serializer[Alert]):
    id = s.IntegerField()
    state = s.CharField()
    verdict = s.CharField()
    decided_at = s.DateTimeField(allow_null=True)


class RingEntitySerializer(s.Serializer[Any]):
    id = s.IntegerField()
    type = s.CharField()
    value = s.CharField(source="name")


class RingChangesSerializer(s.Serializer[Any]):
    since = RingAlertSerializer()
    transactions = s.ListField(child=s.IntegerField(), help_text="Their seqs.")
    amount = s.DecimalField(None, 2, help_text="In the base currency.")
    new_entities = RingEntitySerializer(many=True)
    familiar_entities = RingEntitySerializer(many=True)
    earlier_pattern = s.CharField()


class RingDetailSerializer(RingSerializer):
    parties = RingPartySerializer(many=True, source="listed.parties")
    transactions = RingTransactionSerializer(many=True, source="listed.transactions")
    alerts = RingAlertSerializer(many=True, source="listed.alerts")
    events = RingEventSerializer(many=True, source="listed.events", help_text=f"The newest {MOST_EVENTS}.")
    changes = RingChangesSerializer(source="listed.changes", allow_null=True, help_text="If it was raised again.")

    class Meta(RingSerializer.Meta):
        fields = [*RingSerializer.Meta.fields, "parties", "transactions", "alerts", "events", "changes"]

    def to_representation(self, ring: Ring) -> dict[str, Any]:
        alerts = alerts_of(ring.pk)
        columns = {"id": F("transaction__external_id"), "seq": F("transaction"), "time": F("transaction__time")}
        columns["source"] = F("transaction__source__name")
        members = ring.members.order_by("transaction__time", "pk")
        listed = {
            "parties": ring.parties.select_related("entity").order_by("pk"),
            "transactions": members.values("joined_at", "implicated", **columns),
            "alerts": alerts,
            "events": events_of(ring.pk)[:MOST_EVENTS],
            "changes": next((changes_since_decision(alert) for alert in alerts if alert.is_open), None),
        }
        vars(ring)["listed"] = listed
        return super().to_representation(ring)


class RingViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("rings_list", [RingFilterSerializer], responses=RingSerializer(many=True))
    def list_rings(self, request: Request) -> Response:
        """The rings that have members, most recently active first."""
        lookups = {"pattern": "pattern", "party": "parties__entity", "active_since": "last_time__gte"}
        filters = {lookups[name]: value for name, value in self.query(RingFilterSerializer).items()}
        return self.paged(Ring.objects.filter(size__gt=0, **filters).order_by("-last_time", "-pk"), RingSerializer)

    @extend_schema("rings_retrieve", responses=RingDetailSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """A ring's members, roles and history. An id lasts: after a merge, `merged_into` says where they are."""
        return Response(RingDetailSerializer(get_object_or_404(Ring, pk=pk)).data)


urlpatterns = [
    path("rings", RingViewSet.as_view({"get": "list_rings"})),
    path("rings/<int:pk>", RingViewSet.as_view({"get": "retrieve"})),
]
