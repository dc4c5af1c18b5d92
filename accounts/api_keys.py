"""API keys. A key acts as a user, so all of one person's keys, and their login, are that one person."""

import hashlib
import json
from collections.abc import Iterable
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from django.utils.crypto import get_random_string

from accounts import audit
from accounts.actions import checked_roles, create_user, set_roles
from accounts.models import ApiKey, User
from accounts.roles import Permission, Role, require
from graphml.errors import InputError

PREFIX_LENGTH = 11
USE_NOTED_EVERY = timedelta(hours=1)
PERSONAL_ROLES = {Role.ANALYST, Role.APPROVER}
_LOOK_UP = """
SELECT k.id, CAST(k.roles AS text), k.prefix, k.used_at > %s, u.id, u.username, CAST(u.roles AS text)
FROM accounts_apikey k JOIN accounts_user u ON u.id = k.user_id
WHERE k.digest = %s AND k.revoked_at IS NULL AND u.is_active
"""


def create_key(actor: User | None, name: str, roles: Iterable[str]) -> tuple[ApiKey, str]:
    """A new key for the user of that name, and its secret, which is not kept. A new name is added as a user."""
    require(actor, Permission.MANAGE_USERS)
    granted, secret = checked_roles(roles), f"rt_{get_random_string(43)}"
    with audit.locked():
        user = _key_owner(actor, name, granted)
        key = ApiKey.objects.create(user=user, roles=granted, prefix=secret[:PREFIX_LENGTH], digest=_digest(secret))
        audit.record(actor, "key.created", key, username=user.username, roles=granted, prefix=key.prefix)
    return key, secret


def revoke_key(actor: User | None, key: ApiKey) -> None:
    require(actor, Permission.MANAGE_USERS)
    with audit.locked():
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
            audit.record(actor, "key.revoked", key, username=key.user.username, prefix=key.prefix)
    key.refresh_from_db()


def user_for_key(secret: str) -> User | None:
    """The user whom a key acts as, narrowed to the key's roles. None if it is unknown, revoked or its user shut out."""
    with connection.cursor() as cursor:  # building this with the ORM would add a fifth to a live request
        cursor.execute(
            _LOOK_UP, [connection.ops.adapt_datetimefield_value(timezone.now() - USE_NOTED_EVERY), _digest(secret)]
        )
        if (found := cursor.fetchone()) is None:
            return None
    key_id, key_roles, prefix, noted, user_id, username, roles = found
    if not noted:
        ApiKey.objects.filter(pk=key_id).update(used_at=timezone.now())
    # Its other fields are read if they are asked for.
    user = User.from_db(
        "default", ["id", "username", "roles", "is_active"], [user_id, username, json.loads(roles), True]
    )
    user.key = ApiKey(pk=key_id, user_id=user_id, roles=json.loads(key_roles), prefix=prefix)
    return user


def _key_owner(actor: User | None, name: str, roles: list[str]) -> User:
    if not name.isprintable():
        raise InputError("The name holds a character that can't be printed.")
    user = User.objects.filter(username__iexact=User.normalize_username(name.strip())).first()
    if user and not user.is_active:
        raise InputError(f"{user} is deactivated.")
    if user and user.has_usable_password():
        if lacking := [role for role in roles if role not in user.roles]:
            raise InputError(f"{user} doesn't hold the role {lacking[0]}. Grant it first, or choose another name.")
        return user
    if actor is not None and PERSONAL_ROLES.intersection(roles):
        # Under a made-up name, a report's author could approve it.
        raise InputError("An analyst's or approver's key must belong to a user who logs in. Enter that user's name.")
    if user is None:
        return create_user(actor, name, roles, password=None)
    if not set(roles) <= set(user.roles):
        set_roles(actor, user, [*user.roles, *roles])
    return user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
