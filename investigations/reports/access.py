"""Who may know of a report. Whether one exists is itself confidential."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from accounts.models import User
from accounts.roles import Permission
from investigations.models import Case, Report, ReportStep


def may_see_report(user: User, case: Case) -> bool:
    """The answer never depends on whether the case has a report."""
    return user.may(Permission.SEE_ALL_REPORTS) or may_write_report(user, case)


def may_write_report(user: User, case: Case) -> bool:
    return user.may(Permission.DRAFT_REPORTS) and (case.owner_id == user.pk or user.may(Permission.SEE_ALL_REPORTS))


def require_writer(user: User, case: Case) -> None:
    if not may_write_report(user, case):
        raise PermissionDenied("Only the analyst who owns a case, or an approver, may write a report on it.")


def visible_reports(user: User) -> QuerySet[Report]:
    if user.may(Permission.SEE_ALL_REPORTS):
        return Report.objects.all()
    return Report.objects.filter(case__owner=user) if user.may(Permission.DRAFT_REPORTS) else Report.objects.none()


def wrote(user: User, report: Report) -> bool:
    return report.steps.filter(actor=user, kind__in=ReportStep.WRITING).exists()
