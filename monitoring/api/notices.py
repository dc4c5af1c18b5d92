"""API routes that list a user's notices and mark them as read."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from monitoring.models import Notice
from monitoring.notices.inbox import mark_read, notices_of, unread


class NoticeSerializer(s.ModelSerializer[Notice]):
    class Meta:
        model = Notice
        fields = ["id", "kind", "title", "text", "link", "created_at", "read_at"]


class NoticeFilterSerializer(s.Serializer[Any]):
    unread = s.BooleanField(default=False)


class NoticesToMarkSerializer(s.Serializer[Any]):
    ids = s.ListField(child=s.UUIDField(), max_length=500, required=False, help_text="All of them by default.")


class NoticesMarkedSerializer(s.Serializer[Any]):
    marked = s.IntegerField()


class NoticeViewSet(ApiViewSet):
    needs = ()

    @extend_schema(parameters=[NoticeFilterSerializer], responses=NoticeSerializer(many=True))
    def list_notices(self, request: Request) -> Response:
        """Your notices, newest first."""
        wanted = unread if self.query(NoticeFilterSerializer)["unread"] else notices_of
        return self.paged(wanted(self.actor), NoticeSerializer)

    @extend_schema(request=NoticesToMarkSerializer, responses=NoticesMarkedSerializer)
    def mark_read(self, request: Request) -> Response:
        """Mark your notices as read."""
        return Response({"marked": mark_read(self.actor, **self.body(NoticesToMarkSerializer))})
