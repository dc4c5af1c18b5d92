"""The base view of the reports' API, which finds a report and audits its viewing."""

from typing import ClassVar
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework.response import Response

from accounts.api.authentication import Needs
from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.api.serializers.reports import ReportSerializer
from investigations.models import Report
from investigations.reports.access import READERS, visible_reports
from investigations.reports.exports.actions import record_view

WRITE = Permission.DRAFT_REPORTS


class ReportView(ApiView):
    needs: ClassVar[Needs] = READERS
    found: tuple[UUID, int] | None = None  # the report's id and revision before the action

    def report(self, pk: UUID) -> Report:
        """A report that the key may not see is as missing as one that doesn't exist."""
        report = get_object_or_404(visible_reports(self.actor).select_related("case"), pk=pk)
        self.found = (report.pk, report.revision)
        return report

    def viewed(self, pk: UUID) -> Report:
        report = self.report(pk)
        record_view(self.actor, report)
        return report

    def answer(self, report: Report, status: int = 200) -> Response:
        """An action that changes nothing has no entry of its own, and still shows the whole report."""
        if self.found == (report.pk, report.revision):
            record_view(self.actor, report)
        return Response(ReportSerializer(report, context=self.get_serializer_context()).data, status=status)
