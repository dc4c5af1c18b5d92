"""API routes that take, release, assign, snooze and escalate one alert, or several at once."""

from collections.abc import Callable
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.alerts import assignment
from investigations.api.serializers.queues import (
    AssignSerializer,
    AssignSeveralSerializer,
    EscalateSerializer,
    EscalateSeveralSerializer,
    ListedAlertSerializer,
    SeveralAlertsSerializer,
    SnoozeSerializer,
    SnoozeSeveralSerializer,
    TakeNextSerializer,
)
from investigations.models import Alert
from investigations.queues.alert_list import listed_alerts
from investigations.queues.budgets import todays_budgets
from investigations.queues.filters import filter_condition

Body = type[Serializer[Any]]


def serialize_alerts(alerts: list[Alert]) -> Any:
    return ListedAlertSerializer(listed_alerts([alert.pk for alert in alerts], todays_budgets()), many=True).data


class TakeNextView(ApiView):
    needs = Permission.WORK_CASES

    @extend_schema("alerts_take_next", request=TakeNextSerializer, responses={200: ListedAlertSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Take the next alert that meets the filters. 204 means that none is waiting."""
        filters = self.body(TakeNextSerializer)
        alert = assignment.take_next_alert(self.actor, among=filter_condition(filters))
        return Response(serialize_alerts([alert])[0]) if alert else Response(status=204)


def _routes(verb: str, act: Callable[..., Alert], one: Body | None, several: Body, what: str) -> list[URLPattern]:
    class OneAlertView(ApiView):
        needs = Permission.WORK_CASES

        @extend_schema(f"alerts_{verb}", request=one, responses=ListedAlertSerializer, description=what)
        def post(self, request: Request, pk: int) -> Response:
            alert = get_object_or_404(Alert, pk=pk)
            return Response(serialize_alerts([act(self.actor, alert, **(self.body(one) if one else {}))])[0])

    class BulkView(ApiView):
        needs = Permission.WORK_CASES
        pagination_class = None

        @extend_schema(
            f"alerts_{verb}_several",
            request=several,
            responses=ListedAlertSerializer(many=True),
            description=f"{what} It is done to all of the alerts, or to none.",
        )
        def post(self, request: Request) -> Response:
            options = self.body(several)
            ids = options.pop("alerts")
            each = assignment.reserve_alert if act is assignment.take_alert else act
            alerts = assignment.for_each(self.actor, ids, lambda alert: each(self.actor, alert, **options))
            return Response(serialize_alerts(alerts))

    return [path(f"alerts/<int:pk>/{verb}", OneAlertView.as_view()), path(f"alerts/{verb}", BulkView.as_view())]


urlpatterns = [
    path("alerts/take-next", TakeNextView.as_view()),
    *_routes("take", assignment.take_alert, None, SeveralAlertsSerializer, "Become the holder."),
    *_routes("release", assignment.release_alert, None, SeveralAlertsSerializer, "Put back, and end a snooze."),
    *_routes("assign", assignment.assign_alert, AssignSerializer, AssignSeveralSerializer, "Hand over."),
    *_routes("snooze", assignment.snooze_alert, SnoozeSerializer, SnoozeSeveralSerializer, "Set aside."),
    *_routes(
        "escalate",
        assignment.escalate_alert,
        EscalateSerializer,
        EscalateSeveralSerializer,
        "Hand up to an approver or an admin.",
    ),
]
