"""The actions that view and export reports, so that the audit log shows who saw what."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from accounts.models import AuditEntry, User
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import FilingBatch, Report
from investigations.reports.access import require_reader
from investigations.reports.contents import Contents, is_intact
from investigations.reports.days import local_day
from investigations.reports.exports.attachment import attachment_name
from investigations.reports.exports.batch_mix import require_one_transmitter
from investigations.reports.exports.bundle import evidence_bundle, zipped
from investigations.reports.exports.fincen_xml import batch_xml
from investigations.reports.versions import audit_report

MOST_IN_A_BATCH = 500
ONE_VIEWING = timedelta(minutes=10)
FILES = {
    "fincen.xml": "application/xml",
    "report.pdf": "application/pdf",
    "transactions.csv": "text/csv",
    "evidence.zip": "application/zip",
}


@dataclass(frozen=True)
class Download:
    name: str
    content_type: str
    content: bytes

    def response(self) -> HttpResponse:
        headers = {"Content-Disposition": f'attachment; filename="{self.name}"', "Cache-Control": "no-store"}
        return HttpResponse(self.content, content_type=self.content_type, headers=headers)


def record_view(actor: User, report: Report) -> None:
    """Moving between a report's pages counts as one viewing, for ten minutes or until the report's next version."""
    require_reader(actor, report.case)
    # By the report alone. Given the action or the actor, SQLite would go through all of their entries.
    own = AuditEntry.objects.filter(target_type=report._meta.label_lower, target_id=str(report.pk)).order_by()
    recent = own.filter(at__gte=timezone.now() - ONE_VIEWING)
    viewings = [each for each in recent if (each.action, each.actor_id) == ("report.viewed", actor.pk)]
    if all(each.details["version"] != report.version for each in viewings):
        audit_report(actor, report, "viewed")


def export_xml(actor: User, reports: Sequence[Report], with_attachments: bool = False) -> Download:
    """The batch file or, with its CSV attachments, a ZIP file."""
    reports = list(dict.fromkeys(reports))
    if not 1 <= len(reports) <= MOST_IN_A_BATCH:
        raise InputError(f"Choose from 1 to {MOST_IN_A_BATCH} approved reports.")
    for report in reports:
        _require_exportable(actor, report)
        if not report.is_fincen:
            raise InputError(f"The report on case {report.case_id} is a plain report, which has no XML. Take its PDF.")
        if not report.is_frozen:
            raise StaleError(f"The report on case {report.case_id} is not approved, so it can't be filed yet.")
    contents = [Contents(report) for report in reports]
    require_one_transmitter(contents)
    batch = batch_xml(contents, local_day())
    sha256 = hashlib.sha256(batch.xml).hexdigest()
    with transaction.atomic():
        for report in reports:
            audit_report(actor, report, "exported", format="FinCEN XML", sha256=sha256, reports=len(reports))
        activities = [[number, str(report.pk)] for number, report in zip(batch.seq_nums, reports, strict=True)]
        kept = next((each for each in FilingBatch.objects.filter(sha256=sha256) if each.activities == activities), None)
        if kept is None:
            kept = FilingBatch.objects.create(actor=actor, activities=activities, sha256=sha256)
            kept.reports.set(reports)
    stem = kept.file_stem
    if not with_attachments:
        return Download(f"{stem}.xml", "application/xml", batch.xml)
    attached = {attachment_name(each.report): each.attachment.content for each in contents if each.attachment}
    return Download(f"{stem}.zip", "application/zip", zipped({f"{stem}.xml": batch.xml, **attached}))


def export_file(actor: User, report: Report, name: str) -> Download:
    """One of FILES. All but the XML can be had before approval."""
    if name == "fincen.xml":
        return export_xml(actor, [report])
    _require_exportable(actor, report)
    contents, stem = Contents(report), report.file_stem
    if name == "report.pdf":
        from investigations.reports.exports.pdf import report_pdf

        download = Download(f"{stem}.pdf", FILES[name], report_pdf(contents))
    elif name == "evidence.zip":
        download = Download(f"{stem}-evidence.zip", FILES[name], evidence_bundle(contents))
    else:
        download = Download(attachment_name(report), FILES[name], contents.transactions_file.content)
    audit_report(actor, report, "exported", format=name, sha256=hashlib.sha256(download.content).hexdigest())
    return download


def _require_exportable(actor: User, report: Report) -> None:
    require_reader(actor, report.case)
    if not is_intact(report):
        raise StaleError(f"The report on case {report.case_id} no longer matches the hash made at its approval.")
