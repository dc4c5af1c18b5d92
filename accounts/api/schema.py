"""What every operation in the OpenAPI document shares: the key, the roles and the errors."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers

from accounts.api.authentication import KeyAuthentication, needed
from accounts.roles import ROLES_BY_PERMISSION, Role

FAILURES = {
    "400": "The input is invalid. Nothing was changed.",
    "401": "The key is missing, unknown or revoked.",
    "403": "The key's roles don't allow this.",
    "404": "There is no such thing, or no such page.",
}
WRITING_FAILURES = {
    "409": "It conflicts with what is stored, or with a newer change. Nothing was changed.",
    "413": "The body is too large.",
    "415": "The body's Content-Type is not accepted.",
}


class ProblemSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField(required=False, help_text="The place in the list that was sent, from 0.")
    field = serializers.CharField(allow_null=True)
    reason = serializers.CharField()


class FailureSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="The cause, in words.")
    problems = ProblemSerializer(many=True, required=False)


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class ApiSchema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if (operation := super().get_operation(*args, **kwargs)) is None:
            return None
        permissions = needed(self.view, self.method)
        roles = [
            role for role in Role if not permissions or any(role in ROLES_BY_PERMISSION[each] for each in permissions)
        ]
        operation["description"] = f"{operation.get('description', '')}\n\nRoles: {', '.join(roles)}.".strip()
        content = {"application/json": {"schema": self.resolve_serializer(FailureSerializer(), "response").ref}}
        for status, meaning in (FAILURES | ({} if self.method == "GET" else WRITING_FAILURES)).items():
            operation["responses"].setdefault(status, {"description": meaning, "content": content})
        return operation

    def get_description(self) -> str:  # type: ignore[override]
        """The handler's docstring, and never that of a class."""
        return str(getattr(self.view, getattr(self.view, "action", self.method.lower())).__doc__ or "")
