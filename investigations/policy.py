"""Changing the threshold and the budget."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.models import Policy
from jobs.queue import enqueue

LARGEST_BUDGET = 100_000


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
def set_budget(actor: User | None, daily_budget: int) -> None:
    require(actor, Permission.MANAGE_QUEUES)
    if not 1 <= daily_budget <= LARGEST_BUDGET:
        raise InputError(f"The budget is from 1 to {LARGEST_BUDGET:,} alerts a day.")
    policy = Policy.lock()
    if policy.daily_budget != daily_budget:
        audit.record(actor, "settings.budget_changed", None, before=policy.daily_budget, budget=daily_budget)
        policy.daily_budget = daily_budget
        policy.save()
        enqueue("explain", actor)
