"""A guard for actions whose answer shows a new secret. They can't redirect, which would mean storing the secret."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from frontend.views.common import Request, View

ALREADY_DONE = "That was already done, so nothing changed. A secret is shown only once: if it is lost, make a new one."


def only_once(page: str) -> Callable[[View], View]:
    """The same form sent again, as by a reload, leads to `page`. One that was loaded anew has another CSRF token."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, **kwargs: Any) -> HttpResponseBase:
            if "csrfmiddlewaretoken" not in request.POST:
                return view(request, **kwargs)
            sent = "sent:" + hashlib.sha256(f"{request.path}?{request.POST.urlencode()}".encode()).hexdigest()
            if not cache.add(sent, True, settings.SESSION_COOKIE_AGE):
                messages.info(request, ALREADY_DONE)
                return redirect(reverse(page, kwargs=kwargs))
            is_done = False
            try:
                response = view(request, **kwargs)
                is_done = response.status_code < 400
            finally:
                if not is_done:
                    cache.delete(sent)
            return response

        return guarded

    return decorate
