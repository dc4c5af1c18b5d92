"""The list of cases, a case's page, and its forms."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import User
from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number
from graphml.errors import InputError
from investigations.alerts.assignment import assignable_users
from investigations.alerts.detail import find_alert
from investigations.cases import actions, queries
from investigations.models import Attachment, Case
from investigations.reports.access import visible_reports
from investigations.timeline import case_entries, timeline_events

EVENTS_PER_PAGE = 30


@page(Permission.READ_CASEWORK)
def case_list(request: Request) -> HttpResponse:
    tabs: dict[str, dict[str, Any]] = {
        "active": {"status__in": Case.ACTIVE},
        "mine": {"status__in": Case.ACTIVE, "owner": request.user},
        "closed": {"status": Case.Status.CLOSED},
        "all": {},
    }
    tab = request.GET["show"] if request.GET.get("show") in tabs else "active"
    cases = paged(request, queries.cases_with_counts().filter(**tabs[tab]))
    reports = visible_reports(request.user).filter(case__in=[each.pk for each in cases]).order_by("created_at")
    by_case = {report.case_id: report for report in reports.only("case", "state")}
    rows = [(each, by_case.get(each.pk)) for each in cases]
    return render(request, "frontend/cases.html", {"page": cases, "rows": rows, "tabs": list(tabs), "tab": tab})


@page(Permission.READ_CASEWORK)
def case_detail(request: Request, pk: int) -> HttpResponse:
    case = queries.find_case(pk)
    if case.merged_into_id:
        messages.info(request, f"Case {pk} has been merged into case {case.merged_into_id}.")
        return redirect("case", case.merged_into_id)
    return _case_page(request, case)


def _case_page(request: Request, case: Case, status: int = 200, **typed: Any) -> HttpResponse:
    entries, user = paged(request, case_entries(case), EVENTS_PER_PAGE), request.user
    alerts = list(queries.alerts_of(case))
    context = {
        "case": case,
        "alerts": alerts,
        "related_alerts": queries.other_alerts_on_its_rings(case),
        "undecided": sum(alert.is_open for alert in alerts),
        "at_stake": sum(alert.at_stake for alert in alerts),
        "has_money": any(alert.has_money for alert in alerts),
        "page": entries,
        "events": timeline_events(entries),
        "attachments": case.attachments.defer("content").select_related("author").order_by("-pk"),
        "snapshots": case.snapshots.defer("drawing").select_related("author").order_by("-pk"),
        "largest_attachment": actions.LARGEST_ATTACHMENT,
        "may_add": case.is_active and user.may(Permission.WORK_CASES),
        "may_manage": case.is_active and actions.may_manage(user, case),
        "owners": {case.owner: None} | dict.fromkeys(assignable_users() if actions.may_hand_over(user, case) else []),
        "other_cases": Case.objects.filter(status__in=Case.ACTIVE).exclude(pk=case.pk).order_by("-pk")[:100],
        "form": _editable(case) | typed.get("edits", {}),
        "was": _editable(case),
        **typed,
    }
    return render(request, "frontend/case.html", context, status=status)


def _editable(case: Case) -> dict[str, str]:
    return {"title": case.title, "owner": str(case.owner_id), "status": case.status}


def _refused(request: Request, pk: int, **typed: Any) -> HttpResponse:
    """The case as it is now, with what was typed."""
    return _case_page(request, queries.find_case(queries.find_case(pk).merged_into_id or pk), status=409, **typed)


@action(Permission.WORK_CASES)
def from_alert(request: Request, pk: int) -> HttpResponse:
    alert = find_alert(pk)
    with flash_input_errors(request):
        if not request.POST.get("case"):
            return redirect("case", actions.open_case(request.user, alert).pk)
        return redirect(
            "case", actions.add_to_case(request.user, queries.find_case(posted_number(request, "case")), alert).pk
        )
    return redirect("alert", pk)


@action(Permission.WORK_CASES)
def remove_alert(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.remove_from_case(request.user, queries.find_case(pk), find_alert(posted_number(request, "alert")))
    return redirect("case", pk)


@action(Permission.WORK_CASES)
def note(request: Request, pk: int) -> HttpResponse:
    text = request.POST.get("text", "")
    with flash_input_errors(request):
        actions.add_note(request.user, queries.find_case(pk), text)
        return redirect("case", pk)
    return _refused(request, pk, text=text)


@action(Permission.WORK_CASES)
def edit(request: Request, pk: int) -> HttpResponse:
    """Only the fields that the person changed, so that trying again doesn't revert a colleague's edit of another."""
    case, posted = queries.find_case(pk), request.POST
    sent = {name: posted[name] for name in _editable(case) if name in posted}
    edits = {name: value for name, value in sent.items() if value != posted.get(f"was_{name}")}
    with flash_input_errors(request):
        owner = get_object_or_404(User, pk=posted_number(request, "owner")) if "owner" in edits else None
        revision = posted_number(request, "revision")
        actions.edit_case(request.user, case, revision, edits.get("title"), owner, edits.get("status"))
        return redirect("case", pk)
    return _refused(request, pk, edits=edits)


@action(Permission.WORK_CASES)
def close(request: Request, pk: int) -> HttpResponse:
    conclusion = request.POST.get("reason", "")
    with flash_input_errors(request):
        actions.close_case(request.user, queries.find_case(pk), posted_number(request, "revision"), conclusion)
        return redirect("case", pk)
    return _refused(request, pk, conclusion=conclusion)


@action(Permission.WORK_CASES)
def reopen(request: Request, pk: int) -> HttpResponse:
    reason = request.POST.get("reason", "")
    with flash_input_errors(request):
        actions.reopen_case(request.user, queries.find_case(pk), reason)
        return redirect("case", pk)
    return _refused(request, pk, text=reason)


@action(Permission.WORK_CASES)
def merge(request: Request, pk: int) -> HttpResponse:
    case = queries.find_case(pk)
    with flash_input_errors(request):
        number = posted_number(request, "into")
        if not (into := Case.objects.filter(pk=number).first()):
            raise InputError(f"There is no case {number}.")
        actions.merge_case(request.user, case, into, posted_number(request, "revision"))
    return redirect("case", pk)


@action(Permission.WORK_CASES)
def attach(request: Request, pk: int) -> HttpResponse:
    case = queries.find_case(pk)
    with flash_input_errors(request):
        if "file" not in request.FILES:
            raise InputError("Choose a file to attach.")
        actions.add_attachment(request.user, case, request.FILES.getlist("file")[0])
    return redirect("case", pk)


@page(Permission.READ_CASEWORK)
def attachment(request: Request, pk: int) -> HttpResponse:
    return queries.download_attachment(request.user, get_object_or_404(Attachment, pk=pk))
