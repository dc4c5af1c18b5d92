"""The list of reports, the batches exported from it, and FinCEN's answers to them."""

from uuid import UUID

from django.db.models import Case, Count, F, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged
from frontend.views.reports.common import find_report
from frontend.views.reports.workflow import posted_id, tell_of_answers, uploaded_acknowledgement
from investigations.models import Report
from investigations.reports.access import READERS, listed_reports, visible_reports
from investigations.reports.exports.actions import export_xml
from investigations.reports.filing import record_acknowledgement, visible_batches
from investigations.reports.form.validation import institution_problems
from investigations.reports.institution import current_institution

MOST_BATCHES = 10


@page(*READERS)
def reports(request: Request) -> HttpResponse:
    """What is still to be filed comes first, by its deadline."""
    user, state = request.user, request.GET.get("state", "")
    state = state if state in Report.State.values else ""
    counts = dict(visible_reports(user).values_list("state").annotate(Count("pk")))
    closed = Case(When(state__in=[Report.State.FILED, Report.State.NOT_FILED], then=F("updated_at")))
    found = listed_reports(user).filter(state=state) if state else listed_reports(user)
    ordered = found.order_by(closed.desc(nulls_first=True), F("due_on").asc(nulls_last=True), "created_at")
    context = {
        "page": paged(request, ordered),
        "state": state,
        "states": [(value, label, counts[value]) for value, label in Report.State.choices if value in counts],
        "total": sum(counts.values()),
        "exportable": any(state in counts for state in Report.FROZEN),
        "batches": [
            (batch, list(batch.reports.values_list("case", flat=True).order_by("case")))
            for batch in visible_batches(user).filter(reports__state=Report.State.APPROVED).distinct()[:MOST_BATCHES]
        ],
        "institution_incomplete": bool(institution_problems(current_institution())),
    }
    return render(request, "frontend/reports/list.html", context)


@action(*READERS)
def export(request: Request) -> HttpResponse:
    chosen = [find_report(request, posted_id(pk)) for pk in request.POST.getlist("report")]
    with flash_input_errors(request):
        return export_xml(request.user, chosen, with_attachments="attachments" in request.POST).response()
    return redirect("reports")


@action(Permission.DRAFT_REPORTS)
def acknowledge(request: Request, pk: UUID) -> HttpResponse:
    batch = get_object_or_404(visible_batches(request.user), pk=pk)
    with flash_input_errors(request):
        tell_of_answers(request, record_acknowledgement(request.user, uploaded_acknowledgement(request), batch))
    return redirect("reports")
