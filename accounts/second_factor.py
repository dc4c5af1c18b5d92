"""Two-step login (MFA) with an authenticator app. django-allauth runs the flows; this encrypts and audits."""

from typing import Any

from allauth.core import context
from allauth.mfa import signals
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY, get_totp_secret
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from accounts import audit, encryption
from accounts.login import record_refusal
from accounts.models import User
from accounts.roles import Permission, require


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return encryption.decrypt(encrypted_text)
        except encryption.UnreadableSecretError as error:
            raise ValidationError(f"{error} Ask an admin to put that key back, or to remove your app.") from None


class AddAppForm(ActivateTOTPForm):  # type: ignore[misc]
    """Keeps its secret through a reload, since the app may have scanned it already. allauth would make a new one."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        shown = get_totp_secret()
        super().__init__(*args, **kwargs)
        self.secret = context.request.session[SECRET_SESSION_KEY] = shown


def protected_users() -> set[int]:
    return set(Authenticator.objects.filter(type=Authenticator.Type.TOTP).values_list("user_id", flat=True))


def remove_second_factor(actor: User | None, user: User) -> None:
    """Turn off two-step login for a user who has lost both the app and the recovery codes."""
    require(actor, Permission.MANAGE_USERS)
    with transaction.atomic():
        if Authenticator.objects.filter(user=user).delete()[0]:
            audit.record(actor, "user.second_factor_removed", user, username=user.username)


@receiver(signals.authenticator_added)
def record_added(user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        audit.record(user, "user.second_factor_added", user, username=user.username)


@receiver(signals.authenticator_removed)
def record_removed(user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        audit.record(user, "user.second_factor_removed", user, username=user.username)


@receiver(signals.authenticator_reset)
def record_new_codes(user: User, **kwargs: Any) -> None:
    audit.record(user, "user.recovery_codes_replaced", user, username=user.username)


@receiver(signals.authenticator_used)
def record_recovery(user: User, authenticator: Authenticator, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        audit.record(user, "user.recovery_code_used", user, username=user.username)


@receiver(signals.authentication_failed)
def record_wrong_code(request: HttpRequest, user: User, **kwargs: Any) -> None:
    record_refusal(request, user, cause="Wrong code.")
