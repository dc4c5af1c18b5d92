"""A report's way from draft to approval. Each action checks the role, writes and audits in one transaction.

`version` is the version that the person was looking at, so that nobody overwrites or approves text unseen.
"""

import hashlib
from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.checks import StaleError, checked_text
from investigations.models import Case, Policy, Report, ReportStep
from investigations.reports.access import require_writer, wrote
from investigations.reports.evidence import gather_evidence
from investigations.reports.narrative import compose

LONGEST_NARRATIVE = 17_000  # the most that FinCEN accepts
LONGEST_COMMENT = 2000
EDITABLE = (Report.State.DRAFT, Report.State.RETURNED)


@transaction.atomic
def draft_report(actor: User, case: Case) -> Report:
    require_writer(actor, case)
    Policy.lock()
    if Report.objects.filter(case=case).exists():
        raise StaleError(f"Case {case.pk} already has a report.")
    return _compose(actor, Report(case=case))


@transaction.atomic
def compose_again(actor: User, case: Case, version: int) -> Report:
    """Start over from the case as it is now. The earlier text stays in the report's history."""
    require_writer(actor, case)
    report = _as_seen(case, version, EDITABLE)
    report.version += 1
    return _compose(actor, report)


@transaction.atomic
def edit_report(actor: User, case: Case, narrative: str, version: int) -> Report:
    require_writer(actor, case)
    report = _as_seen(case, version, EDITABLE)
    narrative = checked_text(narrative, "narrative", LONGEST_NARRATIVE)
    if narrative == report.narrative:
        return report
    report.narrative, report.version = narrative, report.version + 1
    return _record(actor, report, ReportStep.Kind.EDITED, narrative)


@transaction.atomic
def submit_report(actor: User, case: Case, version: int) -> Report:
    require_writer(actor, case)
    report = _as_seen(case, version, EDITABLE)
    checked_text(report.narrative, "narrative", LONGEST_NARRATIVE)
    report.state = Report.State.IN_REVIEW
    return _record(actor, report, ReportStep.Kind.SUBMITTED)


@transaction.atomic
def return_report(actor: User, case: Case, comment: str, version: int) -> Report:
    require(actor, Permission.APPROVE_REPORTS)
    report = _as_seen(case, version, [Report.State.IN_REVIEW])
    report.state = Report.State.RETURNED
    return _record(actor, report, ReportStep.Kind.RETURNED, checked_text(comment, "comment", LONGEST_COMMENT))


@transaction.atomic
def approve_report(actor: User, case: Case, version: int) -> Report:
    require(actor, Permission.APPROVE_REPORTS)
    report = _as_seen(case, version, [Report.State.IN_REVIEW])
    if wrote(actor, report):
        raise PermissionDenied("You wrote or edited this report, so someone else must approve it.")
    report.state, report.digest = Report.State.APPROVED, digest(report)
    return _record(actor, report, ReportStep.Kind.APPROVED, sha256=report.digest)


def digest(report: Report) -> str:
    return hashlib.sha256(f"{report.narrative}\0{report.evidence}".encode()).hexdigest()


def _as_seen(case: Case, version: int, states: Collection[str]) -> Report:
    Policy.lock()
    report = Report.objects.filter(case=case).first()
    if report is None:
        raise InputError(f"Case {case.pk} has no report yet.")
    if report.state not in states:
        raise StaleError(f"That can't be done now: the report's state is “{report.get_state_display()}”.")
    if report.version != version:
        raise StaleError(f"The report was changed since you opened it, and is now at version {report.version}.")
    return report


def _compose(actor: User, report: Report) -> Report:
    evidence = gather_evidence(report.case)
    if not evidence.transactions:
        raise InputError("There is nothing to report: the case's alerts were decided as legitimate.")
    report.narrative, report.evidence = compose(evidence), evidence.model_dump_json()
    return _record(actor, report, ReportStep.Kind.COMPOSED, report.narrative)


def _record(actor: User, report: Report, kind: str, text: str = "", **details: str) -> Report:
    report.save()
    ReportStep.objects.create(report=report, kind=kind, version=report.version, actor=actor, text=text)
    audit.record(actor, f"report.{kind}", report, case=report.case_id, version=report.version, **details)
    return report
