"""The tag that shows what FinCEN found wrong with a report."""

from typing import Any

from django import template

from investigations.models import Report
from investigations.reports.exports.corrections import corrections_of

register = template.Library()


@register.inclusion_tag("frontend/reports/parts/corrections.html")
def fincen_corrections(report: Report) -> dict[str, Any]:
    """A report that is being written shows what it is to put right."""
    if report.state not in Report.OPEN:
        return {"corrections": corrections_of(report)}
    answered = report.replaces or (report.prior if report.kind == Report.Kind.AMENDMENT else None)
    return {"corrections": answered and corrections_of(answered), "amends": True}
