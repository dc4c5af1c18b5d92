"""Tags for an alert: its title, its assignment controls, its ring's timeline, opening one by hand, and undoing."""

from datetime import timedelta
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone

from accounts.roles import Permission
from frontend.icons import icon_url
from frontend.views.assignment import SNOOZES
from frontend.views.decisions import LAST_DECISIONS_KEY
from graphml import humanize
from investigations.alerts.assignment import assignable_users
from investigations.alerts.titles import alert_title
from investigations.models import Alert, Decision, Ring, RingEvent
from investigations.rings.timeline import changes_since_decision, events_of
from investigations.sources import TRANSACTION, count_seqs, counted, current_sources
from scoring.models import Entity, Transaction

UNDO_OFFERED_FOR = timedelta(minutes=10)
MOST_EVENTS = 8
MOST_ENTITIES = 8
MOST_LINKED = 200  # transactions in one address

register = template.Library()
register.filter("alert_title", alert_title)


@register.filter
def alert_size(alert: Alert) -> str:
    return counted({TRANSACTION: alert.size - alert.event_count, "event": alert.event_count})


@register.filter
def covered_rows(decision: Decision) -> str:
    """Of one from `decisions_with_counts`."""
    if current_sources().has_events:
        return count_seqs(decision.covered_seqs())
    return counted({TRANSACTION: vars(decision)["covered"]})


@register.filter
def alert_icon(alert: Alert) -> str:
    return icon_url(alert.entity.type if alert.entity else "ring" if alert.ring_id else "transaction")


@register.inclusion_tag("frontend/parts/assignment_controls.html", takes_context=True)
def assignment_controls(context: template.Context, alert: Alert) -> dict[str, Any]:
    user = context["user"]
    works = alert.is_open and user.may(Permission.WORK_CASES)
    may_move = user.may(Permission.MANAGE_QUEUES) or (alert.holder in (None, user) and not alert.escalated_at)
    return {"alert": alert, "user": user, "works": works, "may_move": works and may_move}


@register.inclusion_tag("frontend/parts/assignment_dialogs.html", takes_context=True)
def assignment_dialogs(context: template.Context, alert: Alert | None = None) -> dict[str, Any]:
    """The assignment dialogs for one alert, or else for the queue's selection."""
    urls = {
        verb: reverse(f"{verb}_alert", args=[alert.pk]) if alert else reverse(f"{verb}_selected")
        for verb in ("assign", "snooze", "escalate")
    }
    people = context.get("colleagues") or assignable_users()
    return {
        "urls": urls,
        "what": f"alert {alert.pk}" if alert else "the selected alerts",
        "colleagues": people,
        "seniors": [person for person in people if person.may(Permission.MANAGE_QUEUES) and person != context["user"]],
        "snoozes": SNOOZES,
    }


@register.inclusion_tag("frontend/parts/manual_alert.html", takes_context=True)
def open_alert_control(
    context: template.Context, entity: Entity | None = None, transaction: Transaction | None = None
) -> dict[str, Any]:
    return {"entity": entity, "transaction": transaction, "works": context["user"].may(Permission.WORK_CASES)}


@register.inclusion_tag("frontend/parts/last_decision.html", takes_context=True)
def last_decision(context: template.Context) -> dict[str, Any]:
    """The verdict just given, on the page that the analyst moved on to."""
    request = context["request"]
    recent = Decision.objects.filter(pk__in=request.session.get(LAST_DECISIONS_KEY, []), undone_at=None)
    decisions = list(recent.filter(made_at__gt=timezone.now() - UNDO_OFFERED_FOR).select_related("alert__entity"))
    return {"decisions": decisions, "here": context.get("here") or request.get_full_path()}


@register.inclusion_tag("frontend/parts/ring_timeline.html", takes_context=True)
def ring_timeline(context: template.Context, alert: Alert) -> dict[str, Any]:
    if not alert.ring:
        return {}
    ring = Ring.objects.get(pk=alert.ring.current_id)
    events = events_of(ring.pk).exclude(kind__in=[RingEvent.Kind.OPENED, RingEvent.Kind.GREW])
    implicated = ring.members.filter(implicated=True).count()
    panel = {"ring": ring, "events": events[:MOST_EVENTS], "implicated": implicated}
    if not (changes := changes_since_decision(alert)):
        return panel
    lists = {"Tied to the earlier activity by": changes.familiar_entities, "New to the ring": changes.new_entities}
    return panel | {
        "changes": changes,
        "money": humanize.money(changes.amount, context["request"].currency) if alert.has_money else "",
        "entities": [(title, of[:MOST_ENTITIES], len(of[MOST_ENTITIES:])) for title, of in lists.items() if of],
    }


@register.filter
def seqs_query(seqs: list[int]) -> str:
    return f"?seqs={','.join(map(str, seqs[-MOST_LINKED:]))}"
