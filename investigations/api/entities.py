"""The API routes for an entity's page, and for its notes and tags."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import profiles as serializers
from investigations.api.serializers.customers import CustomerNoteSerializer, CustomerTagSerializer
from investigations.customers import notes
from investigations.graph.profiles import entity_profile
from scoring.models import Entity


class EntityViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_CASEWORK, "POST": Permission.WORK_CASES, "DELETE": Permission.WORK_CASES}

    @extend_schema("entities_retrieve", responses=serializers.EntityProfileSerializer)
    def entity(self, request: Request, pk: int) -> Response:
        """What an entity's page shows. Its history is `rows?entity=`."""
        return Response(serializers.EntityProfileSerializer(entity_profile(self.actor, pk)).data)

    @extend_schema("entities_notes_list", responses=CustomerNoteSerializer(many=True))
    def list_notes(self, request: Request, pk: int) -> Response:
        """The notes on a customer, newest first."""
        entity = get_object_or_404(Entity, pk=pk)
        return self.paged(notes.standing_notes().filter(entity=entity), CustomerNoteSerializer)

    @extend_schema("entities_notes_add", request=CustomerNoteSerializer, responses={201: CustomerNoteSerializer})
    def add_note(self, request: Request, pk: int) -> Response:
        """Write a note that follows the customer to every alert."""
        note = notes.add_note(self.actor, pk, self.body(CustomerNoteSerializer)["text"])
        return Response(CustomerNoteSerializer(note).data, status=201)

    @extend_schema("entities_notes_remove", responses={204: None})
    def remove_note(self, request: Request, pk: int, note: int) -> Response:
        """Remove your own note. An approver or an admin may remove anyone's."""
        notes.remove_note(self.actor, pk, note)
        return Response(status=204)

    @extend_schema("entities_tags_add", request=CustomerTagSerializer, responses={201: CustomerTagSerializer})
    def add_tag(self, request: Request, pk: int) -> Response:
        """Tag a customer. One that they have already is returned as it is."""
        tag = notes.add_tag(self.actor, pk, self.body(CustomerTagSerializer)["name"])
        return Response(CustomerTagSerializer(tag).data, status=201)

    @extend_schema("entities_tags_remove", responses={204: None})
    def remove_tag(self, request: Request, pk: int, tag: int) -> Response:
        """Take a tag off a customer."""
        notes.remove_tag(self.actor, pk, tag)
        return Response(status=204)


urlpatterns = [
    path("entities/<int:pk>", EntityViewSet.as_view({"get": "entity"})),
    path("entities/<int:pk>/notes", EntityViewSet.as_view({"get": "list_notes", "post": "add_note"})),
    path("entities/<int:pk>/notes/<int:note>", EntityViewSet.as_view({"delete": "remove_note"})),
    path("entities/<int:pk>/tags", EntityViewSet.as_view({"post": "add_tag"})),
    path("entities/<int:pk>/tags/<int:tag>", EntityViewSet.as_view({"delete": "remove_tag"})),
]
