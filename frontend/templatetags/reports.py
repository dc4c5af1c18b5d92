"""Tags for a case's report panel, and a report's deadline and state."""

from datetime import date, timedelta
from typing import Any

from django import template
from django.utils.html import format_html

from graphml import humanize
from investigations.activity import ActivityRow, Party
from investigations.models import Case, Report, Verdict
from investigations.reports.access import listed_reports, may_see_report, may_write_report
from investigations.reports.case_evidence import determination_day
from investigations.reports.chain import copy_of
from investigations.reports.days import local_day
from investigations.reports.evidence import Evidence
from investigations.reports.exports.primary_warnings import amend_by
from investigations.reports.form.details import DAYS_TO_FILE, DAYS_WITHOUT_SUSPECT
from investigations.reports.form.dollars import amounts_by_currency
from investigations.reports.institution import institutions_in_use
from investigations.reports.prior_reports import reports_on_parties_of

register = template.Library()

SOON = 7  # days
MOST_EARLIER = 8


@register.inclusion_tag("frontend/reports/parts/case_panel.html", takes_context=True)
def report_panel(context: template.Context, case: Case) -> dict[str, Any]:
    user = context["user"]
    if not may_see_report(user, case):
        return {}
    own = list(listed_reports(user).filter(case=case).order_by("-created_at"))
    writer, under_way = may_write_report(user, case), any(report.state in Report.OPEN for report in own)
    earlier = reports_on_parties_of(user, case)[:MOST_EARLIER]
    found = None if own else determination_day(case)
    institutions = [] if own else list(institutions_in_use())
    has_deadline = not institutions or any(each.is_fincen for each in institutions)
    return {
        "case": case,
        "institutions": institutions,
        "csrf_token": context.get("csrf_token"),
        "writer": writer,
        "own": own,
        "earlier": [(each, writer and not own and _is_continuable(each)) for each in earlier],
        "continuable": None if under_way or not writer else next((r for r in own if _is_continuable(r)), None),
        "determined_on": found,
        "is_fraud": bool(found) and not case.alerts.filter(verdict=Verdict.SUSPICIOUS).exists(),
        "due": has_deadline
        and found
        and [found + timedelta(days=days) for days in (DAYS_TO_FILE, DAYS_WITHOUT_SUSPECT)],
    }


def _is_continuable(report: Report) -> bool:
    return report.is_frozen and not report.rejected_at and not copy_of(report)


@register.simple_tag(takes_context=True)
def deadline(context: template.Context, report: Report) -> str:
    if "today" not in context.render_context:
        context.render_context["today"] = local_day()
    today = context.render_context["today"]
    due, left = report.due_on, report.days_left(today)
    if getattr(report, "to_amend", False) and (due := amend_by(report)):
        left = (due - today).days
    if left is None or due is None:
        return ""
    days = humanize.count(abs(left), "day")
    words = f"{days} overdue" if left < 0 else f"{days} left" if left else "Due today"
    tone = "danger" if left <= 0 else "warn" if left <= SOON else "outline"
    return format_html('<span class="chip {}" title="Due on {}">{}</span>', tone, humanize.day(due), words)


@register.simple_tag
def report_state(report: Report) -> str:
    if report.rejected_at:
        return format_html('<span class="chip danger">{}</span>', "Rejected")
    tone = {"in_review": "accent", "returned": "warn", "approved": "good", "filed": "good"}.get(report.state, "")
    return format_html('<span class="chip {}">{}</span>', tone, report.get_state_display())


@register.filter
def amounts(sheet: Evidence) -> list[tuple[str, str]]:
    """The sum in each currency, none of them converted."""
    sums = amounts_by_currency(sheet).items()
    return [(code, humanize.money(amount, code).removeprefix(code).strip()) for code, amount in sums]


@register.filter
def named_in(party: Party, sheet: Evidence) -> str:
    return sheet.named(party)


@register.filter
def written_day(day: date | None) -> str:
    return humanize.day(day) if day else ""


@register.filter
def revision_in(entry: ActivityRow, revised: dict[int, str]) -> str:
    return revised[entry.seq]
