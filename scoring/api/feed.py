"""The API for polling the feed."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.api.pagination import Pagination
from accounts.roles import Permission
from graphml.errors import InputError
from scoring.models import FeedEvent
from scoring.outbound.feed import as_json, last_number


class FeedPlaceSerializer(serializers.Serializer[Any]):
    after = serializers.IntegerField(min_value=0, max_value=2**63 - 1, default=0, help_text="The last number seen.")
    page_size = serializers.IntegerField(
        min_value=1, max_value=Pagination.max_page_size, default=Pagination.max_page_size
    )


class FeedEventSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    kind = serializers.CharField(help_text="verdict, verdict.reversed, list.added, list.removed or webhook.set")
    at = serializers.DateTimeField()
    data = serializers.DictField()  # type: ignore[assignment]


class FeedPageSerializer(serializers.Serializer[Any]):
    results = FeedEventSerializer(many=True)
    after = serializers.IntegerField(help_text="What to send as `after` next time.")
    next = serializers.CharField(allow_null=True, help_text="The next page's address, or null if there is none yet.")


class FeedView(ApiView):
    needs = Permission.READ_FEED

    @extend_schema(parameters=[FeedPlaceSerializer], responses=FeedPageSerializer)
    def get(self, request: Request) -> Response:
        """Verdicts and list changes, oldest first."""
        place = self.query(FeedPlaceSerializer)
        size = place["page_size"]
        events = list(FeedEvent.objects.filter(number__gt=place["after"]).order_by("number")[: size + 1])
        if not events and place["after"] > (last := last_number()):
            raise InputError(
                f"The feed ends at event {last}, before `after`. If the database was restored from a backup, "
                "later numbers are given out again: read on from the backup's last event."
            )
        after = events[:size][-1].number if events else place["after"]
        following = request.build_absolute_uri(f"?after={after}&page_size={size}") if events[size:] else None
        return Response({"results": list(map(as_json, events[:size])), "after": after, "next": following})
