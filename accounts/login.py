"""Password login. django-allauth checks passwords and throttles logins, and this bars sign-up and audits attempts."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib import messages
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import audit
from accounts.models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        messages.error(request, f"{user} is deactivated. Ask an admin to let you back in.")
        return redirect("account_login")


@receiver(user_logged_in)
def record_login(user: User, request: HttpRequest, **kwargs: Any) -> None:
    request.session.clear_expired()  # Django leaves that to a scheduled command
    audit.record(user, "user.logged_in", user, address=_address(request))


@receiver(user_logged_out)
def record_logout(user: User | None, **kwargs: Any) -> None:
    if user is not None:
        audit.record(user, "user.logged_out", user)


@receiver(user_login_failed)
def record_failed_login(credentials: dict[str, Any], request: HttpRequest | None, **kwargs: Any) -> None:
    # A name that matches nobody is left out: it may be a password typed into the wrong box.
    user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
    record_refusal(request, user)


def record_refusal(request: HttpRequest | None, user: User | None, **details: str) -> None:
    audit.record(None, "user.login_failed", user, username=user and user.username, address=_address(request), **details)


def _address(request: HttpRequest | None) -> str | None:
    """As the login throttle sees it, through any trusted proxies."""
    return AccountAdapter().get_client_ip(request) if request and "REMOTE_ADDR" in request.META else None
