"""The list of models, with training and its schedule."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.dateparse import parse_datetime

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number, reload_page
from graphml.models.catalogue import MODEL_NAMES
from scoring.events.clock import newest_time
from scoring.models import Comparison, Shadow, TrainedModel
from scoring.registry import promotion, schedule, trained_models
from scoring.registry.training import (
    cancel_training,
    default_model_name,
    latest_training,
    losses_of,
    origin_of,
    start_training,
)


@page(Permission.READ_SYSTEM)
def models(request: Request) -> HttpResponse:
    job, live = latest_training(), trained_models.live_model()
    shown = paged(request, TrainedModel.objects.defer("parameters", "losses").order_by("-is_live", "-pk"))
    compared = Comparison.objects.filter(live=live, challenger__in=[model.pk for model in shown])
    results = dict(compared.values_list("challenger", "result"))
    in_shadow = Shadow.objects.filter(is_on=True).values_list("model", flat=True).first()
    context = {
        "page": shown,
        "rows": [(model, results.get(model.pk), model.pk == in_shadow) for model in shown],
        "live": live,
        "predecessor": live and promotion.predecessor(live),
        "files_problem": live and trained_models.files_problem(live),
        "job": job,
        "origin": job and origin_of(job),
        "losses": job and list(losses_of(job).items()),
        "newest_time": newest_time(),
        "names": MODEL_NAMES,
        "chosen": default_model_name(),
        "schedule": schedule.current_schedule(),
        "hours": range(24),
        "longest_gap": schedule.LONGEST_GAP,
    }
    return render(request, "frontend/models/list.html", context)


@page(Permission.READ_SYSTEM)
def training(request: Request) -> HttpResponse:
    job = latest_training()
    if job is None or job.is_finished:
        return reload_page()
    return render(request, "frontend/models/training.html", {"job": job, "losses": list(losses_of(job).items())})


@action(Permission.MANAGE_SYSTEM)
def train(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        start_training(request.user, "promote" in request.POST, request.POST.get("name") or default_model_name())
    return redirect("models")


@action(Permission.MANAGE_SYSTEM)
def cancel(request: Request) -> HttpResponse:
    try:
        created_at = parse_datetime(request.POST.get("created_at", ""))
    except ValueError as error:
        raise BadRequest("created_at is not a time.") from error
    with flash_input_errors(request):
        cancel_training(request.user, created_at)
    return redirect("models")


@action(Permission.MANAGE_SYSTEM)
def set_schedule(request: Request) -> HttpResponse:
    every_days, hour = posted_number(request, "every_days"), posted_number(request, "hour")
    with flash_input_errors(request):
        schedule.set_schedule(request.user, every_days, hour, request.POST.get("name", ""))
        messages.success(request, "The schedule is saved.")
    return redirect("models")


@action(Permission.MANAGE_SYSTEM)
def remove_schedule(request: Request) -> HttpResponse:
    schedule.remove_schedule(request.user)
    return redirect("models")
