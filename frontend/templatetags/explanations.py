from typing import Any

from django import template

register = template.Library()


@register.simple_tag
def explanation_panel(score: Any) -> str:
    return ""


@register.simple_tag
def benign_control(entity: Any) -> str:
    return ""
