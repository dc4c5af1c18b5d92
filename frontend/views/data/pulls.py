"""The views of scheduled pulls: the form for a new one, and one pull's page with its actions."""

import re
from dataclasses import fields
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from accounts.roles import Permission
from frontend.views.common import Request, action, back, flash_input_errors, keep_waiting, page, paged, reload_page
from graphml.errors import InputError
from jobs.models import Job
from scoring.models import Import, Pull, Source
from scoring.sources.names import source_named
from scoring.sources.pulls import actions
from scoring.sources.pulls.actions import PullSettings

DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(PullSettings) if each.name != "location"}


def listed_pulls() -> QuerySet[Pull]:
    return Pull.objects.select_related("source").defer("recent_rows", "secret")


@page(Permission.MANAGE_SYSTEM)
def new(request: Request) -> HttpResponse:
    return _render_form(request, request.GET.get("kind", Pull.Kind.FOLDER), {"source": request.GET.get("source")})


@action(Permission.MANAGE_SYSTEM)
@sensitive_post_parameters()
def add(request: Request) -> HttpResponse:
    typed = request.POST.dict()
    with flash_input_errors(request):
        source = source_named(typed.get("source") or None)
        pull = actions.add_pull(request.user, source, _settings(typed))
        messages.success(request, f"Pull {pull.pk} is set up, and its first run is on its way.")
        return redirect("pull", pull.pk)
    # No secret goes back to the browser, not even one that was typed into an address.
    typed |= {name: re.sub(r"(?<=:/)(/?[^:]*):.*@", r"\1@", typed.get(name, "")) for name in ("location", "endpoint")}
    return _render_form(request, typed.get("kind", ""), typed | {"secret": "", "key_id": ""})


@page(Permission.READ_SYSTEM)
def detail(request: Request, pk: int) -> HttpResponse:
    pull = _get_pull(pk)
    imports = Import.objects.filter(pull_number=pk).select_related("job", "source").order_by("-pk")
    context = {"pull": pull, "page": paged(request, imports), "is_running": _is_running(pull)}
    return render(request, "frontend/data/pull.html", context)


@page(Permission.READ_SYSTEM)
def progress(request: Request, pk: int) -> HttpResponse:
    return keep_waiting() if _is_running(_get_pull(pk)) else reload_page()


@action(Permission.MANAGE_SYSTEM)
def run(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.request_run(request.user, _get_pull(pk))
    return redirect("pull", pk)


@action(Permission.MANAGE_SYSTEM)
def pause(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.set_paused(request.user, _get_pull(pk), "resume" not in request.POST)
    return back(request, "data")


@action(Permission.MANAGE_SYSTEM)
@sensitive_post_parameters()
def set_secret(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.set_secret(request.user, _get_pull(pk), _secret(request.POST.dict()))
        messages.success(request, "The new secret works, and is kept.")
    return redirect("pull", pk)


@action(Permission.MANAGE_SYSTEM)
def accept_columns(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.accept_columns(request.user, pull := _get_pull(pk))
        actions.request_run(request.user, pull)
    return redirect("pull", pk)


@action(Permission.MANAGE_SYSTEM)
def remove(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        actions.remove_pull(request.user, _get_pull(pk))
        messages.success(request, f"Pull {pk} is removed. The rows that it stored stay.")
    return redirect("data")


def _get_pull(pk: int) -> Pull:
    return get_object_or_404(listed_pulls(), pk=pk)


def _is_running(pull: Pull) -> bool:
    """Whether a run that someone asked for, or its first, has yet to end."""
    unfinished = Job.objects.filter(kind="pull", state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return unfinished.filter(Q(params__pull=pull.pk) if pull.ran_at or pull.is_paused else Q()).exists()


def _secret(typed: dict[str, Any]) -> str:
    secret: str = typed.get("secret", "")
    return f"{key_id}:{secret.strip()}" if (key_id := typed.get("key_id", "").strip()) else secret


def _settings(typed: dict[str, Any]) -> PullSettings:
    values: dict[str, Any] = {name: typed.get(name) or default for name, default in DEFAULTS.items()}
    try:
        values = {name: type(DEFAULTS[name])(value) for name, value in values.items()}
    except ValueError:
        raise InputError("Minutes and seconds must be whole numbers.") from None
    values["secret"] = _secret(typed)
    return PullSettings(typed.get("location", ""), **values)


def _render_form(request: Request, kind: str, typed: dict[str, Any]) -> HttpResponse:
    if kind not in Pull.Kind.values:
        raise BadRequest("kind is unknown.")
    context = {"kind": kind, "kinds": Pull.Kind.values, "typed": DEFAULTS | typed, "sources": Source.objects.all()}
    return render(request, "frontend/data/new_pull.html", context)
