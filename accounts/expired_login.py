"""The way back to a page whose login ran out. The browser keeps what was typed, so the server holds none of it."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme

UNSENT = "#unsent"  # tells unsent.js to fill the page's forms in again


def page_to_return_to(request: HttpRequest) -> str:
    """A form's target is no page, and neither is a part that htmx asked for. They return to where they came from."""
    if request.method in ("GET", "HEAD") and "HX-Request" not in request.headers:
        return request.get_full_path()
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return "/"
    page = urlsplit(referrer)._replace(scheme="", netloc="", fragment="").geturl()
    return page + UNSENT if url_has_allowed_host_and_scheme(page, None) else "/"


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        return redirect_to_login(page_to_return_to(request))
