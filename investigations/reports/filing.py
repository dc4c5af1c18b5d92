"""The record of a filing: a report's BSA id and FinCEN's acknowledgement. A person uploads the file, not Ringtrace."""

from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from graphml import humanize
from graphml.errors import InputError
from investigations.models import FilingBatch, Policy, Report, ReportStep
from investigations.reports.access import require_writer, visible_reports
from investigations.reports.days import local_day
from investigations.reports.exports.acknowledgement import read_acknowledgement
from investigations.reports.form.formats import is_bsa_id, to_alnum
from investigations.reports.versions import lock_report, store_step


@transaction.atomic
def record_bsa_id(actor: User, report: Report, bsa_id: str, filed_on: date | None = None, remarks: str = "") -> Report:
    """Also corrects a mistyped id; the earlier one stays in the report's history."""
    require_writer(actor, report.case)
    report = lock_report(report, Report.FROZEN)
    bsa_id, today = to_alnum(bsa_id), local_day()
    if not is_bsa_id(bsa_id) or not bsa_id.strip("0"):
        raise InputError("A BSA id has 14 digits, not all of them zeros.")
    filed_on = filed_on or report.filed_on or today
    if not local_day(report.approved_at) <= filed_on <= today and filed_on != report.filed_on:
        raise InputError("The day of filing lies between the day of approval and today.")
    if other := visible_reports(actor).filter(bsa_id=bsa_id).exclude(pk=report.pk).first():
        raise InputError(f"BSA id {bsa_id} is already recorded for a report on case {other.case_id}.")
    if (report.bsa_id, report.filed_on) == (bsa_id, filed_on):
        return report
    report.state, report.bsa_id, report.filed_on = Report.State.FILED, bsa_id, filed_on
    return store_step(actor, report, ReportStep.Kind.FILED, f"{bsa_id}\n{remarks}".strip(), bsa_id=bsa_id)


@transaction.atomic
def record_acknowledgement(actor: User, content: bytes, export: FilingBatch | Report) -> list[Report]:
    """Record FinCEN's answer to an exported file, or to one report's own. Returns the reports, filed or not."""
    Policy.lock()
    activities: list[list[Any]] = [[1, export.pk]] if isinstance(export, Report) else export.activities
    reports = [Report.objects.select_related("case").get(pk=pk) for _, pk in activities]
    for report in reports:
        require_writer(actor, report.case)
    answers = read_acknowledgement(content)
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
            recorded.append(store_step(actor, lock_report(report, Report.FROZEN), ReportStep.Kind.REJECTED, remarks))
        elif report.bsa_id not in ("", answer.bsa_id):
            raise InputError(
                f"The report on case {report.case_id} has BSA id {report.bsa_id}, but this acknowledgement gives it "
                f"{answer.bsa_id}. It may answer another file. Nothing was recorded."
            )
        else:
            recorded.append(record_bsa_id(actor, report, answer.bsa_id, remarks=remarks))
    return recorded


def visible_batches(user: User) -> QuerySet[FilingBatch]:
    """Exported files in which the user may see every report."""
    hidden = Report.objects.exclude(pk__in=visible_reports(user).values("pk"))
    return FilingBatch.objects.exclude(reports__in=hidden).select_related("actor").order_by("-created_at")
