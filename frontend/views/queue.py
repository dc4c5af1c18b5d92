"""The queue page, its CSV export, and deciding its selected alerts."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import F, Min
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from accounts.roles import Permission
from frontend.views.assignment import redirect_to_queue
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_numbers, reload_page
from frontend.views.decisions import remember_for_undo
from frontend.views.queue_filters import without_removed_queue
from graphml.errors import InputError
from investigations.alerts.assignment import MOST_AT_ONCE, assignable_users
from investigations.alerts.decisions import LONGEST_REASON, decide_alerts
from investigations.alerts.later_labels import contradicted
from investigations.models import Alert, Policy, Verdict
from investigations.queues.alert_list import AlertList, ListedAlert, chosen_budgets, tab_filter
from investigations.queues.alert_rows import PATTERNS
from investigations.queues.below_the_line import draw_samples
from investigations.queues.budgets import Budget, open_alerts
from investigations.queues.exports import export_alerts
from investigations.queues.filters import NOBODY, read_filters
from investigations.queues.next_alert import todays_work
from investigations.queues.pipeline_status import pipeline_status
from scoring.priorities import PRIORITY_WORDS
from scoring.registry.trained_models import live_model
from scoring.typed_text import without_cards

UNSENT_REASON = "bulk_reason"  # in the session, so that a refusal loses nothing typed
TABS = {
    "open": "Open",
    "overflow": "Below the line",
    "mine": "Mine",
    "escalated": "Escalated",
    "snoozed": "Snoozed",
    "decided": "Decided",
}


@page(Permission.READ_CASEWORK)
def queue(request: Request) -> HttpResponse:
    if (query := without_removed_queue(request, request.GET.urlencode())) is not None:
        return redirect_to_queue(query)
    try:
        filters, problem = read_filters(request.GET), ""
    except InputError as error:
        filters, problem = {}, f"{error} All open alerts are shown."
    budgets = draw_samples()
    listing = AlertList(request.user, filters, budgets)
    chosen = chosen_budgets(budgets, filters)
    backlog = open_alerts().filter(**({"queue": filters["queue"]} if "queue" in filters else {}))
    shown, works = paged(request, listing), request.user.may(Permission.WORK_CASES)
    waiting, selects = sum(budget.waiting for budget in chosen), works and listing.show != "decided"
    context = {
        "page": shown,
        "rows": _with_line(listing, list(shown), shown.start_index() - 1),
        "contradicted": contradicted([row.alert.pk for row in shown if row.alert.verdict]),
        "alerts_url": reverse("alert", args=[0]).removesuffix("0/"),  # reversing it for each row is slow
        "listing": listing,
        "filters": filters,
        "narrowed": bool(filters.keys() - {"show", "sort", "queue"}),
        "problem": problem,
        "tabs": _tabs(request, chosen, waiting),
        "queues": [budget.queue for budget in budgets],
        "mixed": len(chosen) > 1,
        "patterns": PATTERNS,
        "colleagues": assignable_users(),
        "nobody": NOBODY,
        "unsent_reason": request.session.pop(UNSENT_REASON, ""),
        "verdicts": Verdict.choices,
        "priorities": PRIORITY_WORDS[::-1],
        "risks": sorted({0.5, 0.75, 0.9, filters.get("min_risk", 0.5)}),
        "works": works,
        "selects": selects,
        "matching": _selectable(listing) if selects else [],
        "daily": sum(budget.daily for budget in chosen),
        "used": sum(budget.used for budget in chosen),
        "left": sum(budget.left for budget in chosen),
        "waiting": waiting,
        "elsewhere": 0 if waiting else open_alerts().count(),
        "overdue": open_alerts().filter(queue__in=[each.queue for each in chosen], due_at__lte=timezone.now()).count(),
        "oldest": backlog.aggregate(oldest=Min("created_at"))["oldest"],
        "threshold": Policy.current().threshold,
        "pipeline": pipeline_status(),
        "model": live_model(),
    }
    return render(request, "frontend/queue.html", context)


def _selectable(listing: AlertList) -> list[dict[str, Any]]:
    """The open alerts at the head of the list, as many as one action takes, with the revisions that they have now."""
    found = open_alerts().filter(pk__in=listing.ids(0, MOST_AT_ONCE))
    return [dict(alert) for alert in found.values("id", "revision", "size", events=F("event_count"))]


def _with_line(listing: AlertList, rows: list[ListedAlert], start: int) -> Sequence[ListedAlert | None]:
    """None stands for the line. It heads every page that lies wholly below it."""
    place = max(len(listing.above) - start, 0)
    fits = place < len(rows) or (place == len(rows) and not listing.below)
    return [*rows[:place], None, *rows[place:]] if rows and listing.has_line and fits else rows


def _tabs(request: Request, budgets: list[Budget], waiting: int) -> list[tuple[str, str, int]]:
    counts, chosen = {}, {budget.queue.pk for budget in budgets}
    for view in ("mine", "escalated", "snoozed"):
        # Narrowed here, so that the database reads the view's own small index.
        queues = Alert.objects.filter(tab_filter(view, request.user)).values_list("queue", flat=True)
        counts[view] = sum(queue in chosen for queue in queues)
    counts["overflow"] = max(waiting - counts["snoozed"] - len(todays_work(budgets)), 0)
    return [(view, name, counts.get(view, 0)) for view, name in TABS.items()]


@page(Permission.READ_CASEWORK)
def status(request: Request) -> HttpResponse:
    pipeline = pipeline_status()
    if not pipeline.working:
        return reload_page()
    return render(request, "frontend/parts/pipeline_status.html", {"pipeline": pipeline})


@page(Permission.READ_CASEWORK)
def export(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        return export_alerts(request.user, read_filters(request.GET))
    return redirect_to_queue(request.GET.urlencode())


@action(Permission.WORK_CASES)
def decide(request: Request) -> HttpResponse:
    ids, revisions = posted_numbers(request, "alerts"), posted_numbers(request, "revisions")
    if len(ids) != len(revisions):
        raise BadRequest("Each alert needs the revision that was seen.")
    verdict, reason = request.POST.get("verdict", ""), request.POST.get("reason", "")
    try:
        decisions = decide_alerts(request.user, dict(zip(ids, revisions, strict=True)), verdict, reason)
        remember_for_undo(request, decisions)
    except InputError as error:
        request.session[UNSENT_REASON] = without_cards(reason[:LONGEST_REASON])
        messages.error(request, f"{error} No alert was decided.")
    return redirect_to_queue(request.POST.get("query", ""))
