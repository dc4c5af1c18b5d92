"""Which source a page is about. `parts/source_tabs.html` offers the choice."""

from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from frontend.views.common import Request
from scoring.models import Source
from scoring.sources.names import UnknownSourceError


def source_choice(request: Request) -> tuple[Source | None, list[Source]]:
    """The one that the request names, or else the first, and all that there are."""
    sources, name = list(Source.objects.all()), request.POST.get("source") or request.GET.get("source")
    chosen = next((each for each in sources if name in (each.name, "", None)), None)
    if name and chosen is None:
        raise Http404(str(UnknownSourceError(name)))
    return chosen, sources


def redirect_to_source(page: str, source: Source | None) -> HttpResponse:
    """To that page of the source."""
    return redirect(reverse(page) + (source.query_string if source else ""))
