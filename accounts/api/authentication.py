"""API key authentication, and the permission check. A session's cookie doesn't open the API."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from accounts.api_keys import user_for_key
from accounts.models import User
from accounts.roles import Permission

# One permission, or several of which any will do. The empty tuple admits every key.
AnyOf = Permission | tuple[Permission, ...]
Needs = AnyOf | dict[str, AnyOf]  # by HTTP method, or by the name of a view set's action, which comes first


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send an API key in the header Authorization: Bearer KEY.")
        if (user := user_for_key(secret.strip())) is None:
            raise AuthenticationFailed("The API key is unknown or revoked, or its user is deactivated.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasNeededPermission(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        method = "GET" if request.method == "HEAD" else str(request.method)
        if method not in view.allowed_methods:
            return True  # answered with 405
        permissions = needed(view, method)
        if permissions and not (isinstance(request.user, User) and any(map(request.user.may, permissions))):
            raise PermissionDenied(f"Your role may not {permissions[0].value}.")
        return True


def needed(view: Any, method: str) -> tuple[Permission, ...]:
    any_of, action = view.needs, getattr(view, "action", None)
    if isinstance(any_of, dict):
        any_of = any_of[action if action in any_of else method]
    return any_of if isinstance(any_of, tuple) else (any_of,)
