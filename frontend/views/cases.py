from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import User
from accounts.roles import Permission
from frontend.views.alerts import find_alert
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number
from graphml.errors import InputError
from investigations.alerts.assignment import assignable_users
from investigations.cases import actions
from investigations.cases.queries import alerts_of, cases_with_counts, download_attachment, other_alerts_on_its_rings
from investigations.models import Attachment, Case
from investigations.reports.access import visible_reports
from investigations.timeline import case_entries, timeline_events

EVENTS_PER_PAGE = 30


def find_case(pk: int) -> Case:
    return get_object_or_404(Case.objects.select_related("owner"), pk=pk)


@page(Permission.READ_CASEWORK)
def cases(request: Request) -> HttpResponse:
    tabs: dict[str, dict[str, Any]] = {
        "active": {"status__in": Case.ACTIVE},
        "mine": {"status__in": Case.ACTIVE, "owner": request.user},
        "closed": {"status": Case.Status.CLOSED},
        "all": {},
    }
    tab = request.GET["show"] if request.GET.get("show") in tabs else "active"
    shown = paged(request, cases_with_counts().filter(**tabs[tab]))
    reports = visible_reports(request.user).filter(case__in=[each.pk for each in shown]).order_by("created_at")
    by_case = {report.case_id: report for report in reports.only("case", "state")}
    rows = [(each, by_case.get(each.pk)) for each in shown]
    return render(request, "frontend/cases.html", {"page": shown, "rows": rows, "tabs": list(tabs), "tab": tab})


@page(Permission.READ_CASEWORK)
def case(request: Request, pk: int) -> HttpResponse:
    shown = find_case(pk)
    if shown.merged_into_id:
        messages.info(request, f"Case {pk} has been merged into case {shown.merged_into_id}.")
        return redirect("case", shown.merged_into_id)
    return _case_page(request, shown)


def _case_page(request: Request, shown: Case, status: int = 200, **typed: Any) -> HttpResponse:
    entries, user = paged(request, case_entries(shown), EVENTS_PER_PAGE), request.user
    alerts = list(alerts_of(shown))
    context = {
        "case": shown,
        "alerts": alerts,
        "related_alerts": other_alerts_on_its_rings(shown),
        "undecided": sum(alert.is_open for alert in alerts),
        "at_stake": sum(alert.at_stake for alert in alerts),
        "page": entries,
        "events": timeline_events(entries),
        "attachments": shown.attachments.defer("content").select_related("author").order_by("-pk"),
        "snapshots": shown.snapshots.defer("drawing").select_related("author").order_by("-pk"),
        "largest_attachment": actions.LARGEST_ATTACHMENT,
        "may_add": shown.is_active and user.may(Permission.WORK_CASES),
        "may_manage": shown.is_active and actions.may_manage(user, shown),
        "owners": {shown.owner: None} | dict.fromkeys(assignable_users() if actions.may_hand_over(user, shown) else []),
        "other_cases": Case.objects.filter(status__in=Case.ACTIVE).exclude(pk=shown.pk).order_by("-pk")[:100],
        "form": _editable(shown) | typed.get("edits", {}),
        "was": _editable(shown),
        **typed,
    }
    return render(request, "frontend/case.html", context, status=status)


def _editable(shown: Case) -> dict[str, str]:
    return {"title": shown.title, "owner": str(shown.owner_id), "status": shown.status}


def _refused(request: Request, pk: int, **typed: Any) -> HttpResponse:
    """The case as it is now, with what was typed."""
    return _case_page(request, find_case(find_case(pk).merged_into_id or pk), status=409, **typed)


@action(Permission.WORK_CASES)
def from_alert(request: Request, pk: int) -> HttpResponse:
    alert = find_alert(pk)
    with flash_input_errors(request):
        if not request.POST.get("case"):
            return redirect("case", actions.open_case(request.user, alert).pk)
        return redirect("case", actions.add_to_case(request.user, find_case(posted_number(request, "case")), alert).pk)
    return redirect("alert", pk)


@action(Permission.WORK_CASES)
def remove_alert(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.remove_from_case(request.user, find_case(pk), find_alert(posted_number(request, "alert")))
    return redirect("case", pk)


@action(Permission.WORK_CASES)
def note(request: Request, pk: int) -> HttpResponse:
    text = request.POST.get("text", "")
    with flash_input_errors(request):
        actions.add_note(request.user, find_case(pk), text)
        return redirect("case", pk)
    return _refused(request, pk, text=text)


@action(Permission.WORK_CASES)
def edit(request: Request, pk: int) -> HttpResponse:
    """Only the fields that the person changed, so that trying again doesn't revert a colleague's edit of another."""
    shown, posted = find_case(pk), request.POST
    sent = {name: posted[name] for name in _editable(shown) if name in posted}
    edits = {name: value for name, value in sent.items() if value != posted.get(f"was_{name}")}
    with flash_input_errors(request):
        owner = get_object_or_404(User, pk=posted_number(request, "owner")) if "owner" in edits else None
        revision = posted_number(request, "revision")
        actions.edit_case(request.user, shown, revision, edits.get("title"), owner, edits.get("status"))
        return redirect("case", pk)
    return _refused(request, pk, edits=edits)


@action(Permission.WORK_CASES)
def close(request: Request, pk: int) -> HttpResponse:
    conclusion = request.POST.get("reason", "")
    with flash_input_errors(request):
        actions.close_case(request.user, find_case(pk), posted_number(request, "revision"), conclusion)
        return redirect("case", pk)
    return _refused(request, pk, conclusion=conclusion)


@action(Permission.WORK_CASES)
def reopen(request: Request, pk: int) -> HttpResponse:
    reason = request.POST.get("reason", "")
    with flash_input_errors(request):
        actions.reopen_case(request.user, find_case(pk), reason)
        return redirect("case", pk)
    return _refused(request, pk, text=reason)


@action(Permission.WORK_CASES)
def merge(request: Request, pk: int) -> HttpResponse:
    shown = find_case(pk)
    with flash_input_errors(request):
        if not (into := Case.objects.filter(pk=(number := posted_number(request, "into"))).first()):
            raise InputError(f"There is no case {number}.")
        actions.merge_case(request.user, shown, into, posted_number(request, "revision"))
    return redirect("case", pk)


@action(Permission.WORK_CASES)
def attach(request: Request, pk: int) -> HttpResponse:
    shown = find_case(pk)
    with flash_input_errors(request):
        if "file" not in request.FILES:
            raise InputError("Choose a file to attach.")
        actions.add_attachment(request.user, shown, request.FILES.getlist("file")[0])
    return redirect("case", pk)


@page(Permission.READ_CASEWORK)
def attachment(request: Request, pk: int) -> HttpResponse:
    return download_attachment(request.user, get_object_or_404(Attachment, pk=pk))
