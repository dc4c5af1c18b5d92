"""API routes for the queues' settings and the alert threshold."""

from types import SimpleNamespace
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView, ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers.queues import AlertThresholdSerializer, QueueNowSerializer, QueueSerializer
from investigations.models import Policy, Queue
from investigations.queues.actions import find_queue, remove_queue, save_queue, set_threshold
from investigations.queues.budgets import todays_budgets
from investigations.queues.conditions import queue_vocabularies, simple_parts

MANAGE = Permission.MANAGE_QUEUES


def _queues_now() -> dict[int, SimpleNamespace]:
    vocabularies = queue_vocabularies()
    return {
        each.queue.pk: SimpleNamespace(
            **vars(each.queue), **vars(simple_parts(each.queue.when, vocabularies)), today=each
        )
        for each in todays_budgets()
    }


def _changes(queue: Queue, given: dict[str, Any]) -> dict[str, Any]:
    """A client may send back all that it read, and then the parts of the old condition must not undo its new one."""
    if "when" not in given:
        return given
    parts = vars(simple_parts(queue.when, queue_vocabularies()))
    return {name: value for name, value in given.items() if name not in parts or value != parts[name]}


def _answer(queue: Queue, status: int = 200) -> Response:
    return Response(QueueNowSerializer(_queues_now()[queue.pk]).data, status)


class QueueViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": MANAGE, "PATCH": MANAGE, "DELETE": MANAGE}

    @extend_schema("queues_list", responses=QueueNowSerializer(many=True))
    def list_queues(self, request: Request) -> Response:
        """The queues, in the order in which an alert tries them."""
        return self.paged(list(_queues_now().values()), QueueNowSerializer)

    @extend_schema("queues_add", request=QueueSerializer, responses={201: QueueNowSerializer})
    def create(self, request: Request) -> Response:
        """Add a queue. The open alerts that fit it move there at once."""
        return _answer(save_queue(self.actor, **self.body(QueueSerializer)), 201)

    @extend_schema("queues_read", responses=QueueNowSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """A queue's settings, and its budget today."""
        return _answer(find_queue(pk))

    @extend_schema("queues_change", request=QueueSerializer, responses=QueueNowSerializer)
    def edit(self, request: Request, pk: int) -> Response:
        """Change some of a queue's settings."""
        queue = find_queue(pk)
        return _answer(save_queue(self.actor, queue, **_changes(queue, self.body(QueueSerializer, partial=True))))

    @extend_schema("queues_remove", responses={204: None})
    def remove(self, request: Request, pk: int) -> Response:
        """Its open alerts go to the next queue that they fit."""
        remove_queue(self.actor, find_queue(pk))
        return Response(status=204)


class AlertThresholdView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "PUT": Permission.MANAGE_SYSTEM}

    @extend_schema("alerts_threshold_read", responses=AlertThresholdSerializer)
    def get(self, request: Request) -> Response:
        """The score that raises an alert."""
        return Response(AlertThresholdSerializer(Policy.current()).data)

    @extend_schema("alerts_threshold_set", request=AlertThresholdSerializer, responses=AlertThresholdSerializer)
    def put(self, request: Request) -> Response:
        """A change also applies to the data's last seven days, once the rings job has run."""
        set_threshold(self.actor, **self.body(AlertThresholdSerializer))
        return self.get(request)


urlpatterns = [
    path("alerts/threshold", AlertThresholdView.as_view()),
    path("queues", QueueViewSet.as_view({"get": "list_queues", "post": "create"})),
    path("queues/<int:pk>", QueueViewSet.as_view({"get": "retrieve", "patch": "edit", "delete": "remove"})),
]
