from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone

from frontend.views.decisions import REMEMBERED
from investigations.models import Decision

register = template.Library()
UNDO_OFFERED_FOR = timedelta(minutes=10)


@register.inclusion_tag("frontend/parts/last_decision.html", takes_context=True)
def last_decision(context: template.Context) -> dict[str, Any]:
    """The verdict just given, on the page that the analyst moved on to."""
    request = context["request"]
    recent = Decision.objects.filter(pk__in=request.session.get(REMEMBERED, []), undone_at=None)
    decisions = list(recent.filter(made_at__gt=timezone.now() - UNDO_OFFERED_FOR).select_related("alert__entity"))
    return {"decisions": decisions, "here": context.get("here") or request.get_full_path()}
