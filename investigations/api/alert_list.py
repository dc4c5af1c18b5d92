"""API routes that list and export alerts, and open one by hand."""

from collections.abc import Mapping
from typing import Any

from django.http import Http404, HttpResponse
from django.urls import path
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.alerts.manual_alerts import open_alert_on, open_case_on
from investigations.alerts.outside_alerts import OutsideAlert, bring_in_alert
from investigations.api.assignment import serialize_alerts
from investigations.api.serializers.outside_alerts import AlertReceiptSerializer, OutsideAlertSerializer
from investigations.api.serializers.queues import ListedAlertSerializer, OpenByHandSerializer, OpenedAlertSerializer
from investigations.queues.alert_list import AlertList
from investigations.queues.below_the_line import draw_samples
from investigations.queues.exports import export_alerts
from investigations.queues.filters import AlertFilterSerializer, read_filters
from scoring.models import Entity, Transaction
from scoring.sources.names import source_named

_SENT = PolymorphicProxySerializer("NewAlert", [OpenByHandSerializer, OutsideAlertSerializer], None, many=False)
_OPENED = PolymorphicProxySerializer(
    "AlertOrReceipt", [OpenedAlertSerializer, AlertReceiptSerializer], None, many=False
)


class AlertListViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": (Permission.WORK_CASES, Permission.SEND_DATA)}

    @extend_schema("alerts_list", [AlertFilterSerializer], responses=ListedAlertSerializer(many=True))
    def list_alerts(self, request: Request) -> Response:
        """The queue as its page lists it: today's work, then what lies below the line, each by priority and loss."""
        listing = AlertList(self.actor, read_filters(request.query_params), draw_samples())
        return self.paged(listing, ListedAlertSerializer)

    @extend_schema("alerts_open", request=_SENT, responses={201: _OPENED, 200: AlertReceiptSerializer})
    def open(self, request: Request) -> Response:
        """With a `source`, bring in another system's alert: a repeat gets 200, and adds nothing.

        Without one, open an alert by hand on an entity or a transaction. If that has an open alert, it gets the reason.
        """
        if isinstance(request.data, Mapping) and "source" in request.data:
            trigger, is_new = bring_in_alert(self.actor, OutsideAlert(**self.body(OutsideAlertSerializer)))
            return Response(AlertReceiptSerializer(trigger).data, status=201 if is_new else 200)
        if not self.actor.may(Permission.WORK_CASES):
            raise PermissionDenied("Your role may not work alerts and cases. To bring one in, give its `source`.")
        asked = self.body(OpenByHandSerializer)
        on: dict[str, Any] = {"reason": asked["reason"]}
        if "entity" in asked:
            on["entity"] = Entity.objects.filter(pk=asked["entity"]).first()
            if not on["entity"]:
                raise Http404(f"There is no entity {asked['entity']}.")
        if "transaction" in asked:
            rows = Transaction.objects.of_source(source_named(asked.get("transaction_source")))
            on["transaction"] = rows.filter(external_id=asked["transaction"]).first()
            if not on["transaction"]:
                raise Http404("No stored transaction has this id, or it was taken back. Give its id in your data.")
        alert, case = open_case_on(self.actor, **on) if asked["case"] else (open_alert_on(self.actor, **on), None)
        return Response({**serialize_alerts([alert])[0], "case": case and case.pk}, status=201)

    @extend_schema("alerts_export", [AlertFilterSerializer], responses={(200, "text/csv"): bytes})
    def export(self, request: Request) -> HttpResponse:
        """The whole list as a spreadsheet."""
        return export_alerts(self.actor, read_filters(request.query_params))


urlpatterns = [
    path("alerts", AlertListViewSet.as_view({"get": "list_alerts", "post": "open"})),
    path("alerts.csv", AlertListViewSet.as_view({"get": "export"})),
]
