"""Downloads of a report's files and of FinCEN batches, and the upload of FinCEN's acknowledgement."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page
from frontend.views.reports.common import find_report, posted_id
from graphml.errors import InputError
from investigations.models import FilingBatch, Report
from investigations.reports.access import READERS
from investigations.reports.exports.acknowledgement import LARGEST_ACKNOWLEDGEMENT
from investigations.reports.exports.actions import FILES, export_file, export_xml
from investigations.reports.filing import record_acknowledgement, visible_batches


@page(*READERS)
def file(request: Request, pk: UUID, name: str) -> HttpResponse:
    report = find_report(request, pk)
    if name not in FILES:
        raise Http404
    with flash_input_errors(request):
        return export_file(request.user, report, name).response()
    return redirect("report", pk)


@action(*READERS)
def export(request: Request) -> HttpResponse:
    chosen = [find_report(request, posted_id(pk)) for pk in request.POST.getlist("report")]
    with flash_input_errors(request):
        return export_xml(request.user, chosen, with_attachments=None, test="test" in request.POST).response()
    return redirect("reports")


@action(Permission.DRAFT_REPORTS)
def acknowledge(request: Request, pk: UUID) -> HttpResponse:
    batch = get_object_or_404(visible_batches(request.user), pk=pk)
    with flash_input_errors(request):
        upload_acknowledgement(request, batch)
    return redirect("reports")


def upload_acknowledgement(request: Request, export: FilingBatch | Report) -> list[Report]:
    if (upload := request.FILES.get("file")) is None:
        raise InputError("Choose the acknowledgement file.")
    reports = record_acknowledgement(request.user, upload.read(LARGEST_ACKNOWLEDGEMENT + 1), export)
    for report in reports:
        if report.bsa_id:
            messages.success(request, f"Case {report.case_id}: filed under BSA id {report.bsa_id}.")
        else:
            messages.error(request, f"Case {report.case_id}: FinCEN gave no BSA id. The report's page has its answer.")
    return reports
