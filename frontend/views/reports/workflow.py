"""The buttons that start a report, change it in one go, or move it on."""

from collections.abc import Callable
from datetime import date
from uuid import UUID

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, posted_number
from frontend.views.reports.common import attempt, find_report, posted_id
from frontend.views.reports.exports import upload_acknowledgement
from frontend.views.reports.institutions import posted_institution
from frontend.views.reports.narrative import narrative_page
from graphml.errors import InputError
from investigations.models import Case, Report
from investigations.reports import actions, workflow
from investigations.reports.access import require_writer
from investigations.reports.draft_job import model_name, request_draft
from investigations.reports.filing import record_bsa_id, record_rejection
from investigations.reports.form.formats import parse_day
from investigations.reports.plain.filing import record_reference


@action(Permission.DRAFT_REPORTS)
def start(request: Request, pk: int) -> HttpResponse:
    """Start a report from a case: an initial report, a continuing one, or a decision not to file."""
    case, user = get_object_or_404(Case, pk=pk), request.user
    require_writer(user, case)
    with flash_input_errors(request):
        if "reason" in request.POST:
            reason, filer = request.POST["reason"], posted_institution(request)
            return redirect("report", workflow.decide_not_to_file(user, case, reason, institution=filer).pk)
        if prior := request.POST.get("prior"):
            report = workflow.continue_report(user, find_report(request, posted_id(prior)), case)
        else:
            report = workflow.start_report(user, case, posted_institution(request))
        if model_name():
            request_draft(user, report)
        return redirect("report", report.pk)
    return redirect("case", pk)


@action(Permission.DRAFT_REPORTS, Permission.APPROVE_REPORTS)
def step(request: Request, pk: UUID) -> HttpResponse:
    report, user, posted = find_report(request, pk), request.user, request.POST.get

    def revision() -> int:
        return posted_number(request, "revision")

    steps: dict[str, Callable[[], Report]] = {
        "required_text": lambda: actions.add_required_text(user, report, revision()),
        "compose": lambda: actions.compose_again(user, report, revision()),
        "draft": lambda: request_draft(user, report).report,
        "restore": lambda: actions.restore_version(user, report, posted_number(request, "version"), revision()),
        "gather": lambda: actions.gather_again(user, report),
        "add_fact": lambda: actions.add_fact(user, report, posted("fact", ""), posted("source", "")),
        "remove_fact": lambda: actions.remove_fact(user, report, posted_number(request, "id")),
        "submit": lambda: workflow.submit_report(user, report, revision()),
        "withdraw": lambda: workflow.withdraw_report(user, report),
        "return": lambda: workflow.return_report(user, report, posted("comment", ""), revision()),
        "approve": lambda: workflow.approve_report(user, report, revision()),
        "not_file": lambda: workflow.decide_not_to_file(user, report.case, posted("reason", ""), report),
        "reopen": lambda: workflow.reopen_report(user, report),
        "amend": lambda: workflow.amend_report(user, report),
        "reject": lambda: record_rejection(user, report, posted("reason", "")),
        "correct": lambda: workflow.correct_report(user, report),
        "continue": lambda: workflow.continue_report(user, report),
        "file": lambda: record_bsa_id(user, report, posted("bsa_id", ""), _day(posted("filed_on", ""))),
        "reference": lambda: record_reference(user, report, posted("reference", ""), _day(posted("filed_on", ""))),
        "acknowledge": lambda: upload_acknowledgement(request, report)[0],
    }
    if (chosen := steps.get(posted("step", ""))) is None:
        raise BadRequest("That is no step of a report.")
    return attempt(request, lambda: redirect("report", chosen().pk), lambda status: narrative_page(request, pk, status))


def _day(text: str) -> date | None:
    if text and parse_day(text) is None:
        raise InputError("Write the day of filing as YYYY-MM-DD.")
    return parse_day(text)
