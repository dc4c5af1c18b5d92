"""The list of models, with training and its schedule."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.dateparse import parse_datetime

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number, reload_page
from frontend.views.source_choice import redirect_to_source, source_choice
from graphml.models.catalogue import MODEL_NAMES
from scoring.events.clock import newest_time_of
from scoring.models import Comparison, Shadow, TrainedModel, source_pk
from scoring.registry import promotion, schedule, trained_models
from scoring.registry.training import (
    cancel_training,
    default_model_name,
    latest_training_of,
    losses_of,
    origin_of,
    start_training,
)


@page(Permission.READ_SYSTEM)
def models(request: Request) -> HttpResponse:
    source, sources = source_choice(request)
    job, live = latest_training_of(source), trained_models.live_model(source)
    own = TrainedModel.objects.filter(source=source_pk(source))
    shown = paged(request, own.defer("parameters", "losses").order_by("-is_live", "-pk"))
    compared = Comparison.objects.filter(live=live, challenger__in=[model.pk for model in shown])
    results = dict(compared.values_list("challenger", "result"))
    in_shadow = Shadow.objects.filter(is_on=True, source=source_pk(source)).values_list("model", flat=True).first()
    context = {
        "source": source,
        "sources": sources,
        "unread": [each for each in sources if live and each.created_at > live.created_at],
        "page": shown,
        "rows": [(model, results.get(model.pk), model.pk == in_shadow) for model in shown],
        "live": live,
        "predecessor": live and promotion.predecessor(live),
        "files_problem": live and trained_models.files_problem(live),
        "job": job,
        "origin": job and origin_of(job),
        "losses": job and list(losses_of(job).items()),
        "newest_time": newest_time_of(source),
        "names": MODEL_NAMES,
        "chosen": default_model_name(source),
        "schedule": schedule.current_schedule(source),
        "hours": range(24),
        "longest_gap": schedule.LONGEST_GAP,
    }
    return render(request, "frontend/models/list.html", context)


@page(Permission.READ_SYSTEM)
def training(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    job = latest_training_of(source)
    if job is None or job.is_finished:
        return reload_page()
    return render(
        request, "frontend/models/training.html", {"source": source, "job": job, "losses": list(losses_of(job).items())}
    )


@action(Permission.MANAGE_SYSTEM)
def train(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    with flash_input_errors(request):
        name = request.POST.get("name") or default_model_name(source)
        start_training(request.user, "promote" in request.POST, name, source=source)
    return redirect_to_source("models", source)


@action(Permission.MANAGE_SYSTEM)
def cancel(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    try:
        created_at = parse_datetime(request.POST.get("created_at", ""))
    except ValueError as error:
        raise BadRequest("created_at is not a time.") from error
    with flash_input_errors(request):
        cancel_training(request.user, created_at)
    return redirect_to_source("models", source)


@action(Permission.MANAGE_SYSTEM)
def set_schedule(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    every_days, hour = posted_number(request, "every_days"), posted_number(request, "hour")
    with flash_input_errors(request):
        schedule.set_schedule(request.user, every_days, hour, request.POST.get("name", ""), source)
        messages.success(request, "The schedule is saved.")
    return redirect_to_source("models", source)


@action(Permission.MANAGE_SYSTEM)
def remove_schedule(request: Request) -> HttpResponse:
    source, _ = source_choice(request)
    schedule.remove_schedule(request.user, source)
    return redirect_to_source("models", source)
