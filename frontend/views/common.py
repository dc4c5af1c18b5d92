"""What every view shares: the role check, the time zone, paging, and telling the user why an action was refused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.models import User
from accounts.roles import Permission
from graphml.errors import InputError
from graphml.history.schema import Schema
from investigations.sources import sources_read_once
from scoring.sources.mappings import schema_and_currency

PAGE_SIZE = 50
View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    user: User
    schema: Schema
    currency: str  # of `base_amount`; blank if no mapping names one


def _guarded(view: View, permissions: Sequence[Permission]) -> View:
    @wraps(view)
    def guarded(request: Request, **kwargs: Any) -> HttpResponseBase:
        if permissions and not any(map(request.user.may, permissions)):
            raise PermissionDenied(f"Your role may not {permissions[0].value}.")
        request.schema, request.currency = schema_and_currency()
        with timezone.override(request.schema.timezone), sources_read_once():
            return view(request, **kwargs)

    return never_cache(guarded)


def page(*any_of: Permission) -> Callable[[View], View]:
    return lambda view: require_safe(_guarded(view, any_of))


def action(*any_of: Permission) -> Callable[[View], View]:
    """The action checks the role again. Checking first keeps a refusal from telling whether its target exists."""

    def decorate(view: View) -> View:
        guarded = require_POST(_guarded(view, any_of))
        vars(guarded)["is_action"] = True
        return guarded

    return decorate


@contextmanager
def flash_input_errors(request: Request) -> Iterator[None]:
    """Leave the block when an action is refused, with the cause as a message on the next page."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def _on_input_error(answer: Callable[[Request, str], HttpResponse]) -> Callable[[View], View]:
    """A decorator that answers an InputError of the view with `answer(request, message)`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: Request, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, **kwargs)
            except InputError as error:
                return answer(request, str(error))

        return wrapper

    return decorate


json_errors = _on_input_error(lambda request, cause: JsonResponse({"detail": cause}, status=400))
page_errors = _on_input_error(
    lambda request, cause: render(request, "frontend/refused.html", {"cause": cause}, status=400)
)


def posted_numbers(request: Request, name: str) -> list[int]:
    try:
        return [int(value) for value in request.POST.getlist(name)]
    except ValueError as error:
        raise BadRequest(f"{name} is not a number.") from error


def posted_number(request: Request, name: str) -> int:
    if numbers := posted_numbers(request, name):
        return numbers[0]
    raise BadRequest(f"{name} is missing.")


def paged(request: Request, items: QuerySet[Any] | Sequence[Any], size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(items, size).get_page(request.GET.get("page"))


def back(request: Request, otherwise: str = "queue") -> HttpResponse:
    """A redirect to the page that the form was on."""
    origin = request.POST.get("back", "")
    return redirect(origin if origin[:1] == "/" and url_has_allowed_host_and_scheme(origin, None) else otherwise)


def keep_waiting() -> HttpResponse:
    return HttpResponse(status=204)


def reload_page() -> HttpResponse:
    return HttpResponse(headers={"HX-Refresh": "true"})
