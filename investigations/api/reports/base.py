from typing import ClassVar
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework.response import Response

from accounts.api.access import Needs
from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.api.reports.shapes import ReportSerializer
from investigations.models import Report
from investigations.reports.access import READERS, visible_reports
from investigations.reports.exports.actions import record_view

WRITE = Permission.DRAFT_REPORTS


class ReportView(ApiView):
    needs: ClassVar[Needs] = READERS

    def report(self, pk: UUID) -> Report:
        """A report that the key may not see is as missing as one that doesn't exist."""
        return get_object_or_404(visible_reports(self.actor).select_related("case"), pk=pk)

    def viewed(self, pk: UUID) -> Report:
        record_view(self.actor, report := self.report(pk))
        return report

    def answer(self, report: Report, status: int = 200) -> Response:
        return Response(ReportSerializer(report, context=self.get_serializer_context()).data, status=status)
