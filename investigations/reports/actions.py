from typing import Any

from accounts import audit
from accounts.models import User
from investigations.models import Case, Report


def store_draft(
    report: Report, actor: User, narrative: Any, evidence: Any, origin: str, since: int | None = None
) -> bool:
    raise NotImplementedError


def follow_merge(source: Case, target: Case, actor: User | None = None) -> None:
    """Part of a merge of cases. It never refuses, since a refusal would tell that a report exists."""
    for report in source.reports.only("pk"):
        Report.objects.filter(pk=report.pk).update(case=target)
        audit.record(actor, "report.moved", report, case=target.pk, source=source.pk)
