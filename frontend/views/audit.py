from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts import audit
from accounts.audit_search import kind_of, search
from accounts.models import AuditEntry
from accounts.roles import Permission
from frontend.views.common import Request, page, paged

MOST_LISTED = 50


class Filters(forms.Form):
    text = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, max_length=100)
    actor = forms.CharField(required=False, max_length=150)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)


@page(Permission.READ_AUDIT_LOG)
def audit_log(request: Request) -> HttpResponse:
    """Entry numbers are not shown: their gaps would tell an admin that reports exist."""
    filters = Filters(request.GET)
    found = search(request.user, **filters.cleaned_data) if filters.is_valid() else AuditEntry.objects.none()
    shown = paged(request, found)
    context = {
        "page": shown,
        "rows": [(entry, *_target(entry), _details(entry)) for entry in shown],
        "actions": audit.visible_to(request.user).order_by("action").values_list("action", flat=True).distinct(),
        "filters": filters,
    }
    return render(request, "frontend/audit.html", context)


def _target(entry: AuditEntry) -> tuple[str, str]:
    """Its name, and its page if it has one."""
    kind = kind_of(entry)
    if kind in ("alert", "case", "entity"):
        return f"{kind} {entry.target_id}", reverse(kind, args=[entry.target_id])
    if kind == "report":
        return f"report on case {entry.details['case']}", reverse("report", args=[entry.target_id])
    return f"{kind} {entry.target_id}", ""


def _details(entry: AuditEntry) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " "), _as_text(value))
        for name, value in entry.details.items()
        if value not in (None, "", [])
    ]


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_as_text(each)}" for name, each in value.items())
    if isinstance(value, list):
        rest = [f"and {len(value) - MOST_LISTED:,} more"] if len(value) > MOST_LISTED else []
        return ", ".join([*map(_as_text, value[:MOST_LISTED]), *rest])
    return str(value).encode(errors="replace").decode()  # a file's name need not be UTF-8
