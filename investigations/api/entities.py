"""The API route for an entity's profile."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from investigations.api.serializers import profiles as serializers
from investigations.graph.profiles import entity_profile


class EntityViewSet(ApiViewSet):
    needs = Permission.READ_CASEWORK

    @extend_schema("entities_retrieve", responses=serializers.EntityProfileSerializer)
    def entity(self, request: Request, pk: int) -> Response:
        """What an entity's page shows. Its history is `rows?entity=`."""
        return Response(serializers.EntityProfileSerializer(entity_profile(self.actor, pk)).data)


urlpatterns = [
    path("entities/<int:pk>", EntityViewSet.as_view({"get": "entity"})),
]
