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
from investigations.reports.exports.attachment import attachment_name
from investigations.reports.exports.batch_mix import require_one_transmitter
from investigations.reports.exports.bundle import evidence_bundle, zipped
from investigations.reports.exports.fincen_xml import XmlBatch, batch_xml
from investigations.reports.exports.trial_batch import trial_batch
from investigations.reports.filing import require_uncorrected
from investigations.reports.versions import audit_report

MOST_IN_A_BATCH = 500
LARGEST_BATCH = 60_000_000  # bytes (p. 8)
ONE_VIEWING = timedelta(minutes=10)
FILES = {
    "fincen.xml": "application/xml",
    "attachments.zip": "application/zip",
    "fincen-test.zip": "application/zip",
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


def export_xml(
    actor: User, reports: Sequence[Report], with_attachments: bool | None = False, test: bool = False
) -> Download:
    """The batch file or, with attachments, a ZIP file of it and of their own ZIP file. None: if there are any.

    A file for FinCEN's test system awaits no acknowledgement, so no test's BSA id can be recorded for it.
    """
    reports = list(dict.fromkeys(reports))
    contents = _approved(actor, reports)
    batch = trial_batch(contents) if test else batch_xml(contents)
    xml, attached = batch.xml, zipped(batch.attachments) if batch.attachments else b""
    if (size := len(xml) + len(attached)) > LARGEST_BATCH:
        raise InputError(
            f"The file would have {size / 10**6:,.1f} MB, and FinCEN takes {LARGEST_BATCH // 10**6} MB. "
            "Export fewer reports at a time."
        )
    sha256, name = hashlib.sha256(xml).hexdigest(), "FinCEN test XML" if test else "FinCEN XML"
    with transaction.atomic():
        for report in reports:
            audit_report(actor, report, "exported", format=name, sha256=sha256, reports=len(reports))
        stem = f"sar-TEST-{sha256[:8]}" if test else _record_batch(actor, reports, batch, sha256).file_stem
    if not (attached if with_attachments is None else with_attachments):
        return Download(f"{stem}.xml", "application/xml", xml)
    files = {f"{stem}.xml": xml} | ({f"{stem}-attachments.zip": attached} if attached else {})
    return Download(f"SARXST.{stem}.zip", "application/zip", zipped(files))  # as server-to-server filers send it


def _approved(actor: User, reports: Sequence[Report]) -> list[Contents]:
    if not 1 <= len(reports) <= MOST_IN_A_BATCH:
        raise InputError(f"Choose from 1 to {MOST_IN_A_BATCH} approved reports.")
    for report in reports:
        _require_exportable(actor, report)
        if not report.is_fincen:
            raise InputError(f"The report on case {report.case_id} is a plain report, which has no XML. Take its PDF.")
        if not report.is_frozen:
            raise StaleError(f"The report on case {report.case_id} is not approved, so it can't be filed yet.")
        require_uncorrected(report)
    contents = [Contents(report) for report in reports]
    require_one_transmitter(contents)
    return contents


def _record_batch(actor: User, reports: Sequence[Report], batch: XmlBatch, sha256: str) -> FilingBatch:
    activities = [[number, str(report.pk)] for number, report in zip(batch.seq_nums, reports, strict=True)]
    kept = next((each for each in FilingBatch.objects.filter(sha256=sha256) if each.activities == activities), None)
    if kept is None:
        kept = FilingBatch.objects.create(actor=actor, activities=activities, sha256=sha256)
        kept.reports.set(reports)
    return kept


def export_file(actor: User, report: Report, name: str) -> Download:
    """One of FILES. Those for FinCEN can't be had before approval."""
    if name == "fincen.xml":
        return export_xml(actor, [report])
    if name == "fincen-test.zip":
        return export_xml(actor, [report], with_attachments=True, test=True)
    _require_exportable(actor, report)
    contents, stem = Contents(report), report.file_stem
    if name == "report.pdf":
        from investigations.reports.exports.pdf import report_pdf

        download = Download(f"{stem}.pdf", FILES[name], report_pdf(contents))
    elif name == "evidence.zip":
        download = Download(f"{stem}-evidence.zip", FILES[name], evidence_bundle(contents))
    elif name == "attachments.zip":
        if not (attachments := batch_xml(_approved(actor, [report])).attachments):
            raise StaleError("The report has no attachment, since its narrative mentions none. File the XML alone.")
        download = Download(f"{stem}-attachments.zip", FILES[name], zipped(attachments))
    else:
        download = Download(attachment_name(report), FILES[name], contents.transactions_file.content)
    audit_report(actor, report, "exported", format=name, sha256=hashlib.sha256(download.content).hexdigest())
    return download


def _require_exportable(actor: User, report: Report) -> None:
    require_reader(actor, report.case)
    if not is_intact(report):
        raise StaleError(f"The report on case {report.case_id} no longer matches the hash made at its approval.")
