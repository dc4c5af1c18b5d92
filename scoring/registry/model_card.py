"""The model card: all that is on record about a model, for an examiner. It holds no transaction and no entity."""

from importlib.metadata import version
from io import BytesIO
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from scoring.models import Promotion, Thresholds, TrainedModel
from scoring.registry import promotion, trained_models
from scoring.registry.evaluations import evaluation_of
from scoring.registry.shadow import shadow_of
from scoring.sources.mappings import mapping_of


def promotions_of(trained: TrainedModel) -> QuerySet[Promotion]:
    """The changes that made it live or replaced it, newest first."""
    return Promotion.objects.filter(Q(model=trained) | Q(previous=trained)).select_related("actor").order_by("-pk")


def export_card(actor: User | None, trained: TrainedModel) -> FileResponse:
    """One self-contained page, to download."""
    from graphml.evaluation.html_report import render_card

    require(actor, Permission.READ_SYSTEM)
    page = render_card(_card(actor, trained)).encode()
    with transaction.atomic():
        audit.record(actor, "model.card_exported", trained, name=trained.name)
    return FileResponse(BytesIO(page), as_attachment=True, filename=f"model-{trained.pk}-card.html")


def _card(actor: User | None, trained: TrainedModel) -> dict[str, Any]:
    mapping = mapping_of(trained.mapping)
    return {
        "model": trained,
        "files_problem": trained_models.files_problem(trained),
        "moves_money": mapping.moves_money,
        "meaning": mapping.meaning(),
        "mapping": mapping.model_dump_json(indent=2, exclude_defaults=True),
        "evaluation": evaluation_of(trained),
        "comparison": promotion.comparison_with_live(trained),
        "shadow": shadow_of(trained),
        "promotions": list(promotions_of(trained)),
        "thresholds": Thresholds.objects.filter(Q(model=trained) | Q(model=None), source=trained.source_id).first(),
        "exported_by": actor,
        "exported_at": timezone.now(),
        "version": version("ringtrace"),
    }
