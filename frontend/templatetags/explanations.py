from typing import Any

from django import template

from frontend.explanation_panel import fine_percent, found_context, what_if_context
from investigations.activity import Party, named_parties
from scoring.events.benign import benign_marks
from scoring.models import Entity, Score

register = template.Library()
register.filter("fine_percent", fine_percent)


@register.filter
def magnitude(number: float) -> float:
    return abs(number)


@register.inclusion_tag("frontend/parts/explanation.html", takes_context=True)
def explanation_panel(context: template.Context, score: Score | None) -> dict[str, Any]:
    return {"user": context["user"], **found_context(score), **what_if_context(score)} if score else {}


@register.inclusion_tag("frontend/parts/explanation_benign.html", takes_context=True)
def benign_control(context: template.Context, entity: Entity | Party) -> dict[str, Any]:
    party = entity if isinstance(entity, Party) else named_parties([entity.pk])[entity.pk]
    return {"user": context["user"], "party": party, "mark": benign_marks().filter(entity=party.id).first()}
