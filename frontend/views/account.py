"""A user's own password and second factor."""

from allauth.account.adapter import get_adapter
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from accounts import actions
from accounts.second_factor import protected_users
from accounts.single_sign_on import linked_users
from frontend.views.common import Request, flash_input_errors, page


class PasswordForm(PasswordChangeForm):
    def clean_old_password(self) -> str:
        """Checked as a login is, so that a guess is throttled and audited."""
        typed: str = self.cleaned_data["old_password"]
        if not get_adapter().reauthenticate(self.user, typed):
            raise ValidationError(self.error_messages["password_incorrect"])
        return typed


@page()
def account(request: Request) -> HttpResponse:
    context = {
        "protected": request.user.pk in protected_users(),
        "linked": request.user.pk in linked_users(),
    }
    return render(request, "frontend/account.html", context)


@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def password(request: Request) -> HttpResponse:
    form = PasswordForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with flash_input_errors(request):
            actions.set_password(request.user, request.user, form.cleaned_data["new_password1"])
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is changed.")
            return redirect("mfa_index")
    return render(request, "frontend/password.html", {"form": form})
