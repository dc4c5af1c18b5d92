"""Making two-step login compulsory. A session that has shown no second factor then opens nothing but the way to one."""

from typing import Any

from allauth.account.signals import user_logged_in
from allauth.mfa import signals
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from accounts import audit
from accounts.expired_login import page_to_return_to
from accounts.models import LoginPolicy, User
from accounts.roles import Permission, require

VERIFIED_USER = "second_factor_of"  # in a session: the id of the user who showed one
SETUP_URL_NAMES = {"mfa_activate_totp", "account_reauthenticate", "account_logout"}


def is_second_factor_required() -> bool:
    return LoginPolicy.objects.filter(requires_second_factor=True).exists()


def require_second_factor(actor: User | None, required: bool) -> None:
    require(actor, Permission.MANAGE_USERS)
    with audit.locked():
        if required != is_second_factor_required():
            LoginPolicy.objects.update_or_create(pk=1, defaults={"requires_second_factor": required})
            audit.record(actor, "settings.second_factor_required" if required else "settings.second_factor_optional")


class SecondFactorMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        if not getattr(view, "login_required", True):  # the login pages, and the API, which only a key opens
            return None
        if request.session.get(VERIFIED_USER) == request.user.pk or not is_second_factor_required():
            return None
        if is_mfa_enabled(request.user):
            # The app was added in another session, so this one may be that of a stolen password.
            logout(request)
            messages.info(request, "Log in again, with a code from your authenticator app.")
            return redirect_to_login(page_to_return_to(request))
        on_the_way = request.resolver_match and request.resolver_match.url_name in SETUP_URL_NAMES
        return None if on_the_way else redirect("mfa_activate_totp")


@receiver([signals.authenticator_added, signals.authenticator_used])
def note_code(request: HttpRequest, user: User, **kwargs: Any) -> None:
    request.session[VERIFIED_USER] = user.pk


@receiver(user_logged_in)
def note_sign_on(request: HttpRequest, user: User, **kwargs: Any) -> None:
    """The provider decides how many steps its login has. Its users may have no password with which to add an app."""
    if "sociallogin" in kwargs:
        request.session[VERIFIED_USER] = user.pk


@receiver(signals.authenticator_removed)
def forget_code(request: HttpRequest, **kwargs: Any) -> None:
    request.session.pop(VERIFIED_USER, None)
