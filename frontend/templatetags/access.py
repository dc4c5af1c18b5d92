"""Tags for permissions and ways of logging in. Every template has them without a load."""

from django import template
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest

from accounts.actions import FIRST_ADMIN_COMMAND, has_admin
from accounts.expired_login import page_to_return_to
from accounts.models import User
from accounts.roles import Permission
from accounts.second_factor_policy import is_second_factor_required
from accounts.single_sign_on import provider_name

register = template.Library()
register.simple_tag(provider_name, name="sign_on_name")
register.simple_tag(is_second_factor_required, name="second_factor_required")
register.filter(page_to_return_to)


@register.filter
def is_action(request: HttpRequest) -> bool:
    """Whether its address only takes forms, and so can't be loaded as a page."""
    return bool(request.resolver_match and getattr(request.resolver_match.func, "is_action", False))


@register.filter
def may(user: User | AnonymousUser, permission: str) -> bool:
    return isinstance(user, User) and user.may(Permission[permission])


@register.simple_tag
def first_admin_command() -> str:
    return "" if has_admin() else FIRST_ADMIN_COMMAND
