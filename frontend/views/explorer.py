"""The explorer's page and CSV. A typed filter is posted, so that a card number reaches no URL, log or history."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters

from accounts.roles import Permission
from frontend.explorer_panels import chart_panel, table_panel
from frontend.views.common import Request, action, page, page_errors, paged
from graphml.data.canonical_names import masked_whole
from graphml.errors import InputError
from graphml.expressions.errors import ExpressionError
from graphml.expressions.terms import for_reading
from investigations.explorer import filters
from investigations.explorer.exploration import Exploration
from investigations.explorer.query import RANKS, Query, groupable
from investigations.explorer.saved_views import fault_of, may_change, query_of, read_filter, views_of
from investigations.explorer.selections import MOST_CHOSEN, may_undo
from investigations.explorer.table import export_rows
from investigations.models import Case, Labelling
from scoring.conditions.parsing import Vocabularies, stored_vocabularies
from scoring.models import Source
from scoring.sources.mappings import current_version

LAST_LABELLING_KEY = "last_labelling"
LABELLINGS_SHOWN = 50


def address(query: Query, route: str = "explorer", **more: object) -> str:
    return f"{reverse(route)}?{urlencode(query.params() | more)}".removesuffix("?")


def query_in(sent: QueryDict) -> Query:
    """Its filter is as it was sent, and yet to be checked."""
    return Query(**{name: value for name in ("when", "group", "rank", "sort", "source") if (value := sent.get(name))})


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise BadRequest("That is not a number.")
    return int(text)


def _upto(request: Request) -> int | None:
    return _number(request.GET["upto"]) if request.GET.get("upto") else None


def _entities(sent: QueryDict) -> list[int]:
    return [_number(pk) for pk in sent.getlist("entity")[:10]]


def _refined(when: str, sent: QueryDict, source: Source) -> str:
    for pk in _entities(sent):
        when = filters.narrowed(when, filters.entity_clause(pk, source))
    if clause := sent.get("add", "").strip():
        when = (filters.without if sent.get("click") == "exclude" else filters.narrowed)(when, clause)
    if clause := sent.get("exclude", "").strip():
        when = filters.without(when, clause)
    return when


@page(Permission.READ_CASEWORK)
@page_errors
def explore(request: Request) -> HttpResponse:
    if current_version() is None:
        return render(request, "frontend/explorer/empty.html")
    query, vocabularies = query_in(request.GET), stored_vocabularies(hindsight=True)
    if "entity" in request.GET and not query.source:
        query = replace(query, source=filters.source_with(_entities(request.GET)))
    source = query.stored_source()
    query = replace(query, source=source.mapping_name or "")
    try:
        query = replace(query, when=_refined(query.when, request.GET, source))
        condition = read_filter(request.user, query.when, source)
        query = replace(query, when=condition.text if condition else "")
        if query.when != request.GET.get("when", "") or request.GET.keys() & {"add", "exclude", "click", "entity"}:
            return redirect(address(query))
        with timezone.override(vocabularies[source.pk].timezone):
            context = _results(request, Exploration(request.user, query, condition, _upto(request)), vocabularies)
    except InputError as error:
        if (masked := masked_whole(query.when)) != query.when:  # somebody put a card's number in the address by hand
            return redirect(address(replace(query, when=masked)))
        plain = Query(query.when, source=query.source)
        context = _mistake(error) | {"plain_url": address(plain) if query != plain else ""}
    context |= _surroundings(request, query, vocabularies) | {"source": source}
    return render(request, "frontend/explorer/page.html", context)


@sensitive_post_parameters("when")
@action(Permission.READ_CASEWORK)
@page_errors
def apply_filter(request: Request) -> HttpResponse:
    """A mistake is answered without the text, which stays in the browser's field."""
    query = query_in(request.POST)
    try:
        typed = query.when.replace("\r\n", "\n")  # places count as the field does
        condition = read_filter(request.user, typed, query.stored_source())
    except InputError as error:
        if "HX-Request" not in request.headers:
            raise
        return render(request, "frontend/explorer/mistake.html", _mistake(error))
    url = address(replace(query, when=condition.text if condition else ""))
    return HttpResponse(headers={"HX-Redirect": url}) if "HX-Request" in request.headers else redirect(url)


@page(Permission.READ_CASEWORK)
@page_errors
def export(request: Request) -> HttpResponseBase:
    query = query_in(request.GET)
    condition = read_filter(request.user, query.when, query.stored_source())
    query = replace(query, when=condition.text if condition else "")
    return export_rows(request.user, Exploration(request.user, query, condition, _upto(request)))


def _mistake(error: InputError) -> dict[str, Any]:
    return {"mistake": error, "is_placed": isinstance(error, ExpressionError)}


def _results(request: Request, found: Exploration, vocabularies: Vocabularies) -> dict[str, Any]:
    query, shown = found.query, paged(request, range(len(found)))
    return {
        "found": found,
        "figures": found.figures(),
        "clauses": [
            (for_reading(clause), address(replace(query, when=rest))) for clause, rest in filters.widenings(query.when)
        ],
        "chart": chart_panel(found),
        "grouping": found.grouping(),
        "groupable": [(found.columns.spelling(column), column.name) for column in groupable(found.columns)],
        "page": shown,
        "ranks": {rank: title for rank, title in RANKS.items() if found.source.moves_money or rank != "paid"},
        "sources": _source_tabs(found, vocabularies),
        "table": table_panel(found, found.order[list(shown)], request.currency),
        "csv_url": address(query, "explorer_csv", upto=found.upto),
        # The form holds the rows themselves, since the filter may match others by the time that it is sent.
        "all_seqs": ",".join(map(str, found.seqs.tolist())) if len(found) <= MOST_CHOSEN else "",
        "most_chosen": MOST_CHOSEN,
        "cases": Case.objects.filter(status__in=Case.ACTIVE, **_own_cases(request)).order_by("-pk")[:200],
    }


def _source_tabs(found: Exploration, vocabularies: Vocabularies) -> list[tuple[str, str]]:
    """Each source's name and address, with as much of the filter as it can read. None if there is only one."""
    return [
        (
            each.source_name,
            address(Query(filters.carried_over(found.query.when, each), source=each.columns.source or "")),
        )
        for each in vocabularies.values()
        if len(vocabularies) > 1
    ]


def _own_cases(request: Request) -> dict[str, Any]:
    return {} if request.user.may(Permission.MANAGE_QUEUES) else {"owner": request.user}


def _surroundings(request: Request, query: Query, vocabularies: Vocabularies) -> dict[str, Any]:
    user = request.user
    views = [
        {
            "view": view,
            "url": address(query_of(view)),
            "when": for_reading(view.when),
            "fault": fault_of(view, vocabularies[view.source_id]),
            "may_change": may_change(user, view),
            "is_current": query_of(view) == query,
        }
        for view in views_of(user)
    ]
    recent = Labelling.objects.select_related("actor", "undone_by").order_by("-pk")[:LABELLINGS_SHOWN]
    last = request.session.pop(LAST_LABELLING_KEY, None)
    return {
        "query": query,
        "here": address(query),
        "views": views,
        "current": next((each for each in views if each["is_current"]), None),
        "labellings": [(each, not each.undone_at and may_undo(user, each)) for each in recent],
        "last_labelling": next((each for each in recent if each.pk == last and not each.undone_at), None),
    }
