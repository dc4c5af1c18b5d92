from django import template

from investigations.models import Case

register = template.Library()


@register.simple_tag
def report_panel(case: Case) -> str:
    return ""
