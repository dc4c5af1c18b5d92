"""The API for the block, allow and watch lists."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from graphml.data.cards import display_value
from graphml.errors import InputError
from scoring.api.serializers.priority import PriorityField
from scoring.decisions import lists
from scoring.models import ListEntry


class ListEntrySerializer(serializers.ModelSerializer[ListEntry]):
    list = serializers.ChoiceField(ListEntry.Kind.values, source="kind")
    type = serializers.CharField(source="entity.type")
    value = serializers.SerializerMethodField("displayed_value")
    added_by = serializers.CharField(source="added_by.username", allow_null=True)
    payers = serializers.IntegerField(source="payer_count", help_text="The earlier payers that an allow holds for.")
    priority = PriorityField(allow_null=True, help_text="Of the alerts that it raises, if any.")

    class Meta:
        model = ListEntry
        fields = ["id", "list", "entity", "type", "value", "reason", "expires_at", "added_by", "added_at"]
        fields += ["replaced", "payers", "priority", "spellings"]

    def displayed_value(self, entry: ListEntry) -> str:
        return display_value(entry.entity.value)


class ListFilterSerializer(serializers.Serializer[Any]):
    list = serializers.ChoiceField(ListEntry.Kind.values, required=False)
    q = serializers.CharField(required=False, max_length=255, help_text="Part of a value or a reason.")


class NewListEntrySerializer(serializers.Serializer[Any]):
    list = serializers.ChoiceField(ListEntry.Kind.values)
    entity = serializers.IntegerField(required=False, help_text="An entity's id, in place of `type` and `value`.")
    type = serializers.CharField(required=False)
    value = serializers.CharField(required=False, help_text="A value, an IP range or an e-mail domain.")
    reason = serializers.CharField(max_length=lists.LONGEST_REASON)
    expires_at = serializers.DateTimeField(allow_null=True, default=None)
    priority = PriorityField(allow_null=True, default=None, help_text="Raise alerts. For `watch`, `high` by default.")
    spellings = serializers.BooleanField(
        allow_null=True, default=None, help_text="Cover its other spellings. By default it does, unless it allows."
    )
    confirmed = serializers.BooleanField(default=False, help_text="List a value that is known only in another case.")


class ListEntryViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES, "DELETE": Permission.WORK_CASES}

    @extend_schema(parameters=[ListFilterSerializer], responses=ListEntrySerializer(many=True))
    def list_entries(self, request: Request) -> Response:
        """The entries in force on the block, allow and watch lists, newest first."""
        filters = self.query(ListFilterSerializer)
        return self.paged(lists.find_entries(filters.get("list", ""), filters.get("q", "")), ListEntrySerializer)

    @extend_schema(request=NewListEntrySerializer, responses={201: ListEntrySerializer})
    def add(self, request: Request) -> Response:
        """Put an entity on a list, in place of any entry that it has."""
        body = self.body(NewListEntrySerializer)
        terms = body["list"], body["reason"], body["expires_at"], body["priority"]
        if (named := body.keys() & {"entity", "type", "value"}) == {"entity"}:
            (entry,) = lists.add_to_list(self.actor, [body["entity"]], *terms, spellings=body["spellings"])
        elif named == {"type", "value"}:
            entry = lists.add_value_to_list(
                self.actor,
                body["type"],
                body["value"],
                *terms,
                confirmed=body["confirmed"],
                spellings=body["spellings"],
            )
        else:
            raise InputError("Name the entity either by `entity`, or by `type` and `value`.")
        counted = lists.with_payer_count(ListEntry.objects.filter(pk=entry.pk)).get()
        return Response(ListEntrySerializer(counted).data, status=201)

    @extend_schema(responses={204: None})
    def remove(self, request: Request, pk: int) -> Response:
        """Take an entry off its list."""
        lists.remove_from_list(self.actor, get_object_or_404(ListEntry, pk=pk))
        return Response(status=204)
