"""The transaction table, and the pages of some transactions and of one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, action, json_errors, page, page_errors
from graphml.history.schema import Link
from investigations.activity import ActivityRow, Party
from investigations.graph.exports import export_transactions
from investigations.graph.node_labels import named
from investigations.graph.params import TableParams, TableViewSerializer, parse_params
from investigations.graph.profiles import in_role_order, transaction_profile
from investigations.graph.transaction_table import MOST_SORTED_BY_SCORE, TransactionTable
from scoring.events.differences import amendments_of
from scoring.models import Answer, Transaction
from scoring.rules.met_rules import periods_met_by

ROWS_PER_PAGE = 25


def _kind(link: Link) -> tuple[str, str, str]:
    return link.role, link.of, link.type


def _heading(links: Sequence[Link]) -> str:
    """What the sources call a column or, where they differ, its type."""
    first = links[0]
    if all(link.key == first.key for link in links):
        return first.key
    return f"payee_{first.type}" if "payee" in (first.role, first.of) else first.type


def table_context(request: Request, sent: Mapping[str, Any]) -> dict[str, Any]:
    asked = parse_params(TableViewSerializer, sent)
    view = TableParams.of(asked)
    table = TransactionTable(request.user, view)
    shown = Paginator(table, ROWS_PER_PAGE).get_page(sent.get("page"))
    # A blank column would push a filled one out of sight.
    links = in_role_order(table.schema.written_links)
    filled = [link for link in links if any(link.name in entry.parties for entry in shown)]
    columns = defaultdict(list)  # sources share a column where each has one link of its kind
    for link in filled:
        alike = [each for each in links if each.source == link.source and _kind(each) == _kind(link)]
        columns[link.key if len(alike) > 1 else _kind(link)].append(link)

    def parties(entry: ActivityRow) -> list[Party | None]:
        found = ([entry.parties[link.name] for link in some if link.name in entry.parties] for some in columns.values())
        return [next(iter(each), None) for each in found]

    return {
        "view": view,
        "query": urlencode({name: sent[name] for name in asked}),
        "page": shown,
        "table": table,
        "links": [_heading(some) for some in columns.values()],
        "names_source": any(entry.source or entry.kind for entry in shown),
        "rows": [(entry, parties(entry)) for entry in shown],
        "sorts_by_score": len(table) <= MOST_SORTED_BY_SCORE,
        # Reversing a URL for every cell would take longer than all the rest of the table.
        "entities_url": reverse("entity", args=[0]).removesuffix("0/"),
        "transactions_url": reverse("transactions"),
    }


@page(Permission.READ_CASEWORK)
@page_errors
def transactions(request: Request) -> HttpResponse:
    context = table_context(request, request.GET)
    view = context["view"]
    names = named(filter(None, [view.entity, view.other]))
    context |= {"entity": names.get(view.entity), "other": names.get(view.other)}
    return render(request, "frontend/transactions.html", context)


# This and the export are posted because a selection may hold more transactions than fit in a URL.
@action(Permission.READ_CASEWORK)
@json_errors
def table(request: Request) -> HttpResponse:
    context = table_context(request, request.POST) | {"may_decide": "deciding" in request.POST}
    return render(request, "frontend/parts/transaction_rows.html", context)


@action(Permission.READ_CASEWORK)
@page_errors
def export(request: Request) -> HttpResponse:
    return export_transactions(request.user, TableParams.of(parse_params(TableViewSerializer, request.POST)))


@page(Permission.READ_CASEWORK)
def transaction(request: Request, seq: int) -> HttpResponse:
    profile = transaction_profile(request.user, seq)
    namesakes = Transaction.objects.of_source(profile.entry.source_id).filter(external_id=profile.entry.id)
    context = {
        "profile": profile,
        "entry": profile.entry,
        "transaction": profile.stored,
        "changes": amendments_of(profile.stored),
        "successor": profile.stored.voided and namesakes.first(),
        "rule_periods": periods_met_by([seq]),
        "answer": Answer.objects.filter(pk=seq).first(),
        "score": next(iter(profile.scores), None),
    }
    return render(request, "frontend/transaction.html", context)
