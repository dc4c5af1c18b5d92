"""The explorer's forms: labelling chosen rows, undoing that, putting them in a case, and saved views."""

import re

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters

from accounts.roles import Permission
from frontend.views.common import Request, action, back, flash_input_errors, posted_number
from frontend.views.explorer import LAST_LABELLING_KEY, address, query_in
from graphml.humanize import count
from investigations.cases.queries import find_case
from investigations.explorer import saved_views, selections
from investigations.models import Labelling, SavedView


def _chosen(request: Request) -> set[int]:
    """One field holds them all, since a form can have only a thousand."""
    seqs = list(filter(None, request.POST.get("seqs", "").split(",")))
    if not all(re.fullmatch("[0-9]{1,18}", seq) for seq in seqs):
        raise BadRequest("seqs are numbers with commas between them.")
    return set(map(int, seqs))


@action(Permission.WORK_CASES)
def label(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        given, reason = request.POST.get("label", ""), request.POST.get("reason", "")
        labelling, outcome = selections.label_rows(request.user, _chosen(request), given, reason)
        request.session[LAST_LABELLING_KEY] = labelling.pk
        if outcome.passed_over:
            messages.warning(request, str(outcome))
    return back(request, "explorer")


@action(Permission.WORK_CASES)
def undo(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        selections.undo_labelling(request.user, get_object_or_404(Labelling, pk=pk))
        messages.success(request, "The labelling is undone.")
    return back(request, "explorer")


@action(Permission.WORK_CASES)
def case(request: Request) -> HttpResponse:
    into = find_case(posted_number(request, "case")) if request.POST.get("case") else None
    with flash_input_errors(request):
        into, outcome = selections.put_in_case(request.user, _chosen(request), request.POST.get("reason", ""), into)
        tell = messages.warning if outcome.passed_over else messages.success
        tell(request, f"{count(outcome.done, 'transaction')} put in case {into.pk}. {outcome}".strip())
        return redirect("case", into.pk)
    return back(request, "explorer")


@sensitive_post_parameters("when")
@action(Permission.WORK_CASES)
def save_view(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        name, shared = request.POST.get("name", ""), "shared" in request.POST
        view = saved_views.save_view(request.user, name, query_in(request.POST), shared)
        messages.success(request, f"“{view.name}” is saved.")
        return redirect(address(saved_views.query_of(view)))
    return back(request, "explorer")


@action(Permission.WORK_CASES)
def edit_view(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        name, shared = request.POST.get("name", ""), "shared" in request.POST
        view = saved_views.edit_view(request.user, SavedView(pk=pk), name, shared)
        messages.success(request, f"“{view.name}” is saved.")
    return back(request, "explorer")


@action(Permission.WORK_CASES)
def delete_view(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        saved_views.delete_view(request.user, SavedView(pk=pk))
        messages.success(request, "The view is deleted.")
    return back(request, "explorer")
