"""API routes for search."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import search as serializers
from investigations.search import search


class SearchViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("search", [serializers.SearchSerializer], responses=serializers.FoundSerializer)
    def search(self, request: Request) -> Response:
        """Find a customer by any of their details, or an entity, transaction, alert, ring or case.

        Post a card number, to keep it out of the URL.
        """
        return self._answer(**self.query(serializers.SearchSerializer))

    @extend_schema("search_posted", request=serializers.SearchSerializer, responses=serializers.FoundSerializer)
    def search_posted(self, request: Request) -> Response:
        """The same search, with the text in the body."""
        return self._answer(**self.body(serializers.SearchSerializer))

    def _answer(self, q: str, everywhere: bool) -> Response:
        return Response(serializers.FoundSerializer(search(self.actor, q, everywhere=everywhere)).data)


urlpatterns = [
    path("search", SearchViewSet.as_view({"get": "search", "post": "search_posted"})),
]
