"""Tags for the graph panel and the transaction table."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.db.models import Model

from accounts.roles import Permission
from frontend.icons import GENERIC, icon_name, icon_url
from frontend.views.transactions import table_context
from graphml.data.cards import display_value
from investigations.graph.edges import TRANSACTION
from investigations.models import Alert, Case, GraphSnapshot
from scoring.models import Transaction

register = template.Library()

MOST_CASES_OFFERED = 30
MOST_COLUMNS = 12


def _scope(subject: Model) -> dict[str, Any]:
    if isinstance(subject, GraphSnapshot):
        return {"seqs": ",".join(map(str, subject.drawing["timeline"]["seqs"]))}
    return {str(subject._meta.model_name): subject.pk}


@register.inclusion_tag("frontend/parts/graph.html", takes_context=True)
def graph_panel(context: template.Context, subject: Model | str) -> dict[str, Any]:
    """The graph of an alert, case, ring, entity, transaction or snapshot, or of a query string."""
    request = context["request"]
    snapshot = subject if isinstance(subject, GraphSnapshot) else None
    types = {TRANSACTION, *(link.type for link in request.schema.links)}
    may_save = not snapshot and request.user.may(Permission.WORK_CASES)
    active = Case.objects.filter(status__in=Case.ACTIVE).order_by("-pk")
    own_cases = [subject] if isinstance(subject, Case) else []
    if isinstance(subject, Alert):
        own_cases = list(subject.cases.all())
    return {
        "request": request,
        "scope": subject if isinstance(subject, str) else "" if snapshot else urlencode(_scope(subject)),
        "setup": {
            "icons": {kind: icon_url(kind) for kind in types},
            "unnamed": [kind for kind in types if icon_name(kind) == GENERIC],
            "snapshot": snapshot and snapshot.drawing,
        },
        "snapshot": snapshot,
        "may_save": may_save,
        "opens_case": isinstance(subject, Alert) and not own_cases,
        "cases": (own_cases or active.filter(owner=request.user)[:MOST_CASES_OFFERED]) if may_save else [],
    }


@register.inclusion_tag("frontend/parts/transaction_table.html", takes_context=True)
def transaction_table(context: template.Context, subject: Model) -> dict[str, Any]:
    """The page's `may_decide` adds boxes to leave transactions out, `left_out` ticks them, `new_seqs` marks rows."""
    request = context["request"]
    return {
        **table_context(request, _scope(subject)),
        "request": request,
        "may_decide": context.get("may_decide", False),
        "left_out": context.get("left_out") or [],
        "new_seqs": sorted(context.get("new_seqs") or []),
        "title": context.get("table_title"),
    }


@register.inclusion_tag("frontend/parts/transaction_columns.html")
def transaction_columns(transaction: Transaction) -> dict[str, Any]:
    filled = [(name, display_value(value)) for name, value in transaction.features.items() if value]
    return {"transaction": transaction, "columns": filled[:MOST_COLUMNS], "more": len(filled[MOST_COLUMNS:])}
