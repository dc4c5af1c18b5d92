from django import template

from accounts.second_factor_policy import is_second_factor_required
from accounts.single_sign_on import provider_name

register = template.Library()


@register.simple_tag
def sign_on_name() -> str:
    return provider_name()


@register.simple_tag
def second_factor_required() -> bool:
    return is_second_factor_required()
