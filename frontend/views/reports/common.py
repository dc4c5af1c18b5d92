"""What a report's pages share: finding it, its heading, and keeping what was typed when an action is refused."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import User
from accounts.roles import Permission
from frontend.views.common import Request
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import Report, ReportStep
from investigations.reports.access import is_author, may_write_report, visible_reports
from investigations.reports.case_evidence import revised_transactions, unreported
from investigations.reports.chain import copy_of
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports.actions import record_view


def find_report(request: Request, pk: UUID) -> Report:
    """A report that the user may not see is as missing as one that doesn't exist."""
    return get_object_or_404(visible_reports(request.user).select_related("case__owner"), pk=pk)


def report_page(request: Request, contents: Contents, tab: str, status: int = 200, /, **context: Any) -> HttpResponse:
    report, user = contents.report, request.user
    record_view(user, report)
    steps = report.steps.select_related("actor").order_by("pk")
    reviewing = report.state == Report.State.IN_REVIEW and user.may(Permission.APPROVE_REPORTS)
    shared = {
        "tab": tab,
        "report": report,
        "contents": contents,
        "writer": may_write_report(user, report.case),
        "editing": report.is_editable and may_write_report(user, report.case),
        "reviewing": reviewing,
        "is_author": reviewing and is_author(user, report),
        "ticking": reviewing and not is_author(user, report),
        "last_step": steps.last(),
        "approval": steps.filter(kind=ReportStep.Kind.APPROVED).last(),
        "prior_visible": visible_reports(user).filter(sequels=report).exists(),
        **_since_gathered(report, user),
        "revised": revised_transactions(contents.stored_sheet),
        "intact": is_intact(report),
        "typed": request.POST,
    }
    return render(request, f"frontend/reports/{tab}.html", shared | context, status=status)


def _since_gathered(report: Report, user: User) -> dict[str, Any]:
    """What has become of the report's evidence, and of its case."""
    changes, copy = CaseChanges(report), copy_of(report)
    if report.state in Report.OPEN:
        return {"outdated": changes.is_outdated, "conflicts": changes.conflicts(user)}
    if copy or not report.is_frozen or report.rejected_at:
        return {"copy": copy, "replaced": copy and copy.replaces_id and copy.is_frozen}
    under_way = report.case.reports.filter(state__in=Report.OPEN).exists()
    return {
        "contradictions": changes.contradictions,
        "corrected_prior_id": changes.corrected_prior_id,
        "unreported": [] if under_way else unreported(report),
    }


def attempt(request: Request, act: Callable[[], HttpResponse], again: Callable[[int], HttpResponse]) -> HttpResponse:
    """If the action is refused, show the page again with the cause and with what was typed."""
    try:
        return act()
    except InputError as error:
        messages.error(request, str(error))
        return again(409 if isinstance(error, StaleError) else 400)


def posted_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError as error:
        raise BadRequest("That is no id.") from error
