"""Users, API keys, the login policy and the audit log's tables."""

import json
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from accounts.append_only import AppendOnly
from accounts.roles import ROLES_BY_PERMISSION, Permission, Role


class UserManager(BaseUserManager["User"]):
    def with_role(self, role: Role) -> list["User"]:
        return [user for user in self.filter(is_active=True) if user.has_role(role)]


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    roles = models.JSONField(default=list)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    key: "ApiKey | None" = None  # the key that this request came with, which narrows the roles to its own

    class Meta:
        ordering = ["username"]
        # Logging in ignores case.
        constraints = [models.UniqueConstraint(Lower("username"), name="username_in_any_case")]

    def has_role(self, *roles: Role) -> bool:
        """Whether the user holds any of the roles."""
        return self.is_active and any(role in self.roles and (not self.key or role in self.key.roles) for role in roles)

    def may(self, permission: Permission) -> bool:
        return self.has_role(*ROLES_BY_PERMISSION[permission])


class ApiKey(models.Model):
    """A way to act as a user, with those of its roles that the user still holds."""

    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="keys")
    roles = models.JSONField()
    prefix = models.CharField(max_length=16)  # the key's first characters, to tell it from the user's others
    digest = models.CharField(max_length=64, unique=True)  # SHA-256: a key is random, so a slow hash adds nothing
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]


class LoginPolicy(models.Model):
    """The one row, if any, that says how people must log in."""

    requires_second_factor = models.BooleanField(default=False)


class AuditEntry(AppendOnly):
    """One action in the audit log. Its hash covers its fields and the hash of the entry before it."""

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField()
    actor = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    actor_name = models.CharField(max_length=150, blank=True)
    action = models.CharField(max_length=100)
    target_type = models.CharField(max_length=100, blank=True)  # such as "accounts.user"
    target_id = models.CharField(max_length=100, blank=True)
    # Text, since PostgreSQL's JSON type respells what it stores, and the hash needs the very bytes.
    details_json = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["-number"]
        indexes = [
            models.Index(fields=["target_type", "target_id"], name="audit_by_target"),
            models.Index(fields=["action", "number"], name="audit_by_action"),
        ]

    @property
    def details(self) -> dict[str, Any]:
        return dict(json.loads(self.details_json))


class AuditHead(models.Model):
    """The one row that names the newest entry. Writers lock it, and it shows when the log's end was cut off."""

    number = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
