"""The API's root: its routes, its OpenAPI document, and the JSON form of every failure."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.db import OperationalError
from django.http import Http404
from django.urls import include, path, re_path
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts.api.base import ApiView
from graphml.errors import InputError
from investigations.errors import StaleError
from scoring.errors import ConflictError, RowsError

logger = logging.getLogger(__name__)


@extend_schema(exclude=True)
class SchemaView(ApiView, SpectacularAPIView):
    needs = ()


@extend_schema(exclude=True)
class NotFoundView(ApiView):
    needs = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.perform_authentication(request)
        hint = "Routes have no trailing slash." if request.path.endswith("/") else "GET /api/v1/schema lists them."
        raise exceptions.NotFound(f"There is no such route. {hint}")


def explain_failure(error: Exception, context: dict[str, Any]) -> Response:
    match error:
        case exceptions.ValidationError():
            problems = list(_problems(error.detail, None))
            causes = (": ".join(filter(None, problem.values())) for problem in problems[:10])
            return _failure(400, " ".join(causes), problems=problems[:100])
        case InputError():
            status = 409 if isinstance(error, StaleError | ConflictError) else 400
            more = {"problems": error.problems} if isinstance(error, RowsError) else {}
            return _failure(status, str(error), **more)
        case BadRequest() | SuspiciousOperation():
            return _failure(400, str(error))
        case RecursionError():
            return _failure(400, "The body is nested too deeply.")
        case exceptions.APIException() | Http404() | PermissionDenied() if answer := exception_handler(error, context):
            return answer
        case OperationalError():
            logger.error("The database can't be used: %s", error)
            return _failure(503, "The database is busy or can't be reached. Send the request again.")
    logger.error("%s %r failed", context["request"].method, context["request"].path, exc_info=error)
    return _failure(500, "The server failed. Its log has the cause.")


def _failure(status: int, cause: str, **more: Any) -> Response:
    # The cause may quote half of a surrogate pair, which JSON can carry in but UTF-8 can't carry out.
    return Response({"detail": _printable(cause), **more}, status=status)


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _problems(detail: Any, field: str | None) -> Iterator[dict[str, str | None]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            inside = f"{field}.{name}" if field else str(name)
            yield from _problems(inner, field if name == "non_field_errors" else inside)
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _problems(inner if isinstance(inner, str) else {place: inner}, field)
    else:
        yield {"field": field and _printable(field), "reason": _printable(str(detail))}


urlpatterns = [
    path("v1/", include("scoring.api.urls")),
    path("v1/", include("investigations.api.urls")),
    path("v1/", include("monitoring.api.urls")),
    path("v1/schema", SchemaView.as_view()),
    re_path("", NotFoundView.as_view()),
]
