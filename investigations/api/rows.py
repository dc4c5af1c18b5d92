"""API routes for the transaction table and its rows."""

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import profiles as serializers
from investigations.graph.exports import export_transactions
from investigations.graph.params import TableParams, TableViewSerializer
from investigations.graph.profiles import transaction_profile
from investigations.graph.transaction_table import TransactionTable


class RowViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("rows_list", [TableViewSerializer], responses=serializers.TableRowSerializer(many=True))
    def table(self, request: Request) -> Response:
        """The transaction table of an alert, case, ring or entity."""
        return self.paged(
            TransactionTable(self.actor, TableParams.of(self.query(TableViewSerializer))),
            serializers.TableRowSerializer,
        )

    @extend_schema("rows_csv", [TableViewSerializer], responses={(200, "text/csv"): bytes})
    def export_table(self, request: Request) -> HttpResponse:
        """The whole transaction table."""
        return export_transactions(self.actor, TableParams.of(self.query(TableViewSerializer)))

    @extend_schema("rows_retrieve", responses=serializers.TransactionProfileSerializer)
    def transaction(self, request: Request, seq: int) -> Response:
        """What a transaction's page shows."""
        return Response(serializers.TransactionProfileSerializer(transaction_profile(self.actor, seq)).data)


urlpatterns = [
    path("rows", RowViewSet.as_view({"get": "table"})),
    path("rows.csv", RowViewSet.as_view({"get": "export_table"})),
    path("rows/<int:seq>", RowViewSet.as_view({"get": "transaction"})),
]
