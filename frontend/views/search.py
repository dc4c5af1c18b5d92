"""The search page and its suggestions. A search is posted, so that a card number reaches no URL, log or history."""

from urllib.parse import urlencode

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from accounts.roles import Permission
from frontend.icons import icon_url
from frontend.views.common import Request, action, json_errors, page, page_errors
from graphml import humanize
from investigations.customers.records import with_name
from investigations.graph.profiles import in_role_order
from investigations.search import NEWEST_OPENED, SearchHit, SearchResults
from investigations.search import search as find

MOST_SUGGESTIONS = 8


def _url(hit: SearchHit) -> str:
    return reverse(hit.kind, args=[hit.id])


def _listed(request: Request, results: SearchResults) -> list[dict[str, object]]:
    roles = {link.type: link.role for link in reversed(in_role_order(request.schema.links))}
    return [
        {
            **vars(hit),
            "url": _url(hit),
            "name": with_name(hit.name, hit.holder),
            "icon": icon_url(hit.type if hit.kind == "entity" else hit.kind),
            "noun": humanize.noun(hit.type),
            "role": roles.get(hit.type, "") if hit.kind == "entity" else "folded",
        }
        for hit in results.hits
    ]


def _results_page(request: Request, results: SearchResults) -> HttpResponse:
    context = {"results": results, "hits": _listed(request, results), "newest_opened": NEWEST_OPENED}
    return render(request, "frontend/search.html", context)


@page(Permission.READ_CASEWORK)
@page_errors
def _show(request: Request) -> HttpResponse:
    results = find(request.user, request.GET.get("q", ""), everywhere="everywhere" in request.GET)
    if results.masked:  # somebody put it in the address by hand
        return redirect(_url(results.certain) if results.certain else _address(results))
    return _results_page(request, results)


@action(Permission.READ_CASEWORK)
@page_errors
def _submit(request: Request) -> HttpResponse:
    results = find(request.user, request.POST.get("q", ""))
    if results.certain:
        return redirect(_url(results.certain))
    return _results_page(request, results) if results.masked else redirect(_address(results))


def _address(results: SearchResults) -> str:
    return f"{reverse('search')}?{urlencode({'q': results.query})}"


@sensitive_post_parameters("q")
def search(request: Request) -> HttpResponseBase:
    return _submit(request) if request.method == "POST" else _show(request)


@sensitive_post_parameters("q")
@action(Permission.READ_CASEWORK)
@json_errors
def suggestions(request: Request) -> HttpResponse:
    results = find(request.user, request.POST.get("q", ""), MOST_SUGGESTIONS, thorough=False)
    return JsonResponse({"hits": _listed(request, results)})
