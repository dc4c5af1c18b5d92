"""The record that a plain report was filed, under whatever reference its authority gave it."""

from datetime import date

from django.db import transaction

from accounts.models import User
from graphml.errors import InputError
from investigations.models import Report, ReportStep
from investigations.reports.access import require_writer
from investigations.reports.days import local_day
from investigations.reports.filing import mark_filed
from investigations.reports.versions import lock_report, store_step

LONGEST_REFERENCE = 100


@transaction.atomic
def record_reference(actor: User, report: Report, reference: str, filed_on: date | None = None) -> Report:
    """The reference may be blank, since some come later or never. Recording again corrects it."""
    require_writer(actor, report.case)
    report = lock_report(report, Report.FROZEN)
    if report.is_fincen:
        raise InputError("A report to FinCEN is filed under a BSA id. Record that instead.")
    # Not masked like other text: a long number may pass for a card's.
    reference = " ".join(reference.split())
    if len(reference) > LONGEST_REFERENCE or not reference.isprintable():
        raise InputError(f"A filing reference has up to {LONGEST_REFERENCE} printable characters.")
    filed_on = filed_on or report.filed_on or local_day()
    if filed_on != report.filed_on and not local_day(report.approved_at) <= filed_on <= local_day():
        raise InputError("The day of filing lies between the day of approval and today.")
    if (report.filing_reference, report.filed_on) == (reference, filed_on):
        return report
    mark_filed(report, filed_on)
    report.filing_reference = reference
    return store_step(actor, report, ReportStep.Kind.FILED, reference, reference=reference)
