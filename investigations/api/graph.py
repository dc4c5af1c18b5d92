"""API routes for the graph, snapshots, the transaction table, entities and search."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.api.base import CaseworkReadView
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


class GraphView(CaseworkReadView):
    @extend_schema(operation_id="graph", parameters=[GraphViewSerializer], responses=serializers.DrawingSerializer)
    def get(self, request: Request) -> Response:
        """The graph as the pages draw it, with any path or trail of money that is asked for."""
        return Response(render_graph(self.actor, GraphParams.of(self.query(GraphViewSerializer))))


class GraphCsvView(CaseworkReadView):
    @extend_schema(operation_id="graph_csv", parameters=[GraphViewSerializer], responses=CSV)
    def get(self, request: Request) -> HttpResponse:
        """Every link of the graph, folded or not."""
        return export_links(self.actor, GraphParams.of(self.query(GraphViewSerializer)))


class SnapshotListView(ApiView):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES}

    @extend_schema(
        operation_id="snapshots_list",
        parameters=[serializers.SnapshotFilterSerializer],
        responses=serializers.SnapshotSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """Saved graphs, newest first."""
        snapshots = GraphSnapshot.objects.filter(**self.query(serializers.SnapshotFilterSerializer))
        return self.paged(
            snapshots.select_related("author").defer("drawing").order_by("-pk"), serializers.SnapshotSerializer
        )

    @extend_schema(
        operation_id="snapshots_create", request=NewSnapshotSerializer, responses={201: serializers.SnapshotSerializer}
    )
    def post(self, request: Request) -> Response:
        """Save a view of the graph to a case."""
        saved = save_snapshot(self.actor, **self.body(NewSnapshotSerializer))
        return Response(serializers.SnapshotSerializer(saved).data, status=201)


class SnapshotDetailView(CaseworkReadView):
    @extend_schema(operation_id="snapshots_retrieve", responses=serializers.WholeSnapshotSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A graph as it was saved."""
        return Response(serializers.WholeSnapshotSerializer(get_object_or_404(GraphSnapshot, pk=pk)).data)


class TableView(CaseworkReadView):
    @extend_schema(
        operation_id="rows_list",
        parameters=[TableViewSerializer],
        responses=serializers.TableRowSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """The transaction table of an alert, case, ring or entity."""
        return self.paged(
            TransactionTable(self.actor, TableParams.of(self.query(TableViewSerializer))),
            serializers.TableRowSerializer,
        )


class TableCsvView(CaseworkReadView):
    @extend_schema(operation_id="rows_csv", parameters=[TableViewSerializer], responses=CSV)
    def get(self, request: Request) -> HttpResponse:
        """The whole transaction table."""
        return export_transactions(self.actor, TableParams.of(self.query(TableViewSerializer)))


class TableRowView(CaseworkReadView):
    @extend_schema(operation_id="rows_retrieve", responses=serializers.TransactionProfileSerializer)
    def get(self, request: Request, seq: int) -> Response:
        """What a transaction's page shows."""
        return Response(serializers.TransactionProfileSerializer(transaction_profile(self.actor, seq)).data)


class EntityDetailView(CaseworkReadView):
    @extend_schema(operation_id="entities_retrieve", responses=serializers.EntityProfileSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What an entity's page shows. Its history is `rows?entity=`."""
        return Response(serializers.EntityProfileSerializer(entity_profile(self.actor, pk)).data)


class SearchView(CaseworkReadView):
    @extend_schema(
        operation_id="search", parameters=[serializers.SearchSerializer], responses=serializers.FoundSerializer
    )
    def get(self, request: Request) -> Response:
        """Find an entity, transaction, alert, ring or case. Post a card number, to keep it out of the URL."""
        return self._answer(**self.query(serializers.SearchSerializer))

    @extend_schema(
        operation_id="search_posted", request=serializers.SearchSerializer, responses=serializers.FoundSerializer
    )
    def post(self, request: Request) -> Response:
        """The same search, with the text in the body."""
        return self._answer(**self.body(serializers.SearchSerializer))

    def _answer(self, q: str, everywhere: bool) -> Response:
        return Response(serializers.FoundSerializer(search(self.actor, q, everywhere=everywhere)).data)


urlpatterns = [
    path("graph", GraphView.as_view()),
    path("graph.csv", GraphCsvView.as_view()),
    path("snapshots", SnapshotListView.as_view()),
    path("snapshots/<int:pk>", SnapshotDetailView.as_view()),
    path("rows", TableView.as_view()),
    path("rows.csv", TableCsvView.as_view()),
    path("rows/<int:seq>", TableRowView.as_view()),
    path("entities/<int:pk>", EntityDetailView.as_view()),
    path("search", SearchView.as_view()),
]
