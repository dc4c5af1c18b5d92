"""Middleware that times requests for Prometheus, under their route's pattern: a path can hold someone's data."""

import time
from collections.abc import Callable
from functools import cache

from django.http import HttpRequest, HttpResponse
from prometheus_client import CollectorRegistry, Histogram

from monitoring.logs import METHODS, current_request, route_of

Handler = Callable[[HttpRequest], HttpResponse]

REGISTRY = CollectorRegistry()
_SECONDS = Histogram(
    "ringtrace_http_request_seconds",
    "How long requests took.",
    ["route", "method", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=REGISTRY,
)


def count_requests(get_response: Handler) -> Handler:
    def counted(request: HttpRequest) -> HttpResponse:
        started, token = time.perf_counter(), current_request.set(request)
        try:
            response = get_response(request)
        finally:
            current_request.reset(token)
        method = request.method if request.method in METHODS else "other"
        if series := _series(route_of(request), method, response.status_code):
            series.observe(time.perf_counter() - started)
        return response

    return counted


@cache
def _series(route: str, method: str, status: int) -> Histogram | None:
    """None for reports and notices: their traffic would tell the reader of metrics that a report exists."""
    return None if "report" in route or "notice" in route else _SECONDS.labels(route, method, status)
