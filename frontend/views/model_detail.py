"""One model's page: evaluating it, promoting it, rolling it back, and scoring in shadow."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, keep_waiting, page, reload_page
from frontend.views.source_choice import redirect_to_source
from graphml.clock import DAY
from graphml.data.proposal.toml_writer import mapping_toml
from scoring.models import TrainedModel
from scoring.registry import evaluations, promotion, shadow, trained_models
from scoring.registry.model_card import export_card, promotions_of
from scoring.sources.mappings import mapping_of


@page(Permission.READ_SYSTEM)
def model(request: Request, pk: int) -> HttpResponse:
    return _show(request, get_object_or_404(TrainedModel, pk=pk))


@page(Permission.READ_SYSTEM)
def card(request: Request, pk: int) -> FileResponse:
    return export_card(request.user, get_object_or_404(TrainedModel, pk=pk))


@page(Permission.READ_SYSTEM)
def evaluating(request: Request, pk: int) -> HttpResponse:
    return keep_waiting() if evaluations.pending_evaluation(get_object_or_404(TrainedModel, pk=pk)) else reload_page()


@action(Permission.MANAGE_SYSTEM)
def evaluate(request: Request, pk: int) -> HttpResponse:
    evaluations.request_evaluation(request.user, get_object_or_404(TrainedModel, pk=pk))
    return redirect("model", pk)


@action(Permission.MANAGE_SYSTEM)
def promote(request: Request, pk: int) -> HttpResponse:
    trained, reason = get_object_or_404(TrainedModel, pk=pk), request.POST.get("reason", "")
    with flash_input_errors(request):
        promotion.promote(request.user, trained, reason)
        messages.success(request, f"Model {pk} is live. It scores the last seven days again, and the queue follows.")
        return redirect_to_source("models", trained.source)
    return _show(request, trained, reason, status=400)


@action(Permission.MANAGE_SYSTEM)
def roll_back(request: Request, pk: int) -> HttpResponse:
    trained = get_object_or_404(TrainedModel, pk=pk)
    with flash_input_errors(request):
        earlier = promotion.roll_back(request.user, trained)
        messages.success(request, f"Model {earlier.pk} is live again. It now scores recent {trained.source.noun}s.")
    return redirect_to_source("models", trained.source)


@action(Permission.MANAGE_SYSTEM)
def start_shadow(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        shadow.start_shadow(request.user, get_object_or_404(TrainedModel, pk=pk))
    return redirect("model", pk)


@action(Permission.MANAGE_SYSTEM)
def stop_shadow(request: Request, pk: int) -> HttpResponse:
    shadow.stop_shadow(request.user, get_object_or_404(TrainedModel, pk=pk))
    return redirect("model", pk)


def _show(request: Request, trained: TrainedModel, reason: str | None = None, status: int = 200) -> HttpResponse:
    """`reason` is what was typed for a promotion that was refused."""
    mapping, evaluation = mapping_of(trained.mapping), evaluations.evaluation_of(trained)
    report = evaluation.report if evaluation else None
    after = mapping.graph_schema.sources[0].legitimate_after
    wait = f"{round(after / DAY, 2):g} day{'s' * (after != DAY)}" if after else ""
    meaning = mapping.meaning() | {"entities": ", ".join(mapping.entities), "legitimate_after": wait}
    context = {
        "model": trained,
        "live": trained_models.live_model(trained.source_id),
        "predecessor": promotion.predecessor(trained),
        "files_problem": trained_models.files_problem(trained),
        "objection": promotion.promotion_objection(trained),
        "reason": reason,
        "longest_reason": promotion.LONGEST_REASON,
        "comparison": promotion.comparison_with_live(trained),
        "shadow": shadow.shadow_of(trained),
        "evaluation": evaluation,
        "evaluating": evaluations.pending_evaluation(trained),
        "report": report,
        "ours": report and report["scores"][report["model"]],
        "losses": list(trained.losses.items()),
        "mapping": mapping_toml(mapping),
        "wait": wait,
        "meaning": [(part, text) for part, text in meaning.items() if text and text != "none"],
        "mapping_is_outdated": trained_models.has_earlier_mapping(trained),
        "promotions": promotions_of(trained),
    }
    return render(request, "frontend/models/model.html", context, status=status)
