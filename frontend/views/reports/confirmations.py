"""An approver's tick on one sentence, which redraws that sentence's line."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, posted_number, reload_page
from frontend.views.reports.common import find_report
from investigations.reports.confirmations import confirm_sentences, overrule_sentence, unconfirm_sentences
from investigations.reports.contents import Contents


@action(Permission.APPROVE_REPORTS)
def confirm(request: Request, pk: UUID, number: int) -> HttpResponse:
    seen = (request.user, find_report(request, pk), posted_number(request, "revision"))
    with flash_input_errors(request):
        if "reason" in request.POST:
            report = overrule_sentence(*seen, number, request.POST["reason"])
        else:
            report = (confirm_sentences if "ticked" in request.POST else unconfirm_sentences)(*seen, [number])
        contents = Contents(report)
        each = next(each for each in contents.doubtful if each.number == number)
        context = {"report": report, "contents": contents, "each": each, "ticking": True, "redrawn": True}
        return render(request, "frontend/reports/parts/confirmation.html", context)
    return reload_page()
