"""The login routes. Not allauth's whole URL set, which opens sign-up and password resets to anyone."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery_codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts import single_sign_on


@login_not_required
def enter_code(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and "code" not in request.POST:
        return redirect("mfa_authenticate")  # allauth would take it for a security key's answer
    response: HttpResponse = mfa.authenticate(request)
    return response


urlpatterns = [
    path("login/", account.login, name="account_login"),
    path("login/code/", enter_code, name="mfa_authenticate"),
    path("logout/", account.logout, name="account_logout"),
    path("confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("second-factor/add/", never_cache(totp.activate_totp), name="mfa_activate_totp"),
    path("second-factor/remove/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("recovery-codes/", require_safe(recovery_codes.view_recovery_codes), name="mfa_view_recovery_codes"),
    path("recovery-codes/replace/", recovery_codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    path("sign-on/", single_sign_on.start, name="sign_on"),
    path("<slug:provider_id>/callback/", openid_connect.callback, name="openid_connect_callback"),
]
