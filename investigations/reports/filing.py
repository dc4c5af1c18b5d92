"""The record of a filing: its BSA id, FinCEN's acknowledgement, or its rejection. A person uploads the file."""

from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from graphml import humanize
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import FilingBatch, Policy, Report, ReportStep
from investigations.reports.access import require_writer, visible_reports
from investigations.reports.chain import copy_of
from investigations.reports.days import local_day
from investigations.reports.exports.acknowledgement import read_acknowledgement
from investigations.reports.form.formats import is_bsa_id, to_alnum
from investigations.reports.versions import lock_report, store_step
from scoring.typed_text import checked_text

LONGEST_REASON = 2000


@transaction.atomic
def record_bsa_id(actor: User, report: Report, bsa_id: str, filed_on: date | None = None, remarks: str = "") -> Report:
    """Also corrects a mistyped id; the earlier one stays in the report's history."""
    require_writer(actor, report.case)
    report = lock_report(report, Report.FROZEN)
    _require_fincen(report)
    bsa_id, today = to_alnum(bsa_id), local_day()
    if not is_bsa_id(bsa_id) or not bsa_id.strip("0"):
        raise InputError("A BSA id has 14 digits, not all of them zeros.")
    filed_on = filed_on or report.filed_on or today
    if not local_day(report.approved_at) <= filed_on <= today and filed_on != report.filed_on:
        raise InputError("The day of filing lies between the day of approval and today.")
    if other := visible_reports(actor).filter(bsa_id=bsa_id).exclude(pk=report.pk).first():
        raise InputError(f"BSA id {bsa_id} is already recorded for a report on case {other.case_id}.")
    text = f"{bsa_id}\n{remarks}".strip()
    if (report.bsa_id, report.filed_on) == (bsa_id, filed_on) and (not remarks or report.steps.filter(text=text)):
        return report
    mark_filed(report, filed_on)
    report.bsa_id = bsa_id
    return store_step(actor, report, ReportStep.Kind.FILED, text, bsa_id=bsa_id)


def _require_fincen(report: Report) -> None:
    if not report.is_fincen:
        raise InputError(f"The report on case {report.case_id} is a plain report. Record its filing reference instead.")


def mark_filed(report: Report, day: date) -> None:
    """It takes back a rejection that was recorded by mistake."""
    require_uncorrected(report)
    report.state, report.filed_on, report.rejected_at = Report.State.FILED, day, None


def require_uncorrected(report: Report) -> None:
    if report.corrections.filter(state__in=Report.FROZEN).exists():
        raise StaleError(f"The report on case {report.case_id} was rejected. Its correction is filed in its place.")


@transaction.atomic
def record_rejection(actor: User, report: Report, reason: str) -> Report:
    """For a rejection that came without an acknowledgement, as FinCEN's of a whole file does."""
    require_writer(actor, report.case)
    return _reject(actor, report, checked_text(reason, "reason", LONGEST_REASON))


def _reject(actor: User, report: Report, reason: str) -> Report:
    """An approved amendment of it has nothing to amend any more, so it is to be corrected too."""
    report = lock_report(report, Report.FROZEN)
    if report.bsa_id:
        accepted = f"The report on case {report.case_id} was accepted under BSA id {report.bsa_id}."
        raise StaleError(f"{accepted} Nothing was recorded.")
    if report.rejected_at and report.steps.filter(kind=ReportStep.Kind.REJECTED, text=reason).exists():
        return report
    report.rejected_at = report.rejected_at or timezone.now()
    # A plain report counts as filed once it is handed over, which is before any answer.
    report.state, report.filed_on, report.filing_reference = Report.State.APPROVED, None, ""
    copy = copy_of(report)
    if copy is not None and copy.state == Report.State.APPROVED and not copy.replaces_id and not copy.rejected_at:
        _reject(actor, copy, "The report that it amends was rejected.")
    return store_step(actor, report, ReportStep.Kind.REJECTED, reason)


@transaction.atomic
def record_acknowledgement(actor: User, content: bytes, export: FilingBatch | Report) -> list[Report]:
    """Record FinCEN's answer to an exported file, or to one report's own. Returns the reports, filed or not."""
    Policy.lock()
    activities: list[list[Any]] = [[1, export.pk]] if isinstance(export, Report) else export.activities
    reports = [Report.objects.select_related("case").get(pk=pk) for _, pk in activities]
    for report in reports:
        require_writer(actor, report.case)
        _require_fincen(report)
    answers = read_acknowledgement(content, len(reports))
    if len(answers) != len(reports):
        raise InputError(
            f"The acknowledgement answers {humanize.count(len(answers), 'report')}, but the exported file held "
            f"{len(reports):,}. Choose the file that it answers, under Reports."
        )
    # FinCEN repeats each Activity's SeqNum. Where a file numbers its answers afresh, their order decides.
    by_number = {answer.seq_num: answer for answer in answers}
    if by_number.keys() == {str(number) for number, _ in activities}:
        answers = [by_number[str(number)] for number, _ in activities]
    recorded = []
    for report, answer in zip(reports, answers, strict=True):
        remarks = "\n".join(answer.messages)
        if not answer.bsa_id:
            recorded.append(_reject(actor, report, remarks))
        elif report.bsa_id not in ("", answer.bsa_id):
            raise InputError(
                f"The report on case {report.case_id} has BSA id {report.bsa_id}, but this acknowledgement gives it "
                f"{answer.bsa_id}. It may answer another file. Nothing was recorded."
            )
        else:
            batch = export if isinstance(export, FilingBatch) else report.batches.order_by("created_at").last()
            dated = local_day(batch.created_at) if batch else None  # the filing date that the file has
            recorded.append(record_bsa_id(actor, report, answer.bsa_id, report.filed_on or dated, remarks))
    return recorded


def visible_batches(user: User) -> QuerySet[FilingBatch]:
    """Exported files in which the user may see every report."""
    hidden = Report.objects.exclude(pk__in=visible_reports(user).values("pk"))
    return FilingBatch.objects.exclude(reports__in=hidden).select_related("actor").order_by("-created_at")
