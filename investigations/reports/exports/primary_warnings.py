"""Which reports await an amendment for one of FinCEN's primary warnings, and by when (p. 136)."""

from datetime import date, timedelta

from django.db.models import Exists, OuterRef, Q

from investigations.models import Report, ReportStep
from investigations.reports.days import local_day
from investigations.reports.exports.acknowledgement import PRIMARY_WARNINGS

DAYS_TO_CORRECT = 30
_PATTERN = rf"\n(\w+ )?({'|'.join(PRIMARY_WARNINGS)})[ :]"  # a step's first line is the id
_WARNED = Q(kind=ReportStep.Kind.FILED, text__regex=_PATTERN)


def awaits_amendment() -> Q:
    """Of reports: those with a primary warning, until an amendment is filed."""
    warned = ReportStep.objects.filter(_WARNED, report=OuterRef("pk"))
    amended = Report.objects.filter(prior=OuterRef("pk"), kind=Report.Kind.AMENDMENT, state=Report.State.FILED)
    return Q(Exists(warned), ~Exists(amended), state=Report.State.FILED)


def amend_by(report: Report) -> date | None:
    awaiting = Report.objects.filter(awaits_amendment(), pk=report.pk)
    step = ReportStep.objects.filter(_WARNED, report__in=awaiting).order_by("pk").first()
    return local_day(step.created_at) + timedelta(days=DAYS_TO_CORRECT) if step else None
