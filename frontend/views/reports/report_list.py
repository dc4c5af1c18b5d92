"""The list of reports, with the exported batches that await FinCEN's acknowledgement."""

from django.db.models import Case, Count, Exists, F, OuterRef, Q, When
from django.http import HttpResponse
from django.shortcuts import render

from frontend.views.common import Request, page, paged
from investigations.models import FilingInstitution, Report
from investigations.reports.access import READERS, listed_reports, visible_reports
from investigations.reports.exports.primary_warnings import awaits_amendment
from investigations.reports.filing import visible_batches
from investigations.reports.institution import institutions_in_use
from investigations.reports.regime import details_of, regime_of

MOST_BATCHES = 10


@page(*READERS)
def reports(request: Request) -> HttpResponse:
    """What is still to be filed or amended comes first, by its deadline."""
    user, state = request.user, request.GET.get("state", "")
    state = state if state in Report.State.values else ""
    counts = dict(visible_reports(user).values_list("state").annotate(Count("pk")))
    done = Q(state__in=[Report.State.FILED, Report.State.NOT_FILED], to_amend=False) | Q(replaced=True)
    closed = Case(When(done, then=F("updated_at")))
    corrections = Report.objects.filter(replaces=OuterRef("pk"), state__in=Report.FROZEN)
    found = listed_reports(user).filter(state=state) if state else listed_reports(user)
    found = found.annotate(to_amend=awaits_amendment(), replaced=Exists(corrections))
    ordered = found.order_by(closed.desc(nulls_first=True), F("due_on").asc(nulls_last=True), "created_at")
    awaiting = visible_batches(user).filter(reports__state=Report.State.APPROVED, reports__rejected_at=None)
    in_use = list(institutions_in_use())
    to_fincen = visible_reports(user).filter(filer__regime=FilingInstitution.Regime.FINCEN)
    context = {
        "page": paged(request, ordered),
        "state": state,
        "states": [(value, label, counts[value]) for value, label in Report.State.choices if value in counts],
        "total": sum(counts.values()),
        "exportable": to_fincen.filter(state__in=Report.FROZEN).exists(),
        "batches": [
            (batch, list(batch.reports.values_list("case", flat=True).order_by("case")))
            for batch in awaiting.distinct()[:MOST_BATCHES]
        ],
        "no_institution": not in_use,
        "incomplete": [each for each in in_use if regime_of(each).institution_problems(details_of(each))],
        "several": FilingInstitution.objects.count() > 1,
        "any_fincen": not in_use or any(each.is_fincen for each in in_use) or to_fincen.exists(),
    }
    return render(request, "frontend/reports/list.html", context)
