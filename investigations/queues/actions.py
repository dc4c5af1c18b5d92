"""Changing the threshold and the queues. Each action checks the role, writes and audits in one transaction."""

import math
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import Alert, Policy, Queue
from investigations.queues.budgets import LARGEST_BUDGET
from investigations.queues.conditions import checked_condition, with_fields
from investigations.queues.routing import route_alerts
from investigations.queues.simple_conditions import FIELDS
from jobs.queue import enqueue
from scoring.typed_text import checked_text

MOST_QUEUES = 20
LARGEST_SAMPLE_SHARE = 0.5
SETTINGS = ("name", "when", "budget", "budget_unit", "minutes_per_alert", "sample_share", "deadline_hours")
_RANGES = {
    "budget": (0.1, LARGEST_BUDGET, f"The budget is from 0.1 to {LARGEST_BUDGET:,} a day."),
    "minutes_per_alert": (0.1, 600, "An alert takes from 0.1 to 600 minutes."),
    "sample_share": (0, LARGEST_SAMPLE_SHARE, "The random share is from none to half of the budget."),
    "deadline_hours": (0.1, 24 * 365, "The deadline is from 0.1 to 8,760 hours."),
}


def find_queue(pk: int) -> Queue:
    return get_object_or_404(Queue, pk=pk, removed_at=None)


@transaction.atomic
def set_threshold(actor: User | None, threshold: float) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    if not 0 < threshold <= 1:
        raise InputError("The threshold is a score above 0 and at most 1.")
    policy = Policy.lock()
    if policy.threshold != threshold:
        audit.record(actor, "settings.threshold_changed", None, before=policy.threshold, threshold=threshold)
        policy.threshold = threshold
        policy.save()
        enqueue("rings", actor)


@transaction.atomic
def save_queue(actor: User | None, queue: Queue | None = None, position: int | None = None, **settings: Any) -> Queue:
    """Add a queue or change some of its SETTINGS, and sort open alerts anew. `position` counts from 1.

    Any of `simple_conditions.FIELDS` sets that part of `when`.
    """
    require(actor, Permission.MANAGE_QUEUES)
    Policy.lock()
    queues = Queue.in_use()
    if queue is None and len(queues) >= MOST_QUEUES:
        raise InputError(f"There can be {MOST_QUEUES} queues at most.")
    queue = _still_in_use(queue, queues) if queue else Queue(position=len(queues))
    before = _settings(queue)
    if (typed := settings.pop("when", queue.when)) != queue.when:
        queue.when = checked_condition(typed)
    if fields := {name: settings.pop(name) for name in FIELDS if name in settings}:
        queue.when = with_fields(queue.when, fields)
    for name, value in settings.items():
        setattr(queue, name, value)
    others = [other for other in queues if other != queue]
    _check(queue, others)
    queue.save()
    if position is not None and not queue.is_default:
        order = others[:-1]
        order.insert(max(position - 1, 0), queue)
        _number(order)
    changed = {name: value for name, value in _settings(queue).items() if value != before[name]}
    if changed:
        is_new = queue not in queues
        details = _settings(queue) if is_new else {**changed, "before": {name: before[name] for name in changed}}
        audit.record(actor, "queue.added" if is_new else "queue.changed", queue, **details)
        if changed.keys() & {"when", "position", "deadline_hours"}:
            route_alerts(Alert.objects.filter(state=Alert.State.OPEN))
        enqueue("explain", actor)
    return queue


@transaction.atomic
def remove_queue(actor: User | None, queue: Queue) -> None:
    """Its open alerts go to the next queue that they fit."""
    require(actor, Permission.MANAGE_QUEUES)
    Policy.lock()
    queue = _still_in_use(queue, Queue.in_use())
    if queue.is_default:
        raise InputError(f"{queue} takes the alerts that fit no other queue, so it can't be removed.")
    queue.removed_at = timezone.now()
    queue.save(update_fields=["removed_at"])
    _number(Queue.in_use()[:-1])
    audit.record(actor, "queue.removed", queue, name=queue.name)
    route_alerts(Alert.objects.filter(state=Alert.State.OPEN))


def _still_in_use(queue: Queue, queues: list[Queue]) -> Queue:
    if queue not in queues:
        raise StaleError(f"The queue {queue} was removed.")
    return queues[queues.index(queue)]


def _number(queues: list[Queue]) -> None:
    for place, queue in enumerate(queues, start=1):
        queue.position = place
    Queue.objects.bulk_update(queues, ["position"])


def _settings(queue: Queue) -> dict[str, Any]:
    return {name: getattr(queue, name) for name in (*SETTINGS, "position")}


def _check(queue: Queue, others: list[Queue]) -> None:
    queue.name = checked_text(queue.name, "queue's name", 60)
    if queue.name.casefold() in (other.name.casefold() for other in others):
        raise InputError(f"There is already a queue called {queue.name}.")
    for name, (least, most, rule) in _RANGES.items():
        if (value := getattr(queue, name)) is not None and not (least <= value <= most and math.isfinite(value)):
            raise InputError(rule)
    if queue.budget_unit not in Queue.Unit.values:
        raise InputError(f"A budget is in {' or '.join(Queue.Unit.values)}.")
    if queue.budget_unit == Queue.Unit.ALERTS and queue.budget % 1:
        raise InputError("A budget in alerts is a whole number.")
    if queue.is_default and queue.when:
        raise InputError(f"{queue} takes the alerts that fit no other queue, so it has no conditions.")
    if not queue.is_default and not queue.when:
        raise InputError("Give the queue a condition: a pattern, an amount, a score or a column.")
