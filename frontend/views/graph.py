"""What the graph's script asks of the server, and the page of a saved snapshot."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, View, action, page
from graphml.errors import InputError
from investigations.graph.exports import export_links
from investigations.graph.params import GraphParams, GraphViewSerializer, parse_params
from investigations.graph.render import render_graph
from investigations.graph.snapshots import NewSnapshotSerializer, save_snapshot
from investigations.models import GraphSnapshot
from investigations.transactions import voided_among


def _refusing_with(answer: Callable[[Request, str], HttpResponse]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def refusing(request: Request, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, **kwargs)
            except InputError as error:
                return answer(request, str(error))

        return refusing

    return decorate


refusing_in_json = _refusing_with(lambda request, cause: JsonResponse({"detail": cause}, status=400))
refusing_on_a_page = _refusing_with(
    lambda request, cause: render(request, "frontend/refused.html", {"cause": cause}, status=400)
)


@page(Permission.READ_CASEWORK)
@refusing_in_json
def drawing(request: Request) -> HttpResponse:
    view = GraphParams.of(parse_params(GraphViewSerializer, request.GET))
    return JsonResponse(render_graph(request.user, view), json_dumps_params={"separators": (",", ":")})


@page(Permission.READ_CASEWORK)
@refusing_on_a_page
def export(request: Request) -> HttpResponse:
    return export_links(request.user, GraphParams.of(parse_params(GraphViewSerializer, request.GET)))


@action(Permission.WORK_CASES)
@refusing_in_json
def save(request: Request) -> HttpResponse:
    try:
        sent = json.loads(request.POST.get("snapshot", ""))
    except (ValueError, RecursionError):
        raise InputError("The snapshot is not JSON.") from None
    saved = save_snapshot(request.user, **parse_params(NewSnapshotSerializer, sent))
    return JsonResponse({"case": saved.case_id, "url": reverse("snapshot", args=[saved.pk])}, status=201)


@page(Permission.READ_CASEWORK)
def snapshot(request: Request, pk: int) -> HttpResponse:
    shown = get_object_or_404(GraphSnapshot.objects.select_related("case", "author"), pk=pk)
    taken_back = len(voided_among(shown.drawing["timeline"]["seqs"]))
    return render(request, "frontend/snapshot.html", {"snapshot": shown, "taken_back": taken_back})
