"""API routes for the named lists that conditions read."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from graphml.data.cards import display_value
from investigations.list_readers import delete_list
from scoring.decisions import named_lists
from scoring.decisions.lists import MOST_AT_ONCE
from scoring.models import NamedList, NamedValue


class NamedListSerializer(s.Serializer[Any]):
    id = s.IntegerField(read_only=True)
    name = s.CharField(max_length=named_lists.LONGEST_NAME)
    type = s.CharField(source="entity_type", default="", allow_blank=True, help_text="An entity's, or blank for text.")
    size = s.IntegerField(read_only=True)
    changed_at = s.DateTimeField(read_only=True)


class NamedValueSerializer(s.Serializer[NamedValue]):
    value = s.SerializerMethodField("shown")
    added_by = s.CharField(allow_null=True)
    added_at = s.DateTimeField()

    def shown(self, entry: NamedValue) -> str:
        return display_value(entry.value)


class ListChangeSerializer(s.Serializer[Any]):
    add = s.ListField(child=s.CharField(), default=list, max_length=MOST_AT_ONCE)
    remove = s.ListField(child=s.CharField(), default=list, max_length=MOST_AT_ONCE)


class ListChangedSerializer(s.Serializer[Any]):
    added = s.IntegerField()
    removed = s.IntegerField()


class NamedListViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.DRAFT_RULES, "DELETE": Permission.DRAFT_RULES}

    @extend_schema("named_lists_list", responses=NamedListSerializer(many=True))
    def list_all(self, request: Request) -> Response:
        """The lists that `x in list("Name")` can read."""
        return self.paged(named_lists.all_lists(), NamedListSerializer)

    @extend_schema("named_list_create", request=NamedListSerializer, responses={201: NamedListSerializer})
    def make(self, request: Request) -> Response:
        """Make an empty list."""
        named = named_lists.create_list(self.actor, **self.body(NamedListSerializer))
        return Response(NamedListSerializer(named_lists.all_lists().get(pk=named.pk)).data, status=201)

    @extend_schema("named_list_delete", responses={204: None})
    def remove(self, request: Request, pk: int) -> Response:
        """Delete a list that no rule or queue reads."""
        delete_list(self.actor, get_object_or_404(NamedList, pk=pk))
        return Response(status=204)

    @extend_schema("named_list_values_list", responses=NamedValueSerializer(many=True))
    def values(self, request: Request, pk: int) -> Response:
        """Its values, newest first."""
        return self.paged(named_lists.present_values(get_object_or_404(NamedList, pk=pk)), NamedValueSerializer)

    @extend_schema("named_list_change", request=ListChangeSerializer, responses=ListChangedSerializer)
    def change(self, request: Request, pk: int) -> Response:
        """Add and remove values, all or none. A list that a live rule reads needs an approver or an admin."""
        named = get_object_or_404(NamedList, pk=pk)
        added, removed = named_lists.change_list(self.actor, named, **self.body(ListChangeSerializer))
        return Response({"added": added, "removed": removed})


urlpatterns = [
    path("named-lists", NamedListViewSet.as_view({"get": "list_all", "post": "make"})),
    path("named-lists/<int:pk>", NamedListViewSet.as_view({"delete": "remove"})),
    path("named-lists/<int:pk>/values", NamedListViewSet.as_view({"get": "values", "post": "change"})),
]
