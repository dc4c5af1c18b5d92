from django import template

register = template.Library()


@register.simple_tag
def graph_panel(subject: object) -> str:
    return ""


@register.simple_tag
def transaction_table(subject: object) -> str:
    return ""
