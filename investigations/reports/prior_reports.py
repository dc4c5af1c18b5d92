"""A subject's other reports, among those that the user may see."""

from collections.abc import Iterable

from django.db.models import QuerySet

from accounts.models import User
from investigations.models import Case, Report, ReportSubject
from investigations.reports.access import listed_reports, visible_reports
from scoring.db.bulk_sql import among
from scoring.models import Transaction


def reports_naming(user: User, entities: Iterable[int]) -> QuerySet[Report]:
    """Those with any of these entities as a subject, newest first."""
    found = ReportSubject.objects.filter(entity__in=among(entities)).values("report")
    return listed_reports(user).filter(pk__in=found).order_by("-created_at")


def related_reports(user: User, report: Report) -> QuerySet[Report]:
    return reports_naming(user, report.subjects.values_list("entity", flat=True)).exclude(pk=report.pk)


def reports_on_parties_of(user: User, case: Case) -> QuerySet[Report]:
    """Other cases' reports whose subjects appear in this case."""
    if not visible_reports(user).exclude(case=case).exists():
        return Report.objects.none()
    links = Transaction.objects.filter(alert_item__alert__cases=case).values_list("entities", flat=True)
    return reports_naming(user, {entity for each in links for entity in each.values()}).exclude(case=case)
