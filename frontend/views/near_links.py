"""An entity's near links on its page, and their rejection from there or from the graph."""

from itertools import groupby
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Permission
from frontend.views.common import Request, action
from graphml.errors import InputError
from graphml.history.schema import is_key_type
from investigations.activity import named_parties
from scoring.events.near_links import reject_near_links, rejections, restore_near_links, values_alike
from scoring.models import Entity


def near_links_context(request: Request, entity: Entity) -> dict[str, Any]:
    alike = values_alike(request.schema, entity)
    return {
        "party": named_parties([entity.pk])[entity.pk],
        "is_key": is_key_type(entity.type),
        "groups": [(kind, list(own)) for kind, own in groupby(alike, lambda each: each.kind)],
        "rejection": rejections().filter(entity=entity).first(),
    }


@action(Permission.WORK_CASES)
def reject(request: Request, pk: int) -> HttpResponse:
    entity, typed, problem = get_object_or_404(Entity, pk=pk), request.POST.get("reason", ""), ""
    try:
        (restore_near_links if "undo" in request.GET else reject_near_links)(request.user, entity, typed)
    except InputError as error:
        problem = str(error)
    if "graph" in request.GET:
        return JsonResponse({"detail": problem}, status=400 if problem else 200)
    context = near_links_context(request, entity) | {"problem": problem, "typed": problem and typed}
    return render(request, "frontend/parts/near_links.html", context)
