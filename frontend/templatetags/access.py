from django import template

from accounts.sign_on import provider_name

register = template.Library()


@register.simple_tag
def sign_on_name() -> str:
    return provider_name()
