from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged, refusal_shown, reload_page
from graphml.models.names import MODEL_NAMES
from scoring import registry
from scoring.clock import newest_time
from scoring.models import TrainedModel
from scoring.training import latest_training, start_training, usual_name


@page(Permission.READ_SYSTEM)
def models(request: Request) -> HttpResponse:
    context = {
        "page": paged(request, TrainedModel.objects.order_by("-pk")),
        "job": latest_training(),
        "newest_time": newest_time(),
        "names": MODEL_NAMES,
        "chosen": usual_name(),
    }
    return render(request, "frontend/models.html", context)


@page(Permission.READ_SYSTEM)
def training(request: Request) -> HttpResponse:
    job = latest_training()
    if job is None or job.is_finished:
        return reload_page()
    return render(request, "frontend/parts/training.html", {"job": job})


@action(Permission.MANAGE_SYSTEM)
def train(request: Request) -> HttpResponse:
    with refusal_shown(request):
        start_training(request.user, "promote" in request.POST, request.POST.get("name") or usual_name())
    return redirect("models")


@action(Permission.MANAGE_SYSTEM)
def promote(request: Request, pk: int) -> HttpResponse:
    with refusal_shown(request):
        registry.promote(request.user, get_object_or_404(TrainedModel, pk=pk))
        messages.success(request, f"Model {pk} is live. It now scores recent transactions again.")
    return redirect("models")
