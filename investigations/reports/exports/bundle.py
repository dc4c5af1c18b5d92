"""The evidence bundle: a ZIP file of all that a report rests on, to keep for five years or to hand over."""

import io
import json
import zipfile
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F

from investigations.models import Report
from investigations.reports.contents import Contents, checksums, frozen_files
from investigations.reports.exports.attachment import transactions_csv
from investigations.reports.exports.fincen_xml import batch_xml
from investigations.reports.form.details import Details
from investigations.reports.regime import regime_of

README = """\
CONFIDENTIAL. This bundle, and the fact that it exists, may not be disclosed to anyone it concerns.

{kind} on case {case}, version {report.version}: {state}.

narrative.txt      the narrative
evidence.json      the evidence sheet: transactions, subjects, findings, notes and outside facts
details.json       the filing form
institution.json   the filing institution
transactions.csv   every transaction, and any events without an amount
checks.json        each sentence with its evidence, as checked when this bundle was made
history.json       every version, step and ticked sentence, with who and when
drafts.json        what was sent to a language model and what came back, if one was used
report.pdf         the report for reading
SHA256SUMS         check the files with: sha256sum -c SHA256SUMS
"""
FILING = "filing/            the batch XML and the ZIP file of its attachment\n"
VERIFY = """
The hash made at approval is {digest}. To work it out again:
sha256sum narrative.txt evidence.json details.json institution.json | sha256sum
"""


def evidence_bundle(contents: Contents) -> bytes:
    from investigations.reports.exports.pdf import report_pdf

    report = contents.report
    files = frozen_files(report) | {
        "transactions.csv": transactions_csv(contents.sheet, contents.sheet.rows, identifiers=True, ascii_only=False),
        "checks.json": _json(contents.checked.model_dump(mode="json")),
        "history.json": _json(_history(report)),
        "drafts.json": _json(_drafts(report)),
        "report.pdf": report_pdf(contents),
    }
    case = report.as_approved.get("case", report.case_id)
    readme = README.format(
        report=report, kind=report.get_kind_display(), case=case, state=report.get_state_display().lower()
    )
    if report.is_frozen and report.is_fincen:
        readme += FILING
        batch = batch_xml([contents])
        files["filing/fincen.xml"] = batch.xml
        if batch.attachments:
            files["filing/attachments.zip"] = zipped(batch.attachments)
    if report.is_frozen:
        readme += VERIFY.format(digest=report.digest)
    else:
        files["details.json"] = contents.regime.details_json(contents.details).encode()
        files["institution.json"] = contents.regime.institution_json(contents.institution).encode()
    return zipped({"README.txt": readme.encode(), **files, "SHA256SUMS": checksums(files)})


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _json(value: Any) -> bytes:
    return json.dumps(value, cls=DjangoJSONEncoder, indent=1).encode()


def _history(report: Report) -> dict[str, Any]:
    regime = regime_of(report.filer)
    return {
        "id": report.pk,
        "prior": report.prior_id,
        **({"bsa_id": report.bsa_id} if report.is_fincen else {"filing_reference": report.filing_reference}),
        "steps": [
            {
                "kind": step.kind,
                "version": step.version,
                "by": str(step.actor),
                "at": step.created_at,
                "text": step.text,
            }
            for step in report.steps.select_related("actor").order_by("pk")
        ],
        "confirmations": list(
            report.confirmations.order_by("pk").values(
                "version", "text", "reason", by=F("actor__username"), at=F("created_at")
            )
        ),
        "versions": [
            {
                "number": version.number,
                "change": version.change,
                "by": str(version.actor),
                "at": version.created_at,
                "narrative": version.narrative,
                "details": json.loads(regime.details_json(Details.model_validate_json(version.details))),
                "evidence": version.evidence_outline,
            }
            for version in report.versions.select_related("actor").order_by("number")
        ],
    }


def _drafts(report: Report) -> list[dict[str, Any]]:
    return [
        {
            "model": draft.model,
            "by": str(draft.actor),
            "at": draft.created_at,
            "failure": draft.failure,
            "stopped_by": draft.stopped_by,
            "paragraphs": draft.paragraphs,
            "placeholders": draft.placeholders,
            "exchanges": list(draft.exchanges.values("sent_at", "sent", "status", "received")),
        }
        for draft in report.drafts.select_related("actor", "job").order_by("pk")
    ]
