"""Taking, assigning, releasing, snoozing and escalating alerts. Each checks the role, writes and audits at once."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.alerts.handle_time import record_handle_time
from investigations.errors import StaleError
from investigations.models import Alert, Case, Policy, Queue
from investigations.queues.below_the_line import draw_samples
from investigations.queues.next_alert import next_alert_for
from scoring.typed_text import checked_text

LONGEST_NOTE = 1000
LONGEST_SNOOZE = timedelta(days=30)
MOST_AT_ONCE = 200


@transaction.atomic
def take_next_alert(actor: User, queue: Queue | None = None, among: Q | None = None) -> Alert | None:
    """The lock is held from choosing to taking, so nobody else is given the same alert."""
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    _release_from_leavers()
    alert = next_alert_for(actor, draw_samples(), (among or Q()) & (Q(queue=queue) if queue else Q()))
    if alert is None:
        return None
    if alert.taken_at:
        _change(alert, taken_at=timezone.now())
    return take_alert(actor, alert)


@transaction.atomic
def take_alert(actor: User, alert: Alert) -> Alert:
    require(actor, Permission.WORK_CASES)
    alert = lock_open_alert(alert)
    if alert.holder not in (None, actor):
        raise StaleError(f"{alert.holder} has already taken alert {alert.pk}.")
    if alert.escalated_at and not actor.may(Permission.MANAGE_QUEUES):
        raise StaleError(f"Alert {alert.pk} was escalated, so it waits for an approver or an admin.")
    if alert.holder is None or alert.taken_at is None:
        _change(alert, holder=actor, taken_at=timezone.now(), snoozed_until=None)
        audit.record(actor, "alert.taken", alert)
    record_handle_time(actor, alert)
    return alert


@transaction.atomic
def reserve_alert(actor: User, alert: Alert) -> Alert:
    """Take it for later, as one of several: they are the next that the actor is given."""
    alert = take_alert(actor, alert)
    _change(alert, taken_at=None)
    return alert


@transaction.atomic
def release_alert(actor: User, alert: Alert) -> Alert:
    """Put it back for others, and end its snooze."""
    alert = _lock_for_handover(actor, alert)
    if alert.holder or alert.snoozed_until:
        _release(actor, alert)
    return alert


@transaction.atomic
def assign_alert(actor: User, alert: Alert, to: User, note: str = "") -> Alert:
    """It is the next that they are given. Assigning an escalated alert to an analyst hands it back down."""
    alert = _lock_for_handover(actor, alert)
    if not to.may(Permission.WORK_CASES):
        raise InputError(f"{to} may not work alerts.")
    note = checked_text(note, "note", LONGEST_NOTE, required=False)
    escalated_at = alert.escalated_at if to.may(Permission.MANAGE_QUEUES) else None
    _change(alert, holder=to, taken_at=None, snoozed_until=None, escalated_at=escalated_at, note=note)
    audit.record(actor, "alert.assigned", alert, to=to.username, note=note)
    return alert


def hand_over_alerts(actor: User, case: Case, to: User) -> None:
    """The open alerts that a case's owner holds go with it, still snoozed. Escalated ones don't go to an analyst."""
    for alert in case.alerts.filter(state=Alert.State.OPEN, holder=case.owner).order_by("pk"):
        may_work_it = not alert.escalated_at or to.may(Permission.MANAGE_QUEUES)
        if may_work_it:
            _change(alert, holder=to, taken_at=None)
            audit.record(actor, "alert.assigned", alert, to=to.username, note=f"With case {case.pk}.")


@transaction.atomic
def snooze_alert(actor: User, alert: Alert, until: datetime, note: str = "") -> Alert:
    """Set it aside until then, or until a transaction joins it. Its deadline keeps running.

    It wakes with its holder. If it has none, that is the actor.
    """
    alert = _lock_for_handover(actor, alert)
    if not timedelta(0) < until - timezone.now() <= LONGEST_SNOOZE:
        raise InputError(f"A snooze ends in the future, and within {LONGEST_SNOOZE.days} days.")
    note = checked_text(note, "note", LONGEST_NOTE, required=False)
    _change(alert, holder=alert.holder or actor, snoozed_until=until, taken_at=None, note=note)
    audit.record(actor, "alert.snoozed", alert, until=until, note=note)
    return alert


@transaction.atomic
def escalate_alert(actor: User, alert: Alert, note: str, to: User | None = None) -> Alert:
    """Hand it up to one approver or admin, or to whichever other of them asks for an alert next."""
    alert = _lock_for_handover(actor, alert)
    if to and not to.may(Permission.MANAGE_QUEUES):
        raise InputError(f"An alert is escalated to an approver or an admin, and {to} is neither.")
    note = checked_text(note, "reason for escalating", LONGEST_NOTE)
    escalation = {"escalated_at": timezone.now(), "escalated_by": actor}
    _change(alert, note, holder=to, taken_at=None, snoozed_until=None, **escalation)
    audit.record(actor, "alert.escalated", alert, to=to.username if to else None, note=note)
    return alert


@transaction.atomic
def for_each(actor: User, ids: Collection[int], act: Callable[[Alert], Alert]) -> list[Alert]:
    """One of the actions above on several alerts: on all of them, or on none."""
    require(actor, Permission.WORK_CASES)
    return [act(alert) for alert in chosen_alerts(ids)]


def chosen_alerts(ids: Collection[int]) -> list[Alert]:
    if not 1 <= len(ids) <= MOST_AT_ONCE:
        raise InputError(f"Choose from 1 to {MOST_AT_ONCE} alerts.")
    found = {alert.pk: alert for alert in Alert.objects.filter(pk__in=[pk for pk in ids if 0 < pk < 2**63])}
    if missing := set(ids) - found.keys():
        raise InputError(f"There is no alert {min(missing)}.")
    return [found[pk] for pk in dict.fromkeys(ids)]


def assignable_users() -> list[User]:
    """Those to whom an alert can be given."""
    return [user for user in User.objects.filter(is_active=True) if user.may(Permission.WORK_CASES)]


def lock_alert(alert: Alert) -> Alert:
    """Take the lock and read the alert again, refusing one that has left the queue without a decision."""
    Policy.lock()
    alert = Alert.objects.get(pk=alert.pk)
    if alert.state == Alert.State.MERGED:
        if alert.split_shares.exists():
            raise StaleError(f"Alert {alert.pk} was split up, since nothing ties all its transactions any more.")
        raise StaleError(f"Alert {alert.pk} has become part of alert {alert.merged_into_id}.")
    if alert.state == Alert.State.WITHDRAWN:
        raise StaleError(
            f"Alert {alert.pk} was withdrawn: its transactions were taken back or corrected, or need no review."
        )
    return alert


def lock_open_alert(alert: Alert) -> Alert:
    alert = lock_alert(alert)
    if not alert.is_open:
        raise StaleError(f"{alert.holder} has already decided alert {alert.pk}.")
    return alert


def _lock_for_handover(actor: User, alert: Alert) -> Alert:
    """Only those who manage queues may move an alert that a colleague holds, or one that was escalated."""
    require(actor, Permission.WORK_CASES)
    alert = lock_open_alert(alert)
    if alert.holder not in (None, actor) or alert.escalated_at:
        require(actor, Permission.MANAGE_QUEUES)
    if alert.holder == actor:
        record_handle_time(actor, alert)
    return alert


def _release(actor: User | None, alert: Alert) -> None:
    audit.record(actor, "alert.released", alert, holder=alert.holder.username if alert.holder else None)
    _change(alert, holder=None, taken_at=None, snoozed_until=None)


def _release_from_leavers() -> None:
    """Someone who was deactivated, or lost the role, will never decide what they hold."""
    leavers = User.objects.exclude(pk__in=[user.pk for user in assignable_users()])
    for alert in Alert.objects.filter(state=Alert.State.OPEN, holder__in=leavers).select_related("holder"):
        _release(None, alert)


def _change(alert: Alert, note: str = "", **values: Any) -> None:
    values["handover_note"] = note or alert.handover_note
    for name, value in values.items():
        setattr(alert, name, value)
    alert.save(update_fields=list(values))
