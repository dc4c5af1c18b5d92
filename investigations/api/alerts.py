"""API routes for one alert: its detail, members and timeline, its verdict, undoing that, and the block offer."""

from dataclasses import replace
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.alerts.block_offer import block_entities, block_offer
from investigations.alerts.decisions import current_decision, decide_alert, decide_alerts, undo_decision
from investigations.alerts.detail import find_alert, members_of
from investigations.alerts.last_seen import record_seen, unseen_changes
from investigations.alerts.members import Membership, undone_choices
from investigations.api.serializers import decisions as serializers
from investigations.models import Decision
from investigations.queues.alert_list import listed_alerts
from investigations.queues.budgets import todays_budgets
from investigations.timeline import alert_entries, timeline_events

READ, WORK = Permission.READ_CASEWORK, Permission.WORK_CASES


def _decision_response(decision: Decision) -> Response:
    return Response(serializers.DecisionSerializer(decision).data)


def _with_roles(body: dict[str, Any]) -> dict[str, Any]:
    if "roles" not in body:
        return body
    return body | {"roles": {each["entity"]: each["role"] for each in body["roles"]}}


class AlertViewSet(ApiViewSet):
    needs = {"GET": READ, "POST": WORK, "mark_seen": READ, "block_candidates": WORK}

    @extend_schema("alert_get", responses=serializers.AlertDetailSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """An alert with its evidence, its decisions, and what is new since this user's last look."""
        context = {"news": unseen_changes(self.actor, find_alert(pk))}
        (row,) = listed_alerts([pk], todays_budgets())
        return Response(serializers.AlertDetailSerializer(row, context=context).data)

    @extend_schema("alert_seen", request=serializers.RevisionSerializer, responses={204: None})
    def mark_seen(self, request: Request, pk: int) -> Response:
        """Count as a look at the alert, as opening its page does."""
        record_seen(self.actor, find_alert(pk), **self.body(serializers.RevisionSerializer))
        return Response(status=204)

    @extend_schema("alert_members_list", responses=serializers.AlertMemberSerializer(many=True))
    def members(self, request: Request, pk: int) -> Response:
        """Its payers and payees with their roles, most money first."""
        return self.paged(members_of(Membership(find_alert(pk))), serializers.AlertMemberSerializer)

    @extend_schema("alert_timeline_list", responses=serializers.TimelineEventSerializer(many=True))
    def timeline(self, request: Request, pk: int) -> Response:
        """What people did with it, newest first."""
        return self.paged(timeline_events(alert_entries([find_alert(pk).pk])), serializers.TimelineEventSerializer)

    @extend_schema("alert_coverage", request=serializers.ChoicesSerializer, responses=serializers.CoverageSerializer)
    def coverage(self, request: Request, pk: int) -> Response:
        """Which transactions a verdict would cover. It changes nothing."""
        body = _with_roles(self.body(serializers.ChoicesSerializer))
        alert, verdict = find_alert(pk), body.pop("verdict")
        coverage = Membership(alert).coverage(verdict, replace(undone_choices(alert, verdict), **body))
        return Response(serializers.CoverageSerializer(coverage).data)

    @extend_schema("alert_decide", request=serializers.VerdictSerializer, responses=serializers.DecisionSerializer)
    def decide(self, request: Request, pk: int) -> Response:
        """Give a verdict. It is refused with 409 if the alert has changed since `revision`."""
        alert, body = find_alert(pk), self.body(serializers.VerdictSerializer)
        return _decision_response(decide_alert(self.actor, alert, **_with_roles(body)))

    @extend_schema(
        "alerts_decide", request=serializers.BulkVerdictSerializer, responses=serializers.DecisionsSerializer
    )
    def decide_several(self, request: Request) -> Response:
        """Give one verdict to several alerts: to all of them, or to none."""
        body = self.body(serializers.BulkVerdictSerializer)
        revisions = {each["id"]: each["revision"] for each in body.pop("alerts")}
        decisions = decide_alerts(self.actor, revisions, **body)
        return Response(serializers.DecisionsSerializer({"decisions": decisions}).data)

    @extend_schema("alert_undo", request=serializers.UndoSerializer, responses=serializers.DecisionSerializer)
    def undo(self, request: Request, pk: int) -> Response:
        """Reverse a verdict: retract its labels, lift the blocks that no other needs, and reopen the alert."""
        alert, body = find_alert(pk), self.body(serializers.UndoSerializer)
        named = body.pop("decision", None)
        decision = get_object_or_404(alert.decisions, pk=named) if named else current_decision(alert)
        undo_decision(self.actor, decision, **body)
        return _decision_response(decision)

    @extend_schema("alert_block_offer", responses=serializers.BlockCandidateSerializer(many=True))
    def block_candidates(self, request: Request, pk: int) -> Response:
        """What a verdict of fraud offers to block. Hubs, benign and allowed entities are never in it."""
        offer = block_offer(current_decision(find_alert(pk)))
        return self.paged(offer.candidates, serializers.BlockCandidateSerializer)

    @extend_schema("alert_block", request=serializers.BlockSerializer, responses=serializers.DecisionSerializer)
    def block(self, request: Request, pk: int) -> Response:
        """Put entities of the offer on the block list: those named, or all that are suggested."""
        chosen, decision = self.body(serializers.BlockSerializer).get("entities"), current_decision(find_alert(pk))
        block_entities(self.actor, decision, chosen)
        return _decision_response(decision)


urlpatterns = [
    path("alerts/decide", AlertViewSet.as_view({"post": "decide_several"})),
    path("alerts/<int:pk>", AlertViewSet.as_view({"get": "retrieve"})),
    path("alerts/<int:pk>/seen", AlertViewSet.as_view({"post": "mark_seen"})),
    path("alerts/<int:pk>/members", AlertViewSet.as_view({"get": "members"})),
    path("alerts/<int:pk>/timeline", AlertViewSet.as_view({"get": "timeline"})),
    path("alerts/<int:pk>/coverage", AlertViewSet.as_view({"post": "coverage"})),
    path("alerts/<int:pk>/decide", AlertViewSet.as_view({"post": "decide"})),
    path("alerts/<int:pk>/undo", AlertViewSet.as_view({"post": "undo"})),
    path("alerts/<int:pk>/block", AlertViewSet.as_view({"get": "block_candidates", "post": "block"})),
]
