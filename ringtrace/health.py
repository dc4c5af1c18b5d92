"""The checks of liveness and readiness, and the error page for a database that is down."""

import sys
from contextlib import suppress

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.cache import never_cache

from accounts.models import User
from monitoring.readiness import is_ready


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        User.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
@never_cache
def ready(request: HttpRequest) -> JsonResponse:
    """Whether a payment would be stored and scored. Anyone may ask, so the answer names no cause."""
    with suppress(DatabaseError):
        if is_ready():
            return JsonResponse({"status": "ready"})
    return JsonResponse({"status": "not ready"}, status=503)


def server_error(request: HttpRequest) -> HttpResponse:
    """The 500 handler. A middleware's `process_exception` would miss a failure to read the session."""
    if not isinstance(sys.exception(), OperationalError):
        return defaults.server_error(request)
    return HttpResponse(render_to_string("503.html"), status=503, headers={"Retry-After": "10"})
