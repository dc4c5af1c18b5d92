"""Taking and handing on alerts, from the queue's selection or from an alert's own page."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, keep_waiting, posted_number, posted_numbers
from frontend.views.queue_filters import without_removed_queue
from graphml.errors import InputError
from graphml.humanize import count
from investigations.alerts import assignment
from investigations.alerts.handle_time import record_handle_time
from investigations.alerts.manual_alerts import open_alert_on, open_case_on
from investigations.models import Alert
from investigations.queues.filters import filter_condition, read_filters
from scoring.models import Entity, Transaction

SNOOZES = {
    "1h": "For an hour",
    "4h": "For four hours",
    "1d": "Until tomorrow",
    "3d": "For three days",
    "7d": "For a week",
    "14d": "For two weeks",
    "30d": "For 30 days",
}
VERBS = {"take": "taken", "release": "released", "assign": "assigned", "snooze": "snoozed", "escalate": "escalated"}
QUEUE_FILTERS_KEY = "queue_filters"  # in the session
FOLLOWED = ("queue", "pattern", "min_risk", "min_stake", "min_age", "due")


def redirect_to_queue(query: str) -> HttpResponse:
    return redirect(f"{reverse('queue')}?{QueryDict(query).urlencode()}".rstrip("?"))


def redirect_to_next_alert(request: Request) -> HttpResponse:
    """Take the next alert, under the filters with which the analyst last asked for one on the queue's page."""
    query = request.session.get(QUEUE_FILTERS_KEY, "")
    if (remaining := without_removed_queue(request, query)) is not None:
        query = request.session[QUEUE_FILTERS_KEY] = remaining
    with flash_input_errors(request):
        if alert := assignment.take_next_alert(request.user, among=filter_condition(read_filters(QueryDict(query)))):
            return redirect("alert", alert.pk)
        messages.info(request, f"No alert {'that meets your filters ' if query else ''}is waiting to be taken.")
    return redirect_to_queue(query)


@action(Permission.WORK_CASES)
def take_next(request: Request) -> HttpResponse:
    if "query" in request.POST:
        asked = QueryDict(request.POST["query"])
        request.session[QUEUE_FILTERS_KEY] = urlencode({name: asked[name] for name in FOLLOWED if asked.get(name)})
    return redirect_to_next_alert(request)


@action(Permission.WORK_CASES)
def act_on_alert(request: Request, pk: int, verb: str) -> HttpResponse:
    """Whoever hands on the alert that they were working on is given the next."""
    alert = get_object_or_404(Alert, pk=pk)
    was_working = alert.holder == request.user
    if not _apply(request, verb, [pk]) or verb == "take":
        return redirect("alert", pk)
    if verb == "release":
        return redirect_to_queue(request.session.get(QUEUE_FILTERS_KEY, ""))
    return redirect_to_next_alert(request) if was_working else redirect("alert", pk)


@action(Permission.WORK_CASES)
def act_on_selection(request: Request, verb: str) -> HttpResponse:
    _apply(request, verb, posted_numbers(request, "alerts"))
    return redirect_to_queue(request.POST.get("query", ""))


@action(Permission.WORK_CASES)
def heartbeat(request: Request, pk: int) -> HttpResponse:
    record_handle_time(request.user, get_object_or_404(Alert, pk=pk))
    return keep_waiting()


@action(Permission.WORK_CASES)
def open_by_hand(request: Request) -> HttpResponse:
    entity = transaction = None
    if "entity" in request.POST:
        entity = get_object_or_404(Entity, pk=posted_number(request, "entity"))
    else:
        transaction = get_object_or_404(Transaction.with_voided, pk=posted_number(request, "transaction"))
    reason = request.POST.get("reason", "")
    with flash_input_errors(request):
        if request.POST.get("as") == "case":
            _, case = open_case_on(request.user, entity=entity, transaction=transaction, reason=reason)
            return redirect("case", case.pk)
        return redirect("alert", open_alert_on(request.user, entity=entity, transaction=transaction, reason=reason).pk)
    return redirect("entity", entity.pk) if entity else redirect("transaction", posted_number(request, "transaction"))


def _apply(request: Request, verb: str, ids: list[int]) -> bool:
    try:
        assignment.for_each(request.user, ids, _action(request, verb))
    except PermissionDenied:
        messages.error(request, f"Only an approver or an admin may {verb} what is escalated or with a colleague.")
        return False
    except InputError as error:
        messages.error(request, f"{error}{' No alert was changed.' if len(ids) > 1 else ''}")
        return False
    if verb != "take" or len(ids) > 1:
        which = count(len(ids), "alert") if len(ids) > 1 else f"Alert {ids[0]}"
        messages.success(request, f"{which} {VERBS[verb]}.")
    return True


def _action(request: Request, verb: str) -> Callable[[Alert], Alert]:
    actor, note = request.user, request.POST.get("note", "")
    to = get_object_or_404(User, pk=posted_number(request, "to")) if request.POST.get("to") else None
    match verb:
        case "take" if "alerts" in request.POST:
            return lambda alert: assignment.reserve_alert(actor, alert)
        case "take":
            return lambda alert: assignment.take_alert(actor, alert)
        case "release":
            return lambda alert: assignment.release_alert(actor, alert)
        case "assign" if to:
            return lambda alert: assignment.assign_alert(actor, alert, to, note)
        case "snooze" if request.POST.get("for") in SNOOZES:
            until = _end_of(request.POST["for"])
            return lambda alert: assignment.snooze_alert(actor, alert, until, note)
        case "escalate":
            return lambda alert: assignment.escalate_alert(actor, alert, note, to)
    raise BadRequest(f"The form to {verb} is incomplete.")


def _end_of(snooze: str) -> datetime:
    """A snooze of days ends as that day starts."""
    now, length = timezone.localtime(), int(snooze[:-1])
    if snooze.endswith("h"):
        return timezone.now() + timedelta(hours=length)
    return datetime.combine(now.date() + timedelta(days=length), time(), now.tzinfo)
