from datetime import datetime, timedelta
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone

from accounts.roles import Permission
from frontend.templatetags.casework import age
from frontend.views.assignment import SNOOZES
from investigations.alerts.assignment import assignable_users
from investigations.models import Alert
from scoring.models import Entity, Transaction

register = template.Library()
HOURS_SHOWN = 100  # in whole days, a new deadline of 72 hours would read as 2


@register.filter
def time_left(due: datetime) -> str:
    now = timezone.now()
    if due <= now:
        return f"{age(due)} late"
    minutes = (due - now) / timedelta(minutes=1)
    if minutes < 60:
        return f"in {minutes // 1:.0f} min"
    return f"in {minutes // 60:.0f} h" if minutes < HOURS_SHOWN * 60 else f"in {minutes // 1440:.0f} d"


@register.filter
def whole(amount: float | None) -> str:
    """Money to the nearest unit, but for small sums."""
    if amount is None:
        return "\N{EN DASH}"
    return f"{amount:,.{2 if 0 < abs(amount) < 1 else 0}f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def share(part: float | None) -> str:
    return "\N{EN DASH}" if part is None else f"{part:.{1 if 0 < part < 0.01 or 0.99 < part < 1 else 0}%}"


@register.inclusion_tag("frontend/parts/holding_controls.html", takes_context=True)
def holding_controls(context: template.Context, alert: Alert) -> dict[str, Any]:
    user = context["user"]
    works = alert.is_open and user.may(Permission.WORK_CASES)
    may_move = user.may(Permission.MANAGE_QUEUES) or (alert.holder in (None, user) and not alert.escalated_at)
    return {"alert": alert, "user": user, "works": works, "may_move": works and may_move}


@register.inclusion_tag("frontend/parts/holding_dialogs.html", takes_context=True)
def holding_dialogs(context: template.Context, alert: Alert | None = None) -> dict[str, Any]:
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


@register.inclusion_tag("frontend/parts/open_by_hand.html", takes_context=True)
def open_alert_control(
    context: template.Context, entity: Entity | None = None, transaction: Transaction | None = None
) -> dict[str, Any]:
    return {"entity": entity, "transaction": transaction, "works": context["user"].may(Permission.WORK_CASES)}
