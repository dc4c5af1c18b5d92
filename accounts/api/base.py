"""The bases of every API view."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, cast

from rest_framework.exceptions import APIException, ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer, Serializer
from rest_framework.viewsets import ViewSetMixin

from accounts.api.authentication import Needs
from accounts.models import User


class TooLarge(APIException):
    status_code = 413


class LengthRequired(APIException):
    status_code = 411
    default_detail = "Send the body with a Content-Length header, not in chunks."


class ApiView(GenericAPIView[Any]):
    """The base of every API view. It checks `needs` first, so that a refusal doesn't tell whether its target exists."""

    needs: ClassVar[Needs]
    most_bytes: ClassVar[int] = 2**20
    http_method_names = ["get", "post", "put", "patch", "delete", "head"]

    @property
    def actor(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length and "HTTP_TRANSFER_ENCODING" in request.META:
            raise LengthRequired
        if length.isdecimal() and int(length) > self.most_bytes:
            raise TooLarge(f"The body has {int(length):,} bytes, and the limit is {self.most_bytes:,}.")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A view that returns a file answers whatever the Accept header says."""
        return super().perform_content_negotiation(request, force=True)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response = super().finalize_response(request, response, *args, **kwargs)
        response.headers["Cache-Control"] = "no-store"
        return response

    def body(self, shape: type[Serializer[Any]], partial: bool = False) -> dict[str, Any]:
        """The request's body, checked. An unknown field is refused, since it is most likely a misspelt one."""
        serializer = shape(data=self.request.data, partial=partial, context=self.get_serializer_context())
        if isinstance(self.request.data, Mapping) and (unknown := set(self.request.data) - set(serializer.fields)):
            known = ", ".join(serializer.fields) or "none"
            raise ValidationError({min(unknown): f"There is no such field. The fields are: {known}."})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def query(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        """The query string's parameters, checked."""
        serializer = shape(data=self.request.query_params, context=self.get_serializer_context())
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def paged(self, items: Iterable[Any], shape: type[BaseSerializer[Any]]) -> Response:
        page = self.paginate_queryset(cast(Any, items))
        return self.get_paginated_response(shape(page, many=True, context=self.get_serializer_context()).data)


class ApiViewSet(ViewSetMixin, ApiView):
    """Several routes of one resource. Each route names its handlers: `as_view({"get": "retrieve"})`."""
