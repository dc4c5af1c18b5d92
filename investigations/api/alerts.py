"""API routes for one alert: its detail, members and timeline, its verdict, undoing that, and the block offer."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from investigations.alerts.block_offer import block_entities, block_offer
from investigations.alerts.decisions import current_decision, decide_alert, decide_alerts, undo_decision
from investigations.alerts.detail import find_alert, members_of
from investigations.alerts.last_seen import record_seen, unseen_changes
from investigations.alerts.members import CoverageChoices, Membership
from investigations.api.base import CaseworkActionView, CaseworkReadView
from investigations.api.serializers import decisions as serializers
from investigations.models import Decision
from investigations.queues.alert_list import listed_alerts
from investigations.queues.budgets import todays_budgets
from investigations.timeline import alert_entries, timeline_events


def _decision_response(decision: Decision) -> Response:
    return Response(serializers.DecisionSerializer(decision).data)


def _with_roles(body: dict[str, Any]) -> dict[str, Any]:
    return body | {"roles": {each["entity"]: each["role"] for each in body.get("roles", [])}}


class AlertDetailView(CaseworkReadView):
    @extend_schema(operation_id="alert_get", responses=serializers.AlertDetailSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """An alert with its evidence, its decisions, and what is new since this user's last look."""
        context = {"news": unseen_changes(self.actor, find_alert(pk))}
        (row,) = listed_alerts([pk], todays_budgets())
        return Response(serializers.AlertDetailSerializer(row, context=context).data)


class AlertSeenView(CaseworkReadView):
    @extend_schema(operation_id="alert_seen", request=serializers.RevisionSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Count as a look at the alert, as opening its page does."""
        record_seen(self.actor, find_alert(pk), **self.body(serializers.RevisionSerializer))
        return Response(status=204)


class AlertMembersView(CaseworkReadView):
    @extend_schema(operation_id="alert_members_list", responses=serializers.AlertMemberSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Its payers and payees with their roles, most money first."""
        return self.paged(members_of(Membership(find_alert(pk))), serializers.AlertMemberSerializer)


class AlertHistoryView(CaseworkReadView):
    @extend_schema(operation_id="alert_timeline_list", responses=serializers.TimelineEventSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """What people did with it, newest first."""
        return self.paged(timeline_events(alert_entries([find_alert(pk).pk])), serializers.TimelineEventSerializer)


class VerdictPreviewView(CaseworkActionView):
    @extend_schema(
        operation_id="alert_coverage", request=serializers.ChoicesSerializer, responses=serializers.CoverageSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        """Which transactions a verdict would cover. It changes nothing."""
        body = _with_roles(self.body(serializers.ChoicesSerializer))
        coverage = Membership(find_alert(pk)).coverage(body.pop("verdict"), CoverageChoices(**body))
        return Response(serializers.CoverageSerializer(coverage).data)


class DecideView(CaseworkActionView):
    @extend_schema(
        operation_id="alert_decide", request=serializers.VerdictSerializer, responses=serializers.DecisionSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        """Give a verdict. It is refused with 409 if the alert has changed since `revision`."""
        alert, body = find_alert(pk), self.body(serializers.VerdictSerializer)
        return _decision_response(decide_alert(self.actor, alert, **_with_roles(body)))


class BulkDecideView(CaseworkActionView):
    @extend_schema(
        operation_id="alerts_decide",
        request=serializers.BulkVerdictSerializer,
        responses=serializers.DecisionsSerializer,
    )
    def post(self, request: Request) -> Response:
        """Give one verdict to several alerts: to all of them, or to none."""
        body = self.body(serializers.BulkVerdictSerializer)
        revisions = {each["id"]: each["revision"] for each in body.pop("alerts")}
        decisions = decide_alerts(self.actor, revisions, **body)
        return Response(serializers.DecisionsSerializer({"decisions": decisions}).data)


class UndoView(CaseworkActionView):
    @extend_schema(
        operation_id="alert_undo", request=serializers.UndoSerializer, responses=serializers.DecisionSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        """Reverse a verdict: retract its labels, lift its blocks and reopen the alert."""
        alert, body = find_alert(pk), self.body(serializers.UndoSerializer)
        named = body.pop("decision", None)
        decision = get_object_or_404(alert.decisions, pk=named) if named else current_decision(alert)
        undo_decision(self.actor, decision, **body)
        return _decision_response(decision)


class BlockView(CaseworkActionView):
    @extend_schema(operation_id="alert_block_offer", responses=serializers.BlockCandidateSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """What a verdict of fraud offers to block. Hubs, benign and allowed entities are never in it."""
        offer = block_offer(current_decision(find_alert(pk)))
        return self.paged(offer.candidates, serializers.BlockCandidateSerializer)

    @extend_schema(
        operation_id="alert_block", request=serializers.BlockSerializer, responses=serializers.DecisionSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        """Put entities of the offer on the block list: those named, or all that are suggested."""
        chosen, decision = self.body(serializers.BlockSerializer).get("entities"), current_decision(find_alert(pk))
        block_entities(self.actor, decision, chosen)
        return _decision_response(decision)


urlpatterns = [
    path("alerts/decide", BulkDecideView.as_view()),
    path("alerts/<int:pk>", AlertDetailView.as_view()),
    path("alerts/<int:pk>/seen", AlertSeenView.as_view()),
    path("alerts/<int:pk>/members", AlertMembersView.as_view()),
    path("alerts/<int:pk>/timeline", AlertHistoryView.as_view()),
    path("alerts/<int:pk>/coverage", VerdictPreviewView.as_view()),
    path("alerts/<int:pk>/decide", DecideView.as_view()),
    path("alerts/<int:pk>/undo", UndoView.as_view()),
    path("alerts/<int:pk>/block", BlockView.as_view()),
]
