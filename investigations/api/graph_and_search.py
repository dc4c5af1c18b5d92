"""API routes for the graph, snapshots, the transaction table, entities and search."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import graph as serializers
from investigations.graph.exports import export_links, export_transactions
from investigations.graph.params import GraphParams, GraphViewSerializer, TableParams, TableViewSerializer
from investigations.graph.profiles import entity_profile, transaction_profile
from investigations.graph.render import render_graph
from investigations.graph.snapshots import NewSnapshotSerializer, save_snapshot
from investigations.graph.transaction_table import TransactionTable
from investigations.models import GraphSnapshot
from investigations.search import search

CSV: dict[Any, Any] = {(200, "text/csv"): bytes}


class GraphViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES}

    @extend_schema("graph", [GraphViewSerializer], responses=serializers.DrawingSerializer)
    def drawing(self, request: Request) -> Response:
        """The graph as the pages draw it, with any path or trail of money that is asked for."""
        return Response(render_graph(self.actor, GraphParams.of(self.query(GraphViewSerializer))))

    @extend_schema("graph_csv", [GraphViewSerializer], responses=CSV)
    def export(self, request: Request) -> HttpResponse:
        """Every link of the graph, folded or not."""
        return export_links(self.actor, GraphParams.of(self.query(GraphViewSerializer)))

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


class LookupViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("rows_list", [TableViewSerializer], responses=serializers.TableRowSerializer(many=True))
    def table(self, request: Request) -> Response:
        """The transaction table of an alert, case, ring or entity."""
        return self.paged(
            TransactionTable(self.actor, TableParams.of(self.query(TableViewSerializer))),
            serializers.TableRowSerializer,
        )

    @extend_schema("rows_csv", [TableViewSerializer], responses=CSV)
    def export_table(self, request: Request) -> HttpResponse:
        """The whole transaction table."""
        return export_transactions(self.actor, TableParams.of(self.query(TableViewSerializer)))

    @extend_schema("rows_retrieve", responses=serializers.TransactionProfileSerializer)
    def transaction(self, request: Request, seq: int) -> Response:
        """What a transaction's page shows."""
        return Response(serializers.TransactionProfileSerializer(transaction_profile(self.actor, seq)).data)

    @extend_schema("entities_retrieve", responses=serializers.EntityProfileSerializer)
    def entity(self, request: Request, pk: int) -> Response:
        """What an entity's page shows. Its history is `rows?entity=`."""
        return Response(serializers.EntityProfileSerializer(entity_profile(self.actor, pk)).data)

    @extend_schema("search", [serializers.SearchSerializer], responses=serializers.FoundSerializer)
    def search(self, request: Request) -> Response:
        """Find an entity, transaction, alert, ring or case. Post a card number, to keep it out of the URL."""
        return self._answer(**self.query(serializers.SearchSerializer))

    @extend_schema("search_posted", request=serializers.SearchSerializer, responses=serializers.FoundSerializer)
    def search_posted(self, request: Request) -> Response:
        """The same search, with the text in the body."""
        return self._answer(**self.body(serializers.SearchSerializer))

    def _answer(self, q: str, everywhere: bool) -> Response:
        return Response(serializers.FoundSerializer(search(self.actor, q, everywhere=everywhere)).data)


urlpatterns = [
    path("graph", GraphViewSet.as_view({"get": "drawing"})),
    path("graph.csv", GraphViewSet.as_view({"get": "export"})),
    path("snapshots", GraphViewSet.as_view({"get": "snapshots", "post": "create_snapshot"})),
    path("snapshots/<int:pk>", GraphViewSet.as_view({"get": "snapshot"})),
    path("rows", LookupViewSet.as_view({"get": "table"})),
    path("rows.csv", LookupViewSet.as_view({"get": "export_table"})),
    path("rows/<int:seq>", LookupViewSet.as_view({"get": "transaction"})),
    path("entities/<int:pk>", LookupViewSet.as_view({"get": "entity"})),
    path("search", LookupViewSet.as_view({"get": "search", "post": "search_posted"})),
]
