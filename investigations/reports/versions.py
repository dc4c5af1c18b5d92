"""A report's versions and steps: locking it, refusing a stale edit, and storing a change with its audit entry."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.utils import timezone

from accounts import audit
from accounts.models import User
from investigations.errors import StaleError
from investigations.models import Policy, Report, ReportStep, ReportSubject, ReportVersion
from investigations.reports.contents import Contents
from investigations.reports.diff import text_diff
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import rows_in_brief
from investigations.reports.form.details import Details
from investigations.reports.form.subjects import left_off, reconcile_subjects
from investigations.reports.regime import regime_of
from scoring.db.bulk_sql import among

Change = ReportVersion.Change
# One person's autosaves are one version for this long, unless they delete much: that stays restorable.
AUTOSAVE_SPAN = timedelta(minutes=5)
SMALL_DELETION = 80


def lock_report(report: Report, states: Collection[str]) -> Report:
    """The report as it is now, which nobody else can change until the transaction ends."""
    Policy.lock()
    report = Report.objects.select_related("case").get(pk=report.pk)
    if report.state not in states:
        then = " Amend it to change it." if report.is_frozen and Report.State.DRAFT in states else ""
        raise StaleError(f"That can't be done now: the report's state is “{report.get_state_display()}”.{then}")
    return report


def require_current(revision: int, changed_at: int, report: Report, part: str) -> None:
    if not changed_at <= revision <= report.revision:
        raise StaleError(f"{part} changed since you opened it. It is now at version {report.version}.")


def set_contents(report: Report, sheet: Evidence, details: Details) -> None:
    if not report.is_fincen and left_off(sheet, details):
        sheet, details = reconcile_subjects(sheet, details, limited=False)
    report.evidence, report.details = sheet.model_dump_json(), details.model_dump_json()
    if (current := Contents(report).sheet) != sheet:
        report.evidence = current.model_dump_json()
    report.due_on = regime_of(report.filer).due_on(report, details)


def store_version(actor: User, report: Report, change: str, **audited: Any) -> Report:
    """Save the changed report. Each version has one audit entry."""
    last = report.versions.order_by("number").last()
    report.revision += 1
    if last is None or last.narrative != report.narrative:
        report.narrative_revision = report.revision
    details_changed = last is None or last.details != report.details
    if details_changed:
        report.details_revision = report.revision
    if last is not None and _extends_autosave(last, actor, report, change):
        last.narrative, last.citations = report.narrative, report.citations
        last.save(update_fields=["narrative", "citations"])
    else:
        add_version(actor, report, change, report.narrative, report.citations, report.origin)
        audit_report(actor, report, "edited", change=change, **audited)
    report.save()
    if details_changed or change == Change.EVIDENCE:
        _index_subjects(report)
    return report


def _index_subjects(report: Report) -> None:
    wanted = {member.party.id for member in Contents(report).stored_sheet.subjects}
    indexed = set(report.subjects.values_list("entity", flat=True))
    report.subjects.filter(entity__in=among(indexed - wanted)).delete()
    ReportSubject.objects.bulk_create(ReportSubject(report=report, entity_id=entity) for entity in wanted - indexed)


def add_version(actor: User, report: Report, change: str, text: str, citations: Any, origin: str) -> None:
    report.version += 1
    ReportVersion.objects.create(
        report=report,
        number=report.version,
        change=change,
        actor=actor,
        origin=origin,
        narrative=text,
        citations=citations,
        details=report.details,
        evidence_outline=[*_named_filer(report), *_outline(Contents(report).stored_sheet)],
    )


def store_step(actor: User, report: Report, kind: str, text: str = "", **audited: Any) -> Report:
    """Save the report in its new state, with the step and its audit entry."""
    report.revision += 1
    report.save()
    ReportStep.objects.create(report=report, kind=kind, version=report.version, actor=actor, text=text)
    audit_report(actor, report, kind, **audited)
    return report


def audit_report(actor: User | None, report: Report, action: str, **audited: Any) -> None:
    """The log hides actions that start with "report." from roles without access."""
    audit.record(actor, f"report.{action}", report, case=report.case_id, version=report.version, **audited)


def _extends_autosave(last: ReportVersion, actor: User, report: Report, change: str) -> bool:
    return (
        change == last.change == Change.AUTOSAVED
        and last.actor_id == actor.pk
        and timezone.now() - last.created_at < AUTOSAVE_SPAN
        and sum(len(p.text) for p in text_diff(last.narrative, report.narrative) if p.kind == "removed")
        <= SMALL_DELETION
        and not report.steps.filter(version=last.number).exists()
    )


def _named_filer(report: Report) -> list[str]:
    return [f"Filing institution: {report.filer}"] if report.filer else []


def _outline(sheet: Evidence) -> list[str]:
    summary = sheet.reported and rows_in_brief(sheet.reported)
    return [
        *([f"Evidence: {summary}"] if summary else []),
        *(f"Victim: {member.party}" for member in sheet.victims),
        *(f"Outside fact: {fact.text} (source: {fact.source})" for fact in sheet.facts),
    ]
