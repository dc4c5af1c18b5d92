"""The parts of the explanation panel, and the benign entities."""

import re

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Permission
from frontend.explanation_panel import benign_context, explanation_context, what_if_context
from frontend.views.common import Request, action, keep_waiting, page, paged
from graphml.errors import InputError
from graphml.explain.methods import AttributionMethod
from graphml.explain.results import Cell
from investigations.activity import named_parties
from investigations.explanations import request_explanation, score_without
from investigations.models import Explanation
from scoring.events.benign import benign_marks, mark_benign, unmark_benign
from scoring.models import Entity, Score

_DISCOUNT = re.compile(r"([0-9]{1,18})(?::(.+))?", re.DOTALL)  # an entity's id, or a seq and a link's name


def _score(score_id: int) -> Score:
    return get_object_or_404(Score.objects.select_related("transaction", "model"), pk=score_id)


@page(Permission.READ_CASEWORK)
def panel(request: Request, score_id: int) -> HttpResponse:
    score = _score(score_id)
    return render(request, "frontend/parts/explanation.html", explanation_context(score) | what_if_context(score))


@page(Permission.READ_CASEWORK)
def poll_result(request: Request, score_id: int) -> HttpResponse:
    score = _score(score_id)
    if Explanation.objects.filter(score=score, state=Explanation.State.WAITING).exists():
        return keep_waiting()
    return render(request, "frontend/parts/explanation_result.html", explanation_context(score))


@action(Permission.WORK_CASES)
def explain(request: Request, score_id: int) -> HttpResponse:
    score, method = _score(score_id), request.GET.get("method")
    if method is not None and method not in list(AttributionMethod):
        raise BadRequest("There is no such method.")
    request_explanation(request.user, score, AttributionMethod(method) if method else None)
    return render(request, "frontend/parts/explanation_result.html", explanation_context(score))


@page(Permission.READ_CASEWORK)
def what_if(request: Request, score_id: int) -> HttpResponse:
    score, entities, links = _score(score_id), [], []
    for text in dict.fromkeys(request.GET.getlist("without")):
        if not (match := _DISCOUNT.fullmatch(text)):
            raise BadRequest("That is neither an entity nor a link.")
        if match[2]:
            links.append(Cell(int(match[1]), match[2]))
        else:
            entities.append(int(match[1]))
    try:
        result = score_without(request.user, score, entities, links) if entities or links else None
        context = what_if_context(score, entities, links) | {"result": result}
    except InputError as error:
        context = what_if_context(score) | {"problem": str(error)}
    return render(request, "frontend/parts/explanation_what_if.html", context)


@action(Permission.WORK_CASES)
def benign(request: Request, pk: int) -> HttpResponse:
    entity, typed, problem = get_object_or_404(Entity, pk=pk), request.POST.get("reason", ""), ""
    try:
        (unmark_benign if "lift" in request.GET else mark_benign)(request.user, entity, typed)
    except InputError as error:
        problem = str(error)
    context = benign_context(pk) | {"problem": problem, "typed": problem and typed}
    return render(request, "frontend/parts/explanation_benign.html", context)


@page(Permission.READ_CASEWORK)
def benign_list(request: Request) -> HttpResponse:
    marks = paged(request, benign_marks())
    parties = named_parties(mark.entity_id for mark in marks)
    return render(request, "frontend/benign.html", {"page": marks, "rows": [(parties[m.entity_id], m) for m in marks]})
