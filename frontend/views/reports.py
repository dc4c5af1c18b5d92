from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.cases import find_case
from frontend.views.common import Request, action, page, paged, posted_number, refusal_shown
from investigations.activity import period, total
from investigations.models import Case, Report, ReportStep
from investigations.reports import actions
from investigations.reports.access import may_see_report, may_write_report, require_writer, visible_reports, wrote
from investigations.reports.evidence import Evidence, gather_evidence

READERS = (Permission.SEE_ALL_REPORTS, Permission.DRAFT_REPORTS)


@page(*READERS)
def reports(request: Request) -> HttpResponse:
    found = visible_reports(request.user).select_related("case__owner").defer("narrative", "evidence")
    waiting_first = found.alias(waiting=Q(state=Report.State.IN_REVIEW)).order_by("-waiting", "-updated_at")
    return render(request, "frontend/reports.html", {"page": paged(request, waiting_first)})


@page(*READERS)
def report(request: Request, pk: int) -> HttpResponse:
    return _report_page(request, find_case(pk))


def _report_page(request: Request, case: Case, status: int = 200, **typed: str) -> HttpResponse:
    if not may_see_report(request.user, case):
        raise PermissionDenied("You may see only the reports of your own cases.")
    shown = get_object_or_404(Report, case=case)
    evidence = Evidence.model_validate_json(shown.evidence)
    entries, steps = evidence.transactions, list(shown.steps.select_related("actor").order_by("-pk"))
    approved = shown.state == Report.State.APPROVED
    editing = shown.is_editable and may_write_report(request.user, case)
    context = {
        "case": case,
        "report": shown,
        "evidence": evidence,
        "page": paged(request, entries),
        "completed": total(entry for entry in entries if entry.completed),
        "attempted": total(entry for entry in entries if not entry.completed),
        "period": period(entries),
        "steps": steps,
        "edited": next(s for s in steps if s.kind in ReportStep.WRITING).kind == ReportStep.Kind.EDITED,
        "returned": next((step for step in steps if step.kind == ReportStep.Kind.RETURNED), None),
        "outdated": not approved and not evidence.rests_on_the_same(gather_evidence(case)),
        "intact": approved and actions.digest(shown) == shown.digest,
        "editing": editing,
        "is_author": wrote(request.user, shown),
        "overtaken": "narrative" in typed and request.POST.get("version") != str(shown.version),
        **typed,
    }
    return render(request, "frontend/report.html", context, status=status)


@action(Permission.DRAFT_REPORTS)
def draft(request: Request, pk: int) -> HttpResponse:
    with refusal_shown(request):
        actions.draft_report(request.user, find_case(pk))
        return redirect("report", pk)
    return redirect("case", pk)


@action(Permission.DRAFT_REPORTS)
def write(request: Request, pk: int) -> HttpResponse:
    """Whichever button was pressed, what was typed is saved first."""
    case = find_case(pk)
    require_writer(request.user, case)
    narrative, then = request.POST.get("narrative", ""), request.POST.get("then")
    with refusal_shown(request):
        with transaction.atomic():
            version = actions.edit_report(request.user, case, narrative, posted_number(request, "version")).version
            if then == "submit":
                actions.submit_report(request.user, case, version)
            elif then == "compose":
                actions.compose_again(request.user, case, version)
        done = {"submit": "The report is submitted for review.", "compose": "The narrative was composed again."}
        messages.success(request, done.get(then or "", "The report is saved."))
        return redirect("report", pk)
    return _report_page(request, case, status=409, narrative=narrative)


@action(Permission.APPROVE_REPORTS)
def review(request: Request, pk: int) -> HttpResponse:
    case, version, comment = find_case(pk), posted_number(request, "version"), request.POST.get("comment", "")
    with refusal_shown(request):
        match request.POST.get("decision"):
            case "approve":
                actions.approve_report(request.user, case, version)
            case "return":
                actions.return_report(request.user, case, comment, version)
            case _:
                raise BadRequest("The decision is to approve or to return.")
        return redirect("report", pk)
    return _report_page(request, case, status=409, comment=comment)
