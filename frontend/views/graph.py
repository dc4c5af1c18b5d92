"""The graph's JSON and CSV, and saving and showing a snapshot."""

import json

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, action, json_errors, page, page_errors
from graphml.errors import InputError
from investigations.graph.exports import export_links
from investigations.graph.params import GraphParams, GraphViewSerializer, parse_params
from investigations.graph.render import render_graph
from investigations.graph.snapshots import NewSnapshotSerializer, save_snapshot
from investigations.models import GraphSnapshot
from investigations.transactions import voided_among


@page(Permission.READ_CASEWORK)
@json_errors
def drawing(request: Request) -> HttpResponse:
    view = GraphParams.of(parse_params(GraphViewSerializer, request.GET))
    return JsonResponse(render_graph(request.user, view), json_dumps_params={"separators": (",", ":")})


@page(Permission.READ_CASEWORK)
@page_errors
def export(request: Request) -> HttpResponse:
    return export_links(request.user, GraphParams.of(parse_params(GraphViewSerializer, request.GET)))


@action(Permission.WORK_CASES)
@json_errors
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
