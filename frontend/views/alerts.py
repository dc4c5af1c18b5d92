"""The alert page. What costs more as a ring grows is a part of its own, which a large ring's page loads afterwards."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged, posted_number
from graphml.rings.enums import MemberRole
from investigations.alerts.alert_triggers import likely_typology, triggers_of
from investigations.alerts.detail import decisions_with_counts, evidence_of, find_alert, members_of, other_verdicts
from investigations.alerts.last_seen import record_seen, unseen_changes
from investigations.alerts.later_labels import later_labels
from investigations.alerts.members import Membership, undone_choices
from investigations.alerts.titles import alert_title
from investigations.customers.records import holder_names
from investigations.explanations import top_reason
from investigations.models import Alert, Case, Verdict
from investigations.queues.next_alert import neighbour_of
from investigations.timeline import alert_entries, timeline_events
from scoring.typed_text import without_cards
from scoring.typologies import Typology

MOST_INLINE = 100  # transactions whose evidence comes with the page
MEMBERS_PER_PAGE = 20
MOST_EVENTS = 20
REASONS = {
    Verdict.FRAUD: ["Acts as a ring", "Tied to known fraud", "Account taken over", "Customer confirmed fraud"],
    Verdict.LEGITIMATE: ["Fits the usual behaviour", "Household or workplace", "Known business", "Customer made these"],
    Verdict.INCONCLUSIVE: ["Too little evidence", "Customer not reached"],
    Verdict.SUSPICIOUS: ["No apparent lawful purpose", "Kept below a threshold", "Out of pattern for the customer"],
}


def follow_merges(pk: int) -> Alert:
    """The alert itself, or the one that it has become part of. One that was split up has become part of none."""
    found = find_alert(pk)
    if found.merged_into_id and not found.split_shares.exists():
        return follow_merges(found.merged_into_id)
    return found


@page(Permission.READ_CASEWORK)
def alert_detail(request: Request, pk: int) -> HttpResponse:
    alert = follow_merges(pk)
    if alert.pk != pk:
        messages.info(request, f"Alert {pk} has become part of alert {alert.pk}.")
        return redirect("alert", alert.pk)
    return alert_page(request, alert)


def _split_page(request: Request, alert: Alert, status: int, reason: str) -> HttpResponse:
    shares = list(alert.split_shares.select_related("alert__entity", "alert__holder"))
    whole = sum(share.at_stake for share in shares)
    rows = [(share, share.alert and alert_title(share.alert), share.at_stake / (whole or 1)) for share in shares]
    context = {"alert": alert, "rows": rows, "whole": whole, "reason": without_cards(reason)}
    return render(request, "frontend/alert_split.html", context, status=status)


def alert_page(request: Request, alert: Alert, status: int = 200, **typed: Any) -> HttpResponse:
    if alert.merged_into_id:
        return _split_page(request, alert, status, typed.get("reason", ""))
    user, unseen = request.user, unseen_changes(request.user, alert)
    decision = decisions_with_counts().filter(alert=alert, undone_at=None).first()
    is_decider = decision is not None and decision.actor == user
    own_cases = Case.objects.filter(owner=user, status__in=Case.ACTIVE)
    context = {
        "alert": alert,
        "here": reverse("alert", args=[alert.pk]),
        "top_reason": top_reason(alert.top_score_id) if alert.top_score_id else "",
        "unseen": unseen,
        "unseen_events": timeline_events(unseen.by_others) if unseen else [],
        "new_seqs": set(unseen.transactions) if unseen else set(),
        "may_work": user.may(Permission.WORK_CASES),
        "may_decide": _may_decide(request, alert),
        "may_undo": user.may(Permission.WORK_CASES if is_decider else Permission.MANAGE_QUEUES),
        "decision": decision,
        "later_labels": later_labels(decision) if decision else [],
        "other_verdicts": other_verdicts(alert)[:5],
        "events": timeline_events(
            alert_entries([alert.pk, *alert.absorbed.values_list("pk", flat=True)])[:MOST_EVENTS]
        ),
        "cases": list(alert.cases.all()),
        "own_cases": own_cases.order_by("-pk")[:50],
        "reasons": REASONS,
        "typologies": Typology.choices,
        "suggested_typology": likely_typology(alert),
        "triggers": triggers_of(alert) if alert.trigger_id else [],
        "choices": typed.get("choices") or undone_choices(alert),
        **typed,
    }
    if max(alert.size, alert.ring.size if alert.ring else 0) <= MOST_INLINE:
        context |= {"inline": True, "evidence": evidence_of(Membership(alert))}
    return render(request, "frontend/alert.html", context, status=status)


def _may_decide(request: Request, alert: Alert) -> bool:
    needed = Permission.MANAGE_QUEUES if alert.escalated_at else Permission.WORK_CASES
    return request.user.may(needed) and alert.is_open and alert.holder in (None, request.user)


@page(Permission.READ_CASEWORK)
def evidence(request: Request, pk: int) -> HttpResponse:
    sentences = evidence_of(Membership(find_alert(pk)))
    return render(request, "frontend/parts/evidence.html", {"evidence": sentences})


@page(Permission.READ_CASEWORK)
def members(request: Request, pk: int) -> HttpResponse:
    alert, wanted = find_alert(pk), request.GET.get("member", "").strip()
    everyone = members_of(Membership(alert))
    names = holder_names([each.party.id for each in everyone])
    named = [(each, names.get(each.party.id, "")) for each in everyone]
    found = [(each, name) for each, name in named if wanted.casefold() in f"{each.party} {each.role} {name}".casefold()]
    context = {
        "alert": alert,
        "may_decide": _may_decide(request, alert),
        "members": paged(request, found, MEMBERS_PER_PAGE),
        "member_count": len(everyone),
        "wanted_member": wanted,
        "has_events": any(member.events for member in everyone),
        "roles": list(MemberRole),
    }
    return render(request, "frontend/parts/members.html", context)


@page(Permission.READ_CASEWORK)
def neighbour(request: Request, pk: int, after: bool) -> HttpResponse:
    """Go to the next or previous alert, without taking it."""
    if found := neighbour_of(find_alert(pk), after):
        return redirect("alert", found.pk)
    messages.info(request, f"No open alert comes {'after' if after else 'before'} this one in its queue.")
    return redirect("alert", pk)


@action(Permission.READ_CASEWORK)
def seen(request: Request, pk: int) -> HttpResponse:
    """The page says so once it is shown, so that reading it never waits for a writer."""
    record_seen(request.user, find_alert(pk), posted_number(request, "revision"))
    return HttpResponse(status=204)
