"""Access to reports: who may read or write one. Whether one exists is itself confidential."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from accounts.models import User
from accounts.roles import Permission, require
from investigations.models import Case, Report

READERS = (Permission.SEE_ALL_REPORTS, Permission.DRAFT_REPORTS)


def may_see_report(user: User, case: Case) -> bool:
    """The answer never depends on whether the case has a report."""
    return user.may(Permission.SEE_ALL_REPORTS) or may_write_report(user, case)


def may_write_report(user: User, case: Case) -> bool:
    return user.may(Permission.DRAFT_REPORTS) and (case.owner_id == user.pk or user.may(Permission.SEE_ALL_REPORTS))


def require_reader(user: User, case: Case) -> None:
    if not may_see_report(user, case):
        raise PermissionDenied("You may see only the reports of your own cases.")


def require_writer(user: User, case: Case) -> None:
    if not may_write_report(user, case):
        raise PermissionDenied("Only the analyst who owns a case, or an approver, may write a report on it.")


def require_reviewer(user: User, report: Report) -> None:
    require(user, Permission.APPROVE_REPORTS)
    if is_author(user, report):
        raise PermissionDenied("You wrote or edited this report, so someone else must approve it.")


def visible_reports(user: User) -> QuerySet[Report]:
    if user.may(Permission.SEE_ALL_REPORTS):
        return Report.objects.all()
    return Report.objects.filter(case__owner=user) if user.may(Permission.DRAFT_REPORTS) else Report.objects.none()


def listed_reports(user: User) -> QuerySet[Report]:
    """The visible reports, without their long fields."""
    found = visible_reports(user).select_related("case__owner", "filer")
    return found.defer("narrative", "citations", "evidence", "details", "institution")


def is_author(user: User, report: Report) -> bool:
    """Whether the user made a version of the report, or of the one that it was copied from."""
    if report.versions.filter(actor=user).exists():
        return True
    return report.original is not None and is_author(user, report.original)
