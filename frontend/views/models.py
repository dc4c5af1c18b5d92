from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged, refusal_shown, reload_page
from graphml.models.names import DEFAULT_MODEL, MODEL_NAMES
from jobs.models import Job
from scoring import registry
from scoring.clock import newest_time
from scoring.models import TrainedModel
from scoring.training import start_training


@page(Permission.READ_SYSTEM)
def models(request: Request) -> HttpResponse:
    trainings = Job.objects.filter(kind="train").select_related("actor").order_by("pk")
    unfinished = trainings.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).first()
    context = {
        "page": paged(request, TrainedModel.objects.order_by("-pk")),
        "job": unfinished or trainings.last(),
        "newest_time": newest_time(),
        "names": MODEL_NAMES,
        "chosen": _usual_name(),
    }
    return render(request, "frontend/models.html", context)


def _usual_name() -> str:
    """A retraining keeps the kind of model that is live, unless that is the stand-in for lack of labels."""
    live = registry.live_model()
    return live.name if live and live.name in MODEL_NAMES else DEFAULT_MODEL


@page(Permission.READ_SYSTEM)
def training(request: Request, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, kind="train")
    return reload_page() if job.is_finished else render(request, "frontend/parts/training.html", {"job": job})


@action(Permission.MANAGE_SYSTEM)
def train(request: Request) -> HttpResponse:
    with refusal_shown(request):
        start_training(request.user, "promote" in request.POST, request.POST.get("name") or _usual_name())
    return redirect("models")


@action(Permission.MANAGE_SYSTEM)
def promote(request: Request, pk: int) -> HttpResponse:
    with refusal_shown(request):
        registry.promote(request.user, get_object_or_404(TrainedModel, pk=pk))
        messages.success(request, f"Model {pk} is live. It now scores recent transactions again.")
    return redirect("models")
