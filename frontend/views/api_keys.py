"""The page that makes and revokes API keys."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.api_keys import create_key, revoke_key
from accounts.models import ApiKey
from accounts.roles import Permission, Role
from frontend.views.common import Request, action, flash_input_errors, page, paged
from frontend.views.once import only_once


@page(Permission.READ_SYSTEM)
def keys(request: Request) -> HttpResponse:
    return _keys_page(request)


@action(Permission.MANAGE_USERS)
@only_once("api_keys")
def add(request: Request) -> HttpResponse:
    name, role = request.POST.get("name", ""), request.POST.get("role", "")
    with flash_input_errors(request):
        created, secret = create_key(request.user, name, [role])
        # Not a redirect with a message, which would put the key in a cookie.
        return _keys_page(request, created=created, secret=secret)
    return _keys_page(request, status=400, name=name, chosen=role)


@action(Permission.MANAGE_USERS)
def revoke(request: Request, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=pk)
    revoke_key(request.user, key)
    messages.success(request, f"The key {key.prefix}… of {key.user} is revoked.")
    return redirect("api_keys")


def _keys_page(request: Request, status: int = 200, **form: object) -> HttpResponse:
    context = {"page": paged(request, ApiKey.objects.select_related("user")), "roles": Role.values, **form}
    return render(request, "frontend/api_keys.html", {"chosen": Role.SERVICE, **context}, status=status)
