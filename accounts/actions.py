"""Actions on users: creating them, and changing their roles, password, address or access."""

from collections.abc import Iterable

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import get_random_string

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, Role, require
from graphml.data.card_numbers import typed_cards
from graphml.errors import InputError

FIRST_ADMIN_COMMAND = "ringtrace createuser NAME --role admin"
UNMISTAKABLE_CHARACTERS = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def generate_password() -> str:
    return get_random_string(20, UNMISTAKABLE_CHARACTERS)


def has_admin() -> bool:
    return bool(_admins())


def create_user(actor: User | None, username: str, roles: Iterable[str], password: str | None, email: str = "") -> User:
    """Create a user. Without a password they can't log in, and acts only through API keys."""
    require(actor, Permission.MANAGE_USERS)
    user = User(username=User.normalize_username(username.strip()), roles=checked_roles(roles))
    _refuse_card(user.username, "name")
    if password is None:
        user.set_unusable_password()
    else:
        _give_password(user, password)
    try:
        user.clean_fields()
    except ValidationError as error:
        causes = " ".join(f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
        raise InputError(f"The user can't be created. {causes}") from error
    with audit.locked():
        if User.objects.filter(username__iexact=user.username).exists():
            raise InputError(f"There is already a user named {user.username}.")
        _give_email(user, email)
        user.save()
        audit.record(actor, "user.created", user, username=user.username, roles=user.roles, email=user.email)
    return user


def set_roles(actor: User | None, user: User, roles: Iterable[str]) -> None:
    require(actor, Permission.MANAGE_USERS)
    granted = checked_roles(roles)
    with audit.locked():
        if Role.ADMIN not in granted:
            _keep_an_admin(user)
        user.refresh_from_db()
        before, user.roles = user.roles, granted
        user.save(update_fields=["roles"])
        audit.record(actor, "user.roles_changed", user, username=user.username, before=before, roles=granted)


def set_active(actor: User | None, user: User, active: bool) -> None:
    """Shut a user out, or let them back in. Users are never deleted: their work names them."""
    require(actor, Permission.MANAGE_USERS)
    with audit.locked():
        if not active:
            _keep_an_admin(user)
            _end_sessions(user)
        user.is_active = active
        user.save(update_fields=["is_active"])
        audit.record(actor, "user.activated" if active else "user.deactivated", user, username=user.username)


def set_password(actor: User | None, user: User, password: str) -> None:
    """Replace one's own password or, as an admin, anyone's. It ends that user's sessions."""
    if actor != user:
        require(actor, Permission.MANAGE_USERS)
    _give_password(user, password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        audit.record(actor, "user.password_changed", user, username=user.username)


def set_email(actor: User | None, user: User, email: str) -> None:
    """Only an admin may, since single sign-on finds a user by it."""
    require(actor, Permission.MANAGE_USERS)
    with audit.locked():
        before = user.email
        _give_email(user, email)
        user.save(update_fields=["email"])
        audit.record(actor, "user.email_changed", user, username=user.username, before=before, email=user.email)


def unlink_sign_on(actor: User | None, user: User) -> None:
    require(actor, Permission.MANAGE_USERS)
    with transaction.atomic():
        if SocialAccount.objects.filter(user=user).delete()[0]:
            audit.record(actor, "user.sign_on_unlinked", user, username=user.username)


def _admins() -> list[User]:
    """Those who can log in."""
    return [user for user in User.objects.with_role(Role.ADMIN) if user.has_usable_password()]


def _keep_an_admin(leaving: User) -> None:
    if _admins() == [leaving]:
        raise InputError(f"{leaving.username} is the only admin. Make someone else an admin first.")


def _end_sessions(user: User) -> None:
    """Django only passes them over while the user is inactive, so they would come back with the user."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()


def _give_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.set_password(password)


def _give_email(user: User, email: str) -> None:
    if email := email.strip().lower():
        _refuse_card(email, "address")
        try:
            User._meta.get_field("email").run_validators(email)
        except ValidationError as error:
            raise InputError(f"{email[:80]!r} is not an e-mail address.") from error
        if other := User.objects.filter(email=email).exclude(pk=user.pk).first():
            raise InputError(f"{other} already has the address {email}.")
    user.email = email


def _refuse_card(text: str, name: str) -> None:
    if any(typed_cards(text)):
        raise InputError(f"The {name} holds what looks like a card number, and those are never stored.")


def checked_roles(roles: Iterable[str]) -> list[str]:
    wanted = set(roles)
    if unknown := sorted(wanted - set(Role.values)):
        raise InputError(f"There is no role {unknown[0]!r}. The roles are {', '.join(Role.values)}.")
    if not wanted:
        raise InputError("A user needs at least one role.")
    return [role for role in Role.values if role in wanted]
