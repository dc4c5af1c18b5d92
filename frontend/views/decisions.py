"""The forms of an alert's decision pane: the verdict, its coverage, undoing it, and the block offer."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.alerts import alert_page, follow_merges
from frontend.views.assignment import redirect_to_next_alert
from frontend.views.common import Request, action, back, flash_input_errors, page, posted_number, posted_numbers
from graphml.errors import InputError
from graphml.humanize import count
from investigations.activity import moved
from investigations.alerts.block_offer import block_entities, block_offer
from investigations.alerts.decisions import decide_alert, undo_decisions
from investigations.alerts.detail import find_alert
from investigations.alerts.members import CoverageChoices, Membership
from investigations.models import UPHELD, Decision, Verdict

LAST_DECISIONS_KEY = "last_decisions"
MOST_OFFERED = 200


def remember_for_undo(request: Request, decisions: Iterable[Decision]) -> None:
    """Keep the decisions in the session, so that the next page can offer to undo them."""
    request.session[LAST_DECISIONS_KEY] = [decision.pk for decision in decisions]


def _choices(request: Request) -> dict[str, Any]:
    try:
        roles = {int(entity): role for entity, role in (each.split(":") for each in request.POST.getlist("role"))}
    except ValueError as error:
        raise BadRequest("A role is written as ENTITY:ROLE.") from error
    return {
        "left_out": posted_numbers(request, "left_out"),
        "left_out_members": posted_numbers(request, "left_out_member"),
        "roles": roles,
        "spare_own": "cover_own" not in request.POST,
        "typology": request.POST.get("typology", "") if request.POST.get("verdict") in UPHELD else "",
    }


@action(Permission.WORK_CASES)
def decide(request: Request, pk: int) -> HttpResponse:
    alert, choices = find_alert(pk), _choices(request)
    verdict, reason = request.POST.get("verdict", ""), request.POST.get("reason", "")
    with flash_input_errors(request):
        decision = decide_alert(request.user, alert, verdict, reason, posted_number(request, "revision"), **choices)
        remember_for_undo(request, [decision])
        return redirect_to_next_alert(request) if "move_on" in request.POST else redirect("alert", pk)
    current = follow_merges(pk)
    kept = Membership(current).still_applicable(CoverageChoices(**choices))
    return alert_page(
        request, current, 409, verdict=verdict, reason=reason, choices=kept, left_out=kept.left_out, refused=True
    )


@action(Permission.WORK_CASES)
def coverage(request: Request, pk: int) -> HttpResponse:
    """What the verdict would cover, with the choices made so far."""
    choices = CoverageChoices(**_choices(request))
    try:
        found = Membership(find_alert(pk)).coverage(request.POST.get("verdict") or Verdict.FRAUD, choices)
    except InputError as error:
        return render(request, "frontend/parts/coverage.html", {"problem": error})
    spared = {row.seq for row in found.own if choices.spare_own}
    context = {
        "coverage": found,
        "choices": choices,
        "money": moved(found.covered),
        "by_hand": [row for row in found.left_out if row.seq not in spared],
        "own_seqs": [row.seq for row in found.own[:MOST_OFFERED]],
    }
    return render(request, "frontend/parts/coverage.html", context)


@action(Permission.WORK_CASES)
def undo(request: Request) -> HttpResponse:
    decisions = [get_object_or_404(Decision, pk=pk) for pk in posted_numbers(request, "decision")]
    with flash_input_errors(request):
        reopened = undo_decisions(request.user, decisions, request.POST.get("reason", ""))
        request.session.pop(LAST_DECISIONS_KEY, None)
        if len(reopened) == 1:
            fate = "open again" if reopened[0].is_open else "withdrawn, since it has no transaction left"
            messages.success(request, f"The verdict is undone, and alert {reopened[0].pk} is {fate}.")
            return redirect("alert", reopened[0].pk)
        which = "The alerts" if all(alert.is_open for alert in reopened) else "The alerts that still have transactions"
        messages.success(request, f"{count(len(reopened), 'verdict')} undone. {which} are open again, and yours.")
    return back(request)


@page(Permission.WORK_CASES)
def offer(request: Request, pk: int) -> HttpResponse:
    decision = get_object_or_404(Decision, pk=pk)
    found = block_offer(decision)
    context = {"decision": decision, "offer": found, "listed": found.candidates[:MOST_OFFERED]}
    context["suggested"] = sum(each.suggested for each in found.candidates)
    context["unlisted"] = sum(each.suggested for each in found.candidates[MOST_OFFERED:])
    return render(request, "frontend/parts/block_offer.html", context)


@action(Permission.WORK_CASES)
def block(request: Request, pk: int) -> HttpResponse:
    decision, chosen = get_object_or_404(Decision, pk=pk), posted_numbers(request, "entity")
    if "unlisted" in request.POST:
        chosen += [each.party.id for each in block_offer(decision).candidates[MOST_OFFERED:] if each.suggested]
    with flash_input_errors(request):
        entries = block_entities(request.user, decision, chosen)
        messages.success(request, f"{count(len(entries), 'entity')} put on the block list.")
    return back(request)
