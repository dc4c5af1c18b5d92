"""The list of reports, with the exported batches that await FinCEN's acknowledgement."""

from django.db.models import Case, Count, F, When
from django.http import HttpResponse
from django.shortcuts import render

from frontend.views.common import Request, page, paged
from investigations.models import Report
from investigations.reports.access import READERS, listed_reports, visible_reports
from investigations.reports.filing import visible_batches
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
