"""API views that export reports and record FinCEN's acknowledgements."""

import re
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from investigations.api.reports.base import WRITE, ReportView
from investigations.api.serializers.reports import PlainSerializer, ReportBatchSerializer, ReportSummarySerializer
from investigations.models import FilingBatch, Report
from investigations.reports.exports.acknowledgement import LARGEST_ACKNOWLEDGEMENT
from investigations.reports.exports.actions import FILES, MOST_IN_A_BATCH, export_file, export_xml
from investigations.reports.filing import record_acknowledgement, visible_batches


class NewReportBatchSerializer(PlainSerializer):
    reports = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=MOST_IN_A_BATCH)
    attachments = serializers.BooleanField(
        default=False, help_text="Gives a ZIP file of the XML and of the attachments' own ZIP file, if there are any."
    )
    test = serializers.BooleanField(default=False, help_text="For FinCEN's test system, without customers' data.")


class AcknowledgementSerializer(PlainSerializer):
    file = serializers.FileField()


class AcknowledgedSerializer(PlainSerializer):
    reports = ReportSummarySerializer(many=True)


class BatchViewSet(ViewSetMixin, ReportView):
    @extend_schema(
        "reports_export_batch",
        request=NewReportBatchSerializer,
        responses={(200, "application/xml"): bytes, (200, "application/zip"): bytes},
    )
    def export(self, request: Request) -> HttpResponse:
        """Several approved reports as one FinCEN batch file."""
        body = self.body(NewReportBatchSerializer)
        reports = [self.report(pk) for pk in body["reports"]]
        return export_xml(self.actor, reports, body["attachments"], body["test"]).response()

    @extend_schema("reports_batches_list", responses=ReportBatchSerializer(many=True))
    def list_batches(self, request: Request) -> Response:
        """The XML files that were exported, newest first."""
        return self.paged(visible_batches(self.actor).prefetch_related("reports"), ReportBatchSerializer)


class AcknowledgementViewSet(ViewSetMixin, ReportView):
    needs = WRITE
    parser_classes = [MultiPartParser]
    most_bytes = LARGEST_ACKNOWLEDGEMENT + 10_000

    @extend_schema("reports_acknowledge", request=AcknowledgementSerializer, responses=AcknowledgedSerializer)
    def of_report(self, request: Request, pk: UUID) -> Response:
        """Record the BSA id from FinCEN's acknowledgement of a file that held only this report."""
        return self._record(self.report(pk))

    @extend_schema("reports_batches_acknowledge", request=AcknowledgementSerializer, responses=AcknowledgedSerializer)
    def of_batch(self, request: Request, pk: UUID) -> Response:
        """Record the BSA ids from FinCEN's acknowledgement of an exported file."""
        return self._record(get_object_or_404(visible_batches(self.actor), pk=pk))

    def _record(self, export: FilingBatch | Report) -> Response:
        reports = record_acknowledgement(self.actor, self.body(AcknowledgementSerializer)["file"].read(), export)
        return Response(AcknowledgedSerializer({"reports": reports}).data)


def _file_route(name: str, about: str) -> URLPattern:
    class File(ReportView):
        @extend_schema(f"reports_{re.sub('[.-]', '_', name)}", description=about, responses={(200, FILES[name]): bytes})
        def get(self, request: Request, pk: UUID) -> HttpResponse:
            return export_file(self.actor, self.report(pk), name).response()

    return path(f"reports/<uuid:pk>/{name}", File.as_view())


urlpatterns = [
    _file_route("fincen.xml", "The filing: FinCEN's batch XML with this one report. 409 until it is approved."),
    _file_route("attachments.zip", "The ZIP file that is uploaded beside `fincen.xml`. 409 if it has no attachment."),
    _file_route("fincen-test.zip", "A batch for FinCEN's test system, without customers' data, and its attachments."),
    _file_route("report.pdf", "The report for reading."),
    _file_route("transactions.csv", "The CSV attachment."),
    _file_route("evidence.zip", "The evidence bundle."),
]
