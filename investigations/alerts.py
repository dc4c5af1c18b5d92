"""What an analyst does with an alert. Each action checks the role, writes and audits in one transaction."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.checks import StaleError, checked_text
from investigations.models import Alert, AlertItem, Policy, Verdict
from investigations.queue import open_alerts
from investigations.rows import in_chunks, load_rows
from scoring.labels import add_labels

LONGEST_REASON = 1000


@transaction.atomic
def take_next_alert(actor: User) -> Alert | None:
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    alert = open_alerts().filter(holder=None).first()
    return take_alert(actor, alert) if alert else None


@transaction.atomic
def take_alert(actor: User, alert: Alert) -> Alert:
    require(actor, Permission.WORK_CASES)
    alert = _still_open(alert)
    if alert.holder is None:
        alert.holder = actor
        alert.save(update_fields=["holder"])
        audit.record(actor, "alert.taken", alert)
    elif alert.holder != actor:
        raise StaleError(f"{alert.holder} has already taken alert {alert.pk}.")
    return alert


@transaction.atomic
def release_alert(actor: User, alert: Alert) -> None:
    """Put it back for others. Whoever manages the queue can do so for an absent colleague."""
    require(actor, Permission.WORK_CASES)
    alert = _still_open(alert)
    if alert.holder is None:
        return
    if alert.holder != actor:
        require(actor, Permission.MANAGE_QUEUES)
    audit.record(actor, "alert.released", alert, holder=alert.holder.username)
    alert.holder = None
    alert.save(update_fields=["holder"])


@transaction.atomic
def decide_alert(
    actor: User, alert: Alert, verdict: str, reason: str, revision: int, left_out: Collection[int] = ()
) -> Alert:
    """Give the verdict to the alert's transactions, but for known fraud and those left out, such as a victim's own."""
    require(actor, Permission.WORK_CASES)
    if verdict not in Verdict.values:
        raise InputError(f"A verdict is one of: {', '.join(Verdict.values)}.")
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    alert = take_alert(actor, alert)
    if alert.revision != revision:
        raise StaleError("Transactions have joined this alert since you opened it. Look at them, then decide again.")
    work = [row.seq for row in load_rows(alert.items.values_list("pk", flat=True)) if row.is_fresh]
    chosen = sorted(set(work) - set(left_out))
    if work and not chosen:
        raise InputError("Every transaction is left out, so the verdict would apply to none.")

    for chunk in in_chunks(chosen):
        AlertItem.objects.filter(pk__in=chunk).update(verdict=verdict)
    if chosen and verdict != Verdict.INCONCLUSIVE:
        add_labels(actor, chosen, fraud=verdict == Verdict.FRAUD, source=f"alert {alert.pk}")
    alert.state, alert.verdict, alert.reason, alert.decided_at = Alert.State.DECIDED, verdict, reason, timezone.now()
    alert.save(update_fields=["state", "verdict", "reason", "decided_at"])
    details = {"verdict": verdict, "reason": reason, "transactions": len(chosen), "left_out": len(work) - len(chosen)}
    audit.record(actor, "alert.decided", alert, **details)
    return alert


def as_it_stands(alert: Alert) -> Alert:
    """Take the lock and read the alert again, refusing one that has left the queue without a decision."""
    Policy.lock()
    alert = Alert.objects.get(pk=alert.pk)
    if alert.state == Alert.State.MERGED:
        raise StaleError(f"Alert {alert.pk} has become part of alert {alert.merged_into_id}.")
    if alert.state == Alert.State.WITHDRAWN:
        raise StaleError(f"Alert {alert.pk} was withdrawn.")
    return alert


def _still_open(alert: Alert) -> Alert:
    alert = as_it_stands(alert)
    if not alert.is_open:
        raise StaleError(f"{alert.holder} has already decided alert {alert.pk}.")
    return alert
