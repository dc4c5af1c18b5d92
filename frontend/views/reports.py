from django.http import HttpResponse
from django.shortcuts import render

from frontend.views.common import Request, page, paged
from investigations.reports.access import READERS, listed_reports


@page(*READERS)
def reports(request: Request) -> HttpResponse:
    return render(
        request, "frontend/reports.html", {"page": paged(request, listed_reports(request.user).order_by("pk"))}
    )
