"""Single sign-on through OpenID Connect. It admits only users whom an admin has added with their e-mail address."""

from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from requests import RequestException

from accounts import audit
from accounts.login import record_refusal
from accounts.models import User

UNREACHABLE = "The sign-on provider can't be reached, or doesn't answer as an OpenID Connect provider."


def provider_name() -> str:
    """Blank unless single sign-on is set up."""
    return settings.SIGN_ON_NAME if settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"] else ""


def linked_users() -> set[int]:
    return set(SocialAccount.objects.values_list("user_id", flat=True))


@login_not_required
@never_cache
@require_safe
def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link, since the content security policy lets no form lead to another site."""
    if not provider_name():
        raise Http404
    provider = get_adapter().get_provider(request, settings.SIGN_ON_ID)
    try:
        response: HttpResponse = provider.redirect(request, "login", get_next_redirect_url(request))
    except (RequestException, KeyError):
        return _back_to_login(request, UNREACHABLE)
    return response


class SignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """The address finds the user. The provider's id is kept, so that a reissued address opens nothing."""
        address = _verified_address(sociallogin.account.extra_data, sociallogin.provider.app.settings["trust_email"])
        if address is None:
            _refuse(request, None, "The sign-on provider gave no verified e-mail address.")
        user = User.objects.filter(email=address, is_active=True).first()
        if user is None or not user.has_usable_password():
            _refuse(request, None, f"No active user has the address {address}. Ask an admin to add you.")
        if sociallogin.is_existing and sociallogin.user == user:
            return
        with audit.locked():
            if not sociallogin.is_existing and not SocialAccount.objects.filter(user=user).exists():
                sociallogin.connect(request, user)
                audit.record(user, "user.sign_on_linked", user, username=user.username)
                return
        _refuse(request, user, f"{address} is linked to another sign-on account. Ask an admin to unlink it.")

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, exception: Exception | None = None, **details: Any
    ) -> None:
        if isinstance(exception, RequestException):
            cause = UNREACHABLE
        elif exception:
            cause = "The sign-on provider's answer was refused. An admin should check the client's id and secret."
        else:
            cause = "The sign-on was cancelled, denied or took too long."
        raise ImmediateHttpResponse(_back_to_login(request, cause))


def _verified_address(answers: dict[str, Any], is_trusted: bool) -> str | None:
    """From the userinfo or the ID token. Trust stands in for a missing `email_verified`, and never overrules one."""
    sources = [answers[name] for name in ("userinfo", "id_token") if answers.get(name)]
    if len({claims.get("sub") for claims in sources}) != 1:
        return None
    address = next((str(claims["email"]).lower() for claims in sources if claims.get("email")), None)
    about_it = [claims for claims in sources if str(claims.get("email") or address).lower() == address]
    said = {str(claims["email_verified"]).lower() for claims in about_it if claims.get("email_verified") is not None}
    is_verified = said <= {"true", "1"} if said else is_trusted
    return address if is_verified else None


def _refuse(request: HttpRequest, user: User | None, cause: str) -> NoReturn:
    record_refusal(request, user, cause=cause)
    raise ImmediateHttpResponse(_back_to_login(request, cause))


def _back_to_login(request: HttpRequest, cause: str) -> HttpResponse:
    messages.error(request, cause)
    return redirect("account_login")
