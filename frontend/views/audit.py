"""The audit log's page and its CSV export."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from django import forms
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.dateformat import format as format_time

from accounts.audit_search import actions_seen_by, export_entries, kind_of, search
from accounts.models import AuditEntry
from accounts.roles import Permission
from frontend.views.common import PAGE_SIZE, Request, page
from graphml.humanize import probability
from investigations.csv_export import csv_stream
from scoring.decisions.list_values import entry_names

MOST_LISTED = 50
WITH_A_PAGE = ("alert", "case", "entity", "model", "ring")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


class AuditFilterForm(forms.Form):
    text = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, max_length=100)
    actor = forms.CharField(required=False, max_length=150)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)


@page(Permission.READ_AUDIT_LOG)
def audit_log(request: Request) -> HttpResponse:
    """Entry numbers are not shown, nor paged by: their gaps would tell an admin that reports exist."""
    filters, asked = AuditFilterForm(request.GET), request.GET.get("page", "")
    number = int(asked) if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 1
    found = _search(request, filters) if filters.is_valid() else AuditEntry.objects.none()
    # One more than is shown tells if there are older ones. Counting them would read the whole log.
    entries = list(found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    context = {
        "rows": [(entry, *_target(entry), _details(entry)) for entry in entries[:PAGE_SIZE]],
        "newer": number - 1,
        "older": len(entries) > PAGE_SIZE and number + 1,
        "actions": actions_seen_by(request.user),
        "filters": filters,
    }
    return render(request, "frontend/audit.html", context)


@page(Permission.READ_AUDIT_LOG)
def export(request: Request) -> StreamingHttpResponse:
    if not (filters := AuditFilterForm(request.GET)).is_valid():
        raise BadRequest(filters.errors.as_text())
    return csv_stream("audit-log.csv", *export_entries(request.user, _search(request, filters)))


def _search(request: Request, filters: AuditFilterForm) -> QuerySet[AuditEntry]:
    return search(request.user, **filters.cleaned_data, spellings=entry_names(filters.cleaned_data["text"]))


def _target(entry: AuditEntry) -> tuple[str, str]:
    """Its name, and its page if it has one."""
    kind = kind_of(entry.target_type)
    if kind == "report":
        return f"report on case {entry.details['case']}", reverse("report", args=[entry.target_id])
    name = f"{kind} {entry.target_id}"
    return name, reverse(kind, args=[entry.target_id]) if kind in WITH_A_PAGE else ""


def _details(entry: AuditEntry) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " "), _as_text(value))
        for name, value in entry.details.items()
        if value not in (None, "", [], {})
    ]


def _as_text(value: object) -> str:
    """For reading. The export has each value as it is stored."""
    match value:
        case dict():
            return _some([f"{name.replace('_', ' ')}: {_as_text(each)}" for name, each in value.items()], "; ")
        case list():
            return _some(list(map(_as_text, value)), ", ")
        case None | bool():
            return "none" if value is None else "yes" if value else "no"
        case float() if 0.99 < value < 1:
            return probability(value)
        case float():
            return f"{Decimal(f'{value:.4g}' if abs(value) < 100 else f'{value:.2f}').normalize():,f}"
        case str() if _MOMENT.fullmatch(value):
            with suppress(ValueError, OverflowError):
                return format_time(timezone.localtime(datetime.fromisoformat(value)), "j M Y, H:i")
    return str(value).encode(errors="replace").decode()  # a file's name need not be UTF-8


def _some(parts: list[str], between: str) -> str:
    rest = [f"and {len(parts) - MOST_LISTED:,} more"] if len(parts) > MOST_LISTED else []
    return between.join([*parts[:MOST_LISTED], *rest])
