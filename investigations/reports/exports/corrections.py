"""What FinCEN found wrong with a report, as work to do.

A fatal error rejects the file. A primary warning must be corrected by an amendment, best within 30 days, and a
secondary one need not be (p. 136).
"""

import re
from dataclasses import dataclass
from datetime import date

from investigations.models import Report, ReportStep
from investigations.reports.contents import Contents
from investigations.reports.exports.acknowledgement import MESSAGE, SEVERITIES, severity_of
from investigations.reports.exports.as_filed import LABELS, heading_of
from investigations.reports.exports.fincen_xml import XmlBatch, batch_xml
from investigations.reports.exports.primary_warnings import amend_by
from investigations.reports.exports.xml_nodes import name_of


@dataclass(frozen=True)
class Finding:
    severity: str  # one of SEVERITIES
    code: str
    text: str  # FinCEN's
    where: str  # the subject or part of the form, and the field


@dataclass(frozen=True)
class Corrections:
    findings: list[Finding]  # the gravest first
    rejected: bool
    amend_by: date | None  # None unless a primary warning awaits its amendment


def corrections_of(report: Report) -> Corrections | None:
    """From the last acknowledgement. Correcting a BSA id by hand doesn't hide its warnings."""
    rejected = report.rejected_at is not None
    if not report.is_fincen or not (rejected or report.bsa_id):
        return None
    for step in report.steps.filter(kind=ReportStep.Kind.REJECTED if rejected else ReportStep.Kind.FILED).order_by(
        "-pk"
    ):
        if (lines := step.text.splitlines()[0 if rejected else 1 :]) or rejected:
            contents = Contents(report)
            batch = batch_xml([contents])
            findings = [_finding(line, rejected, contents, batch) for line in lines]
            findings.sort(key=lambda each: SEVERITIES.index(each.severity))
            return Corrections(findings, rejected, amend_by(report))
    return None


def _finding(line: str, rejected: bool, contents: Contents, batch: XmlBatch) -> Finding:
    """A line without a code, such as a reason that someone typed, is kept whole."""
    if not (found := MESSAGE.fullmatch(line)):
        return Finding(SEVERITIES[0 if rejected else -1], "", line.removeprefix(": "), "")
    level, code, element = (found[name] or "" for name in ("level", "code", "element"))
    part = _part(found["path"] or "", contents, batch)
    where = ": ".join(filter(None, [part, LABELS.get(element, element)]))
    return Finding(severity_of(level, code), code, found["text"], where)


def _part(path: str, contents: Contents, batch: XmlBatch) -> str:
    """FinCEN names each element on the path by its SeqNum. Blank unless they all fit this report's XML."""
    steps = [(name, int(number)) for name, number in re.findall(r"(\w+)\[(\d{1,19})\]", path)]
    trail = list(batch.activities)
    for name, number in steps[1:]:
        own = str(number - steps[0][1] + 1)  # in a batch, its numbers began elsewhere
        trail += [child for child in trail[-1] if (name_of(child), child.get("SeqNum")) == (name, own)]
    if not 1 < len(trail) == len(steps):
        return ""
    key = batch.subject_keys.get(trail[1])
    return next((str(each) for each in contents.details.subjects if each.key == key), heading_of(trail[1]))
