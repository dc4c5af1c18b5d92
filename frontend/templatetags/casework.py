"""Tags for an alert: its title and icon, its assignment controls, opening one by hand, and the offer to undo."""

from datetime import timedelta
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone

from accounts.roles import Permission
from frontend.icons import icon_url
from frontend.views.assignment import SNOOZES
from frontend.views.decisions import LAST_DECISIONS_KEY
from investigations.alerts.assignment import assignable_users
from investigations.alerts.titles import alert_title
from investigations.models import Alert, Decision
from scoring.models import Entity, Transaction

UNDO_OFFERED_FOR = timedelta(minutes=10)

register = template.Library()
register.filter("alert_title", alert_title)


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
    """For one alert, or else for the queue's selection."""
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
