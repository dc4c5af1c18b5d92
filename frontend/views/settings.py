from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.models import User
from accounts.roles import Permission
from frontend.views.common import Request, action, page, refusal_shown
from investigations.models import Policy
from investigations.policy import set_budget, set_threshold


@page(Permission.READ_SYSTEM, Permission.MANAGE_QUEUES)
def settings(request: Request) -> HttpResponse:
    return render(request, "frontend/settings.html", {"policy": Policy.current()})


@action(Permission.MANAGE_SYSTEM)
def threshold(request: Request) -> HttpResponse:
    return _change(request, "threshold", forms.FloatField(), set_threshold)


@action(Permission.MANAGE_QUEUES)
def budget(request: Request) -> HttpResponse:
    return _change(request, "budget", forms.IntegerField(), set_budget)


def _change(request: Request, name: str, field: forms.Field, change: Callable[[User, Any], None]) -> HttpResponse:
    with refusal_shown(request):
        try:
            change(request.user, field.clean(request.POST.get(name)))
            messages.success(request, f"The {name} is saved.")
        except ValidationError as error:
            messages.error(request, f"The {name} was not saved. {error.messages[0]}")
    return redirect("settings")
