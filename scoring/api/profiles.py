"""The API route that updates customers' profiles."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from graphml.data.canonical_names import quoted
from scoring.errors import RowProblem, RowsError
from scoring.profiles.updates import SentProfile, update_profiles


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]})
class CellField(s.CharField):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class SentProfileSerializer(s.Serializer[Any]):
    type = s.CharField(required=False, help_text="An entity type. By default, that of the payers.")
    value = s.CharField(help_text="The customer, as your transactions name them.")
    fields = s.DictField(  # type: ignore[assignment]
        child=CellField(allow_null=True, allow_blank=True), help_text="Null clears a field. A blank leaves it as it is."
    )
    updated_at = s.DateTimeField(required=False, allow_null=True, help_text="By default, now.")


class UpdatedProfileSerializer(s.Serializer[Any]):
    entity = s.IntegerField()
    changed = s.ListField(child=s.CharField())
    outdated = s.ListField(child=s.CharField(), help_text="The fields that keep a newer value.")


def _one_or_many(name: str, shape: type[s.Serializer[Any]]) -> PolymorphicProxySerializer:
    return PolymorphicProxySerializer(name, [shape, shape(many=True)], None, many=False)


class ProfileListView(ApiView):
    needs = Permission.SEND_DATA

    @extend_schema(
        "profiles_update",
        request=_one_or_many("SentProfiles", SentProfileSerializer),
        responses=_one_or_many("UpdatedProfiles", UpdatedProfileSerializer),
    )
    def post(self, request: Request) -> Response:
        """Update one customer's profile, or a list of them. A customer needs no transaction yet."""
        is_list = isinstance(request.data, list)
        sent = [_checked(row, each) for row, each in enumerate(request.data if is_list else [request.data])]
        results = UpdatedProfileSerializer(update_profiles(self.actor, sent), many=True).data
        return Response(results if is_list else results[0])


def _checked(row: int, data: Any) -> SentProfile:
    if not isinstance(data, dict):
        raise RowsError([RowProblem(row=row, field=None, reason="is not an object")])
    serializer = SentProfileSerializer(data=data)
    if unknown := data.keys() - serializer.get_fields().keys():
        reason = f"{quoted(min(unknown))} is not known here. A profile's own fields go under `fields`"
        raise RowsError([RowProblem(row=row, field=None, reason=reason)])
    if not serializer.is_valid():
        name, causes = next(iter(serializer.errors.items()))
        if isinstance(causes, dict):
            reason = f"{quoted(min(causes))} must be text, a number, true, false or null"
        else:
            reason = str(causes[0])
        raise RowsError([RowProblem(row=row, field=name, reason=reason)])
    return SentProfile(**serializer.validated_data)
