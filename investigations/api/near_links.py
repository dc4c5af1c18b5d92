"""API routes for near links: the values that are alike to an entity, and rejections."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers.near_links import (
    NearLinksSerializer,
    NewRejectionSerializer,
    RejectionSerializer,
)
from scoring.events.near_links import reject_near_links, rejections, restore_near_links, values_alike
from scoring.models import Entity
from scoring.sources.mappings import installation_schema

READ, WORK = Permission.READ_CASEWORK, Permission.WORK_CASES


class NearLinkViewSet(ApiViewSet):
    needs = {"GET": READ, "PUT": WORK, "DELETE": WORK}

    @extend_schema("near_links_retrieve", responses=NearLinksSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """The newest values that are alike to an entity, closest first, and why."""
        alike = values_alike(installation_schema(), get_object_or_404(Entity, pk=pk))
        return Response(NearLinksSerializer({"alike": alike, "rejection": rejections().filter(entity=pk).first()}).data)

    @extend_schema("near_links_rejections", responses=RejectionSerializer(many=True))
    def list_rejections(self, request: Request) -> Response:
        """The entities whose near links are rejected, newest first."""
        return self.paged(rejections().select_related("entity"), RejectionSerializer)

    @extend_schema("near_links_reject", request=NewRejectionSerializer, responses=RejectionSerializer)
    def reject(self, request: Request, pk: int) -> Response:
        """Reject an entity's near links. From now on it is tied only to rows that spell it the same way."""
        entity = get_object_or_404(Entity, pk=pk)
        return Response(
            RejectionSerializer(reject_near_links(self.actor, entity, **self.body(NewRejectionSerializer))).data
        )

    @extend_schema("near_links_restore", request=None, responses={204: None})
    def restore(self, request: Request, pk: int) -> Response:
        """Undo the rejection."""
        restore_near_links(self.actor, get_object_or_404(Entity, pk=pk))
        return Response(status=204)


urlpatterns = [
    path("near-links/rejections", NearLinkViewSet.as_view({"get": "list_rejections"})),
    path("near-links/rejections/<int:pk>", NearLinkViewSet.as_view({"put": "reject", "delete": "restore"})),
    path("near-links/<int:pk>", NearLinkViewSet.as_view({"get": "retrieve"})),
]
