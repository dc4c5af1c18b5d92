from typing import Any

from django import template

from investigations.models import Alert

register = template.Library()


@register.inclusion_tag("frontend/parts/ring_story.html")
def ring_story(alert: Alert) -> dict[str, Any]:
    return {"ring": alert.ring}
