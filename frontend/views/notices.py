"""A user's notices."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from frontend.views.common import Request, action, page, paged
from monitoring.notices.inbox import mark_read, notices_of


@page()
def notices(request: Request) -> HttpResponse:
    context = {"page": paged(request, notices_of(request.user)), "mail_is_set_up": bool(settings.EMAIL_HOST)}
    return render(request, "frontend/monitoring/notices.html", context)


@action()
def read_all(request: Request) -> HttpResponse:
    mark_read(request.user)
    return redirect("notices")


@action()
def read(request: Request, pk: UUID) -> HttpResponse:
    notice = get_object_or_404(notices_of(request.user), pk=pk)
    mark_read(request.user, [pk])
    return redirect(notice.link or "notices")
