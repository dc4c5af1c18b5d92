from types import SimpleNamespace
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.alerts.manual_alerts import open_alert_on, open_case_on
from investigations.api import assignment
from investigations.api.overview import OverviewView
from investigations.api.serializers import queues as serializers
from investigations.models import Policy, Queue
from investigations.queues.actions import remove_queue, save_queue, set_threshold
from investigations.queues.alert_list import AlertList
from investigations.queues.below_the_line import draw_samples
from investigations.queues.budgets import todays_budgets
from investigations.queues.exports import export_alerts
from investigations.queues.filters import AlertFilterSerializer, read_filters
from scoring.models import Entity, Transaction


class AlertListView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES}

    @extend_schema("alerts_list", [AlertFilterSerializer], responses=serializers.ListedAlertSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The queue as its page lists it: today's work, then what lies below the line, each by expected loss."""
        listing = AlertList(self.actor, read_filters(request.query_params), draw_samples())
        return self.paged(listing, serializers.ListedAlertSerializer)

    @extend_schema(
        "alerts_open", request=serializers.OpenByHandSerializer, responses={201: serializers.OpenedAlertSerializer}
    )
    def post(self, request: Request) -> Response:
        """Open an alert by hand on an entity or a transaction. If it has an open alert, that one gets the reason."""
        asked = self.body(serializers.OpenByHandSerializer)
        on: dict[str, Any] = {"reason": asked["reason"]}
        if "entity" in asked:
            on["entity"] = Entity.objects.filter(pk=asked["entity"]).first()
            if not on["entity"]:
                raise Http404(f"There is no entity {asked['entity']}.")
        if "transaction" in asked:
            on["transaction"] = Transaction.objects.filter(external_id=asked["transaction"]).first()
            if not on["transaction"]:
                raise Http404("No stored transaction has this id, or it was taken back. Give its id in your data.")
        alert, case = open_case_on(self.actor, **on) if asked["case"] else (open_alert_on(self.actor, **on), None)
        return Response({**assignment.shown([alert])[0], "case": case and case.pk}, status=201)


class AlertCsvView(ApiView):
    needs = Permission.READ_CASEWORK

    @extend_schema("alerts_export", [AlertFilterSerializer], responses={(200, "text/csv"): bytes})
    def get(self, request: Request) -> HttpResponse:
        """The whole list as a spreadsheet."""
        return export_alerts(self.actor, read_filters(request.query_params))


def _queues_now() -> dict[int, SimpleNamespace]:
    return {each.queue.pk: SimpleNamespace(**vars(each.queue), today=each) for each in todays_budgets()}


def _answer(queue: Queue, status: int = 200) -> Response:
    return Response(serializers.QueueNowSerializer(_queues_now()[queue.pk]).data, status)


def _in_use(pk: int) -> Queue:
    return get_object_or_404(Queue, pk=pk, removed_at=None)


class QueueListView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.MANAGE_QUEUES}

    @extend_schema("queues_list", responses=serializers.QueueNowSerializer(many=True))
    def get(self, request: Request) -> Response:
        """In the order in which an alert tries them."""
        return self.paged(list(_queues_now().values()), serializers.QueueNowSerializer)

    @extend_schema("queues_add", request=serializers.QueueSerializer, responses={201: serializers.QueueNowSerializer})
    def post(self, request: Request) -> Response:
        """Add a queue. The open alerts that fit it move there at once."""
        return _answer(save_queue(self.actor, **self.body(serializers.QueueSerializer)), 201)


class QueueDetailView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "PATCH": Permission.MANAGE_QUEUES, "DELETE": Permission.MANAGE_QUEUES}

    @extend_schema("queues_read", responses=serializers.QueueNowSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A queue's settings, and its budget today."""
        return _answer(_in_use(pk))

    @extend_schema("queues_change", request=serializers.QueueSerializer, responses=serializers.QueueNowSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Change some of a queue's settings."""
        return _answer(save_queue(self.actor, _in_use(pk), **self.body(serializers.QueueSerializer, partial=True)))

    @extend_schema("queues_remove", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Its open alerts go to the next queue that they fit."""
        remove_queue(self.actor, _in_use(pk))
        return Response(status=204)


class AlertThresholdView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "PUT": Permission.MANAGE_SYSTEM}

    @extend_schema("alerts_threshold_read", responses=serializers.AlertThresholdSerializer)
    def get(self, request: Request) -> Response:
        """The score that raises an alert."""
        return Response(serializers.AlertThresholdSerializer(Policy.current()).data)

    @extend_schema(
        "alerts_threshold_set",
        request=serializers.AlertThresholdSerializer,
        responses=serializers.AlertThresholdSerializer,
    )
    def put(self, request: Request) -> Response:
        """A change also applies to the data's last seven days, once the rings job has run."""
        set_threshold(self.actor, **self.body(serializers.AlertThresholdSerializer))
        return self.get(request)


urlpatterns = [
    path("alerts", AlertListView.as_view()),
    path("alerts.csv", AlertCsvView.as_view()),
    path("alerts/threshold", AlertThresholdView.as_view()),
    *assignment.urlpatterns,
    path("queues", QueueListView.as_view()),
    path("queues/<int:pk>", QueueDetailView.as_view()),
    path("overview", OverviewView.as_view()),
]
