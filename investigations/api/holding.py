"""Taking, releasing, assigning, snoozing and escalating: one alert, or several at once."""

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
from investigations.alerts import holding
from investigations.api import queue_shapes as shapes
from investigations.models import Alert
from investigations.queues.budgets import todays_budgets
from investigations.queues.filters import matching
from investigations.queues.listing import listed

Shape = type[Serializer[Any]]


def shown(alerts: list[Alert]) -> Any:
    return shapes.ListedAlertSerializer(listed([alert.pk for alert in alerts], todays_budgets()), many=True).data


class TakeNext(ApiView):
    needs = Permission.WORK_CASES

    @extend_schema(
        operation_id="alerts_take_next",
        request=shapes.TakeNextSerializer,
        responses={200: shapes.ListedAlertSerializer, 204: None},
    )
    def post(self, request: Request) -> Response:
        """Take the next alert that meets the filters. 204 means that none is waiting."""
        alert = holding.take_next_alert(self.actor, among=matching(self.body(shapes.TakeNextSerializer)))
        return Response(shown([alert])[0]) if alert else Response(status=204)


def _routes(verb: str, act: Callable[..., Alert], one: Shape | None, several: Shape, what: str) -> list[URLPattern]:
    class OnOne(ApiView):
        needs = Permission.WORK_CASES

        @extend_schema(f"alerts_{verb}", request=one, responses=shapes.ListedAlertSerializer, description=what)
        def post(self, request: Request, pk: int) -> Response:
            alert = get_object_or_404(Alert, pk=pk)
            return Response(shown([act(self.actor, alert, **(self.body(one) if one else {}))])[0])

    class OnSeveral(ApiView):
        needs = Permission.WORK_CASES
        pagination_class = None

        @extend_schema(
            f"alerts_{verb}_several",
            request=several,
            responses=shapes.ListedAlertSerializer(many=True),
            description=f"{what} It is done to all of the alerts, or to none.",
        )
        def post(self, request: Request) -> Response:
            options = self.body(several)
            ids = options.pop("alerts")
            each = holding.reserve_alert if act is holding.take_alert else act
            return Response(shown(holding.for_each(self.actor, ids, lambda alert: each(self.actor, alert, **options))))

    return [path(f"alerts/<int:pk>/{verb}", OnOne.as_view()), path(f"alerts/{verb}", OnSeveral.as_view())]


urlpatterns = [
    path("alerts/take-next", TakeNext.as_view()),
    *_routes("take", holding.take_alert, None, shapes.SeveralAlertsSerializer, "Become the holder."),
    *_routes("release", holding.release_alert, None, shapes.SeveralAlertsSerializer, "Put back, and end a snooze."),
    *_routes("assign", holding.assign_alert, shapes.AssignSerializer, shapes.AssignSeveralSerializer, "Hand over."),
    *_routes("snooze", holding.snooze_alert, shapes.SnoozeSerializer, shapes.SnoozeSeveralSerializer, "Set aside."),
    *_routes(
        "escalate",
        holding.escalate_alert,
        shapes.EscalateSerializer,
        shapes.EscalateSeveralSerializer,
        "Hand up to an approver or an admin.",
    ),
]
