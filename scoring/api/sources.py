"""The API for listing sources, and how other routes are told which source they are about."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from scoring.events.clock import newest_time_of
from scoring.models import Source
from scoring.registry.trained_models import live_model
from scoring.sources.mappings import mappings_by_source
from scoring.sources.names import UnknownSourceError, source_named

SOURCE_PARAMETER = OpenApiParameter("source", str, description="A source's name. By default, the first source.")


class BySource(ApiView):
    """A view whose path or query may name a source. One that there is none of is not found."""

    @property
    def source_name(self) -> str | None:
        name: str | None = self.kwargs.get("name") or self.request.query_params.get("source")
        return name or None

    @property
    def source(self) -> Source | None:
        return source_named(self.source_name)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Http404(str(exc)) if isinstance(exc, UnknownSourceError) else exc)


class SourceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    is_first = serializers.BooleanField(help_text="Routes that name no source mean this one.")
    moves_money = serializers.BooleanField(help_text="Otherwise its rows are events with no amount.")
    entities = serializers.DictField(child=serializers.CharField(), help_text="The type of each of its links.")
    model = serializers.IntegerField(allow_null=True, help_text="The id of its live model.")
    newest_time = serializers.DateTimeField(allow_null=True, help_text="Null while it has no rows.")
    created_at = serializers.DateTimeField()


class SourceListView(ApiView):
    needs = Permission.READ_DECISIONS

    @extend_schema("sources_list", responses=SourceSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The sources, in the order in which they came."""
        sources = [
            {
                **{name: getattr(source, name) for name in ("name", "is_first", "moves_money", "created_at")},
                "entities": {key: entity.type for key, entity in mapping.entities.items()},
                "model": getattr(live_model(source), "pk", None),
                "newest_time": newest_time_of(source),
            }
            for source, mapping in mappings_by_source().items()
        ]
        return self.paged(sources, SourceSerializer)
