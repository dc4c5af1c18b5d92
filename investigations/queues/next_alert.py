"""The next alert: which one an analyst is given, from today's work, and which follows another in its queue."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from accounts.models import User
from accounts.roles import Permission
from investigations.models import QUEUE_ORDER, Alert, Case, Decision
from investigations.queues.budgets import Budget, awake, escalated, open_alerts, todays_budgets
from scoring.db.bulk_sql import among

FORGOTTEN_AFTER = timedelta(hours=1)


def todays_work(budgets: Iterable[Budget]) -> list[int]:
    return [pk for budget in budgets for pk in (*budget.ranked, *budget.picks)]


def within_budget() -> list[int]:
    """The alerts above the line or in the random sample, best first."""
    alerts = Alert.objects.filter(pk__in=among(todays_work(todays_budgets())))
    return list(alerts.order_by(*QUEUE_ORDER).values_list("pk", flat=True))


def neighbour_of(alert: Alert, after: bool) -> Alert | None:
    """The open alert next to this one in its queue's order."""
    others = open_alerts().filter(queue=alert.queue_id)
    others, lower, later = (others, "lt", "gt") if after else (others.reverse(), "gt", "lt")
    as_urgent = others.filter(priority=alert.priority)
    return (
        as_urgent.filter(expected_loss=alert.expected_loss, **{f"pk__{later}": alert.pk}).first()
        or as_urgent.filter(**{f"expected_loss__{lower}": alert.expected_loss}).first()
        or others.filter(**{f"priority__{lower}": alert.priority}).first()
    )


def next_alert_for(actor: User, budgets: list[Budget], wanted: Q) -> Alert | None:
    """What waits in their hands, then escalations, then today's work, then what lies below the line."""
    waiting = Alert.objects.filter(awake(), wanted).order_by(*QUEUE_ORDER)
    is_open, free = Q(state=Alert.State.OPEN), Q(holder=None, escalated_at=None)
    theirs = [is_open & Q(holder=actor) & (Q(taken_at=None) | _left_behind(actor))]
    if actor.may(Permission.MANAGE_QUEUES):
        theirs.append(escalated() & Q(holder=None) & ~Q(escalated_by=actor))
    # Found first, or the database would go down the whole order in search of these few.
    choices = [waiting.filter(pk__in=among(Alert.objects.filter(some).values_list("pk", flat=True))) for some in theirs]
    work = todays_work(budgets)
    held = set(Alert.objects.filter(pk__in=among(work)).exclude(free).values_list("pk", flat=True))
    due = [pk for budget in budgets if _pick_is_due(budget, held) for pk in budget.picks]
    # By chance, or a day cut short would leave the sample's cheaper alerts undecided and bias the estimate.
    choices += [
        waiting.filter(pk__in=among(set(due) - held)).order_by("?"),
        waiting.filter(pk__in=among(set(work) - held)),
    ]
    choices.append(waiting.filter(is_open, free))
    return next((alert for choice in choices if (alert := choice.first())), None)


def _left_behind(actor: User) -> Q:
    """Taken before their last verdict, or long ago. Nobody else is given it, so it would only grow overdue."""
    last_verdict = Decision.objects.filter(actor=actor).order_by("-pk").values_list("made_at", flat=True)[:1]
    in_a_case = Q(cases__status__in=Case.ACTIVE)
    return Q(taken_at__lt=max([timezone.now() - FORGOTTEN_AFTER, *last_verdict])) & ~in_a_case


def _pick_is_due(budget: Budget, held: set[int]) -> bool:
    """The sample is spread through the day's work, since the end of a list is what gets dropped."""
    picks_begun = budget.picks_decided + len(held.intersection(budget.picks))
    begun = budget.used + len(held.intersection([*budget.ranked, *budget.picks]))
    return (picks_begun + 1) * budget.daily <= (begun + 1) * (budget.picks_decided + len(budget.picks))
