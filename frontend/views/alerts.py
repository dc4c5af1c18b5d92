from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.drawing import draw
from frontend.marks import marks_for
from frontend.views.common import (
    Request,
    action,
    keep_waiting,
    page,
    paged,
    posted_number,
    posted_numbers,
    refusal_shown,
)
from investigations import alerts
from investigations.activity import Entry, Standing, alert_rows, to_entries
from investigations.checks import without_cards
from investigations.explanations import request_explanation
from investigations.findings import findings
from investigations.habits import contrasts, earlier_entries
from investigations.models import Alert, Case, Explanation
from investigations.rows import load_rows
from scoring.models import Score

ROWS_PER_PAGE = 200


def _find(pk: int) -> Alert:
    return get_object_or_404(Alert.objects.select_related("ring", "entity", "holder"), pk=pk)


def _heir(pk: int) -> Alert:
    """The alert itself, or the one that it has become part of."""
    found = _find(pk)
    return _heir(found.merged_into_id) if found.merged_into_id else found


def _draft_key(shown: Alert) -> str:
    return f"verdict:{shown.pk}"


def keep_draft(request: Request, pk: int) -> None:
    """Remember an unfinished verdict for this session, when another button of its form is pressed."""
    if "reason" in request.POST:
        request.session[_draft_key(_heir(pk))] = {
            "reason": without_cards(request.POST["reason"][: alerts.LONGEST_REASON]),
            "left_out": posted_numbers(request, "left_out"),
        }


def _entries(request: Request, shown: Alert) -> list[Entry]:
    return to_entries(alert_rows(shown), request.schema, [shown])


@page(Permission.READ_CASEWORK)
def alert(request: Request, pk: int) -> HttpResponse:
    return _alert_page(request, _find(pk))


def _alert_page(request: Request, shown: Alert, status: int = 200, **typed: Any) -> HttpResponse:
    if shown.state == Alert.State.MERGED:
        messages.info(request, f"Alert {shown.pk} has become part of alert {shown.merged_into_id}.")
        return redirect("alert", shown.merged_into_id)
    entries = _entries(request, shown)
    fresh = [entry for entry in entries if entry.standing == Standing.FRESH]
    earlier = earlier_entries(shown, fresh, request.schema)
    listed = {entry.seq: entry for entry in [*earlier, *entries]}.values()
    may_work = request.user.may(Permission.WORK_CASES)
    context = {
        "findings": findings(entries) + contrasts(shown, fresh, earlier),
        "page": paged(request, sorted(listed, key=_fresh_and_newest, reverse=True), ROWS_PER_PAGE),
        "fresh": len(fresh),
        "cases": list(shown.cases.all()),
        "own_cases": Case.objects.filter(owner=request.user).order_by("-pk")[:20],
        "may_work": may_work,
        "may_decide": may_work and shown.is_open and shown.holder in (None, request.user),
        "absorbed": list(shown.absorbed.all()),
        "earlier_alerts": _earlier_alerts(shown),
        **_explained(request, shown, entries, shown.top_score_id),
        **(request.session.get(_draft_key(shown), {}) if shown.is_open else {}),
        **typed,
    }
    return render(request, "frontend/alert.html", context, status=status)


def _fresh_and_newest(entry: Entry) -> tuple[bool, datetime]:
    return entry.standing == Standing.FRESH, entry.time


def _earlier_alerts(shown: Alert) -> list[Alert]:
    decided = Alert.objects.filter(state=Alert.State.DECIDED).exclude(pk=shown.pk).order_by("-decided_at")
    if shown.ring:
        return list(decided.filter(items__transaction__ring_member__ring=shown.ring.current_id).distinct()[:5])
    return list(decided.filter(entity=shown.entity)[:5]) if shown.entity else []


def _explained(request: Request, shown: Alert, entries: Sequence[Entry], score_id: int | None) -> dict[str, Any]:
    """The graph, marked with the explanation of one score if that is ready."""
    score = Score.objects.select_related("model", "explanation").filter(pk=score_id or 0).first()
    stored: Explanation | None = getattr(score, "explanation", None)
    links = stored.links if stored else []
    by_seq = {entry.seq: entry for entry in entries}
    wanted = {link["transaction"] for link in links} | ({score.transaction_id} if score else set())
    by_seq |= {entry.seq: entry for entry in to_entries(load_rows(wanted - by_seq.keys()), request.schema)}
    marks = marks_for(links, by_seq, score.transaction_id) if score else []
    return {
        "alert": shown,
        "score": score,
        "explained": by_seq[score.transaction_id] if score else None,
        "explanation": stored,
        "marks": marks,
        "drawing": draw(entries, marks),
    }


def _explanation_part(request: Request, shown: Alert, score_id: int) -> HttpResponse:
    context = _explained(request, shown, _entries(request, shown), score_id)
    return render(request, "frontend/parts/explained.html", context)


@page(Permission.READ_CASEWORK)
def explanation(request: Request, pk: int, score_id: int) -> HttpResponse:
    shown, score = _find(pk), get_object_or_404(Score, pk=score_id)
    if "poll" in request.GET and Explanation.objects.filter(score=score, state=Explanation.State.WAITING).exists():
        return keep_waiting()
    return _explanation_part(request, shown, score.pk)


@action(Permission.WORK_CASES)
def explain(request: Request, pk: int, score_id: int) -> HttpResponse:
    shown = _find(pk)
    request_explanation(request.user, get_object_or_404(Score, pk=score_id))
    return _explanation_part(request, shown, score_id)


@action(Permission.WORK_CASES)
def take(request: Request, pk: int) -> HttpResponse:
    keep_draft(request, pk)
    with refusal_shown(request):
        alerts.take_alert(request.user, _find(pk))
    return redirect("alert", pk)


@action(Permission.WORK_CASES)
def release(request: Request, pk: int) -> HttpResponse:
    keep_draft(request, pk)
    with refusal_shown(request):
        alerts.release_alert(request.user, _find(pk))
    return redirect("alert", pk)


@action(Permission.WORK_CASES)
def decide(request: Request, pk: int) -> HttpResponse:
    shown = _find(pk)
    verdict, reason = request.POST.get("verdict", ""), request.POST.get("reason", "")
    left_out = posted_numbers(request, "left_out")
    with refusal_shown(request):
        alerts.decide_alert(request.user, shown, verdict, reason, posted_number(request, "revision"), left_out)
        return redirect("alert", pk)
    return _alert_page(request, _heir(pk), status=409, reason=reason, left_out=left_out)
