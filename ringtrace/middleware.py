"""Middleware for the content security policy, for HTTPS behind a proxy, and for the size of anonymous requests."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from accounts.expired_login import page_to_return_to

Handler = Callable[[HttpRequest], HttpResponse]

ANONYMOUS_BODY_BYTES = 2**18

POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self' data:",
        "font-src 'self'",
        "connect-src 'self'",
        "form-action 'self'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
)


def content_security_policy(get_response: Handler) -> Handler:
    """Let pages load only this server's files, with no inline script or style."""

    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


def behind_proxy(get_response: Handler) -> Handler:
    """Send to HTTPS only what a proxy says came without it. A proxy that says nothing would be sent round for ever."""
    if not settings.SECURE_SSL_REDIRECT:
        raise MiddlewareNotUsed

    def assume_https(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return assume_https


class AnonymousBodyLimit(MiddlewareMixin):
    """Leave a large form unread without a login. The CSRF check would store all of it before anything asks for one."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not str(length).isdecimal() or int(length) <= ANONYMOUS_BODY_BYTES:
            return None
        if getattr(view, "csrf_exempt", False) or request.user.is_authenticated:  # the API checks its key first
            return None
        if getattr(view, "login_required", True):
            return redirect_to_login(page_to_return_to(request))
        cause = f"The body has {int(length):,} bytes, and the limit without a login is {ANONYMOUS_BODY_BYTES:,}."
        return HttpResponse(cause, content_type="text/plain", status=413)
