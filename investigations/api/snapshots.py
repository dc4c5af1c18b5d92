"""API routes for graphs saved to cases."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import graph as serializers
from investigations.graph.snapshots import NewSnapshotSerializer, save_snapshot
from investigations.models import GraphSnapshot


class SnapshotViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES}

    @extend_schema(
        "snapshots_list", [serializers.SnapshotFilterSerializer], responses=serializers.SnapshotSerializer(many=True)
    )
    def snapshots(self, request: Request) -> Response:
        """Saved graphs, newest first."""
        snapshots = GraphSnapshot.objects.filter(**self.query(serializers.SnapshotFilterSerializer))
        return self.paged(
            snapshots.select_related("author").defer("drawing").order_by("-pk"), serializers.SnapshotSerializer
        )

    @extend_schema("snapshots_create", request=NewSnapshotSerializer, responses={201: serializers.SnapshotSerializer})
    def create_snapshot(self, request: Request) -> Response:
        """Save a view of the graph to a case."""
        saved = save_snapshot(self.actor, **self.body(NewSnapshotSerializer))
        return Response(serializers.SnapshotSerializer(saved).data, status=201)

    @extend_schema("snapshots_retrieve", responses=serializers.WholeSnapshotSerializer)
    def snapshot(self, request: Request, pk: int) -> Response:
        """A graph as it was saved."""
        return Response(serializers.WholeSnapshotSerializer(get_object_or_404(GraphSnapshot, pk=pk)).data)


urlpatterns = [
    path("snapshots", SnapshotViewSet.as_view({"get": "snapshots", "post": "create_snapshot"})),
    path("snapshots/<int:pk>", SnapshotViewSet.as_view({"get": "snapshot"})),
]
