"""API routes for the graph."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import graph as serializers
from investigations.graph.exports import export_links
from investigations.graph.params import GraphParams, GraphViewSerializer
from investigations.graph.render import render_graph


class GraphViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("graph", [GraphViewSerializer], responses=serializers.DrawingSerializer)
    def drawing(self, request: Request) -> Response:
        """The graph as the pages draw it, with any path or trail of money that is asked for."""
        return Response(render_graph(self.actor, GraphParams.of(self.query(GraphViewSerializer))))

    @extend_schema("graph_csv", [GraphViewSerializer], responses={(200, "text/csv"): bytes})
    def export(self, request: Request) -> HttpResponse:
        """Every link of the graph, folded or not."""
        return export_links(self.actor, GraphParams.of(self.query(GraphViewSerializer)))


urlpatterns = [
    path("graph", GraphViewSet.as_view({"get": "drawing"})),
    path("graph.csv", GraphViewSet.as_view({"get": "export"})),
]
