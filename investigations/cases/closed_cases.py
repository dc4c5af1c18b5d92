"""Reopening closed cases. A closed case never holds an undecided alert, since nobody would look for one there."""

from accounts import audit
from accounts.models import User
from investigations.models import Alert, Case


def reopen(actor: User | None, case: Case, reason: str) -> Case:
    """The caller holds `Policy.lock()`."""
    audit.record(actor, "case.reopened", case, reason=reason)
    case.status, case.revision = Case.Status.OPEN, case.revision + 1
    case.save(update_fields=["status", "revision"])
    return case


def reopen_cases_of(actor: User | None, alert: Alert, reason: str) -> None:
    """For an alert that is open again."""
    for case in alert.cases.filter(status=Case.Status.CLOSED).order_by("pk"):
        reopen(actor, case, reason)
