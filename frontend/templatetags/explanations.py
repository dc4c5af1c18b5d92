"""Tags for the explanation panel and the benign mark."""

from typing import Any

from django import template

from frontend.explanation_panel import benign_context, explanation_context, fine_percent, what_if_context
from scoring.models import Entity, Score

register = template.Library()
register.filter("fine_percent", fine_percent)


@register.filter
def magnitude(number: float) -> float:
    return abs(number)


@register.inclusion_tag("frontend/parts/explanation.html", takes_context=True)
def explanation_panel(context: template.Context, score: Score | None) -> dict[str, Any]:
    return {"user": context["user"], **explanation_context(score), **what_if_context(score)} if score else {}


@register.inclusion_tag("frontend/parts/explanation_benign.html", takes_context=True)
def benign_control(context: template.Context, entity: Entity) -> dict[str, Any]:
    return {"user": context["user"], **benign_context(entity.pk)}
