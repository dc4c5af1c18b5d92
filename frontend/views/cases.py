from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.alerts import keep_draft
from frontend.views.common import Request, action, page, paged, posted_number, refusal_shown
from investigations.cases import add_note, add_to_case, open_case
from investigations.findings import findings
from investigations.models import Alert, Case
from investigations.reports.access import may_write_report, visible_reports
from investigations.reports.evidence import case_alerts, gather_evidence


def find_case(pk: int) -> Case:
    return get_object_or_404(Case.objects.select_related("owner"), pk=pk)


@page(Permission.READ_CASEWORK)
def cases(request: Request) -> HttpResponse:
    mine = request.GET.get("show") == "mine"
    found = Case.objects.filter(owner=request.user) if mine else Case.objects.all()
    counted = found.select_related("owner").annotate(
        alert_count=Count("alerts", filter=~Q(alerts__state=Alert.State.MERGED), distinct=True),
        open_count=Count("alerts", filter=Q(alerts__state=Alert.State.OPEN), distinct=True),
        note_count=Count("notes", distinct=True),
        last_note=Max("notes__created_at"),
    )
    shown = paged(request, counted.order_by("-pk"))
    reports = visible_reports(request.user).filter(case__in=[each.pk for each in shown]).only("case", "state")
    by_case = {report.case_id: report for report in reports}
    rows = [(each, by_case.get(each.pk)) for each in shown]
    return render(request, "frontend/cases.html", {"page": shown, "rows": rows, "mine": mine})


@page(Permission.READ_CASEWORK)
def case(request: Request, pk: int) -> HttpResponse:
    return _case_page(request, find_case(pk))


def _case_page(request: Request, shown: Case, status: int = 200, text: str = "") -> HttpResponse:
    evidence = gather_evidence(shown)
    context = {
        "case": shown,
        "alerts": case_alerts(shown),
        "evidence": evidence,
        "findings": findings(evidence.transactions),
        "page": paged(request, evidence.transactions),
        "text": text,
        "may_write_report": may_write_report(request.user, shown),
        "report": visible_reports(request.user).filter(case=shown).first(),
    }
    return render(request, "frontend/case.html", context, status=status)


@action(Permission.WORK_CASES)
def from_alert(request: Request, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert, pk=pk)
    keep_draft(request, pk)
    with refusal_shown(request):
        if not request.POST.get("case"):
            return redirect("case", open_case(request.user, alert).pk)
        chosen = find_case(posted_number(request, "case"))
        add_to_case(request.user, chosen, alert)
        return redirect("case", chosen.pk)
    return redirect("alert", pk)


@action(Permission.WORK_CASES)
def note(request: Request, pk: int) -> HttpResponse:
    shown, text = find_case(pk), request.POST.get("text", "")
    with refusal_shown(request):
        add_note(request.user, shown, text)
        return redirect("case", pk)
    return _case_page(request, shown, status=400, text=text)
