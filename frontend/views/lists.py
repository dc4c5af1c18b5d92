"""The page of the block, allow and watch lists."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged
from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.humanize import count
from scoring.decisions import lists as stored
from scoring.decisions.list_spellings import covers_spellings, spelling_kinds
from scoring.decisions.list_values import OtherCaseError
from scoring.models import Entity, ListEntry
from scoring.priorities import PRIORITY_WORDS, Priority
from scoring.sources.mappings import installation_schema
from scoring.typed_text import without_cards

TERMS = {"": "Never", "1": "In a day", "7": "In a week", "30": "In 30 days", "90": "In 90 days", "365": "In a year"}
SPELLINGS = {"": "Covered, but not by the allow list", "yes": "Covered", "no": "Not covered"}


@page(Permission.READ_CASEWORK)
def lists(request: Request) -> HttpResponse:
    return _lists_page(request, request.GET)


def term_choices() -> dict[str, Any]:
    schema = installation_schema()
    types = sorted({link.type for link in schema.written_links})
    choices = {"types": types, "kinds": ListEntry.Kind.choices, "priorities": PRIORITY_WORDS, "terms": TERMS}
    return choices | {"spellings": SPELLINGS if spelling_kinds(schema) else {}}


def asked_spellings(form: QueryDict) -> bool | None:
    if (choice := form.get("spellings", "")) not in SPELLINGS:
        raise BadRequest("spellings is not one of the choices.")
    return choice == "yes" if choice else None


def entry_terms(form: QueryDict) -> tuple[str, str, datetime | None, int | None]:
    """The list, reason, expiry and priority."""
    if (days := form.get("days", "")) not in TERMS:
        raise BadRequest("days is not one of the choices.")
    priority = Priority.named(word) if (word := form.get("priority")) else None
    return (
        form.get("kind", ""),
        form.get("reason", ""),
        timezone.now() + timedelta(int(days)) if days else None,
        priority,
    )


@action(Permission.WORK_CASES)
def add(request: Request) -> HttpResponse:
    form = request.POST
    try:
        terms, wide, spellings = entry_terms(form), "wide" in form, asked_spellings(form)
        if entity := _entity(form):
            if terms[0] == ListEntry.Kind.BLOCK and not wide:
                stored.refuse_wide_block(entity, covers_spellings(terms[0], spellings))
            (entry,) = stored.add_to_list(request.user, [entity.pk], *terms, spellings=spellings)
        else:
            of_type, value, confirmed = form.get("type", ""), form.get("value", ""), "confirmed" in form
            entry = stored.add_value_to_list(
                request.user, of_type, value, *terms, confirmed=confirmed, wide=wide, spellings=spellings
            )
    except InputError as error:
        messages.error(request, str(error))
        return _lists_page(request, form, error)
    messages.success(request, _confirmation(entry))
    return redirect("lists")


@action(Permission.WORK_CASES)
def remove(request: Request, pk: int) -> HttpResponse:
    entry = get_object_or_404(ListEntry, pk=pk)
    stored.remove_from_list(request.user, entry)
    messages.success(request, f"{display_value(entry.entity.value)} is off the {entry.kind} list.")
    return redirect("lists")


def _confirmation(entry: ListEntry) -> str:
    alike = ", with its other spellings" * entry.spellings
    sentences = [f"{display_value(entry.entity.value)} is on the {entry.kind} list{alike}."]
    if entry.replaced == entry.kind:
        sentences.append("That replaces its earlier entry.")
    elif entry.replaced:
        sentences.append(f"That takes it off the {entry.replaced} list.")
    if payers := entry.payers.count():
        sentences.append(f"It holds for the {count(payers, 'payer')} that used it so far, and for no new one.")
    return " ".join(sentences)


def _entity(form: QueryDict) -> Entity | None:
    pk = form.get("entity", "")[:30]
    return get_object_or_404(Entity, pk=int(pk)) if pk.isdecimal() else None


def _lists_page(request: Request, form: QueryDict, error: InputError | None = None) -> HttpResponse:
    shown, text, entity = request.GET.get("list", ""), request.GET.get("q", ""), _entity(form)
    entries = paged(request, stored.find_entries(shown, text))
    context = {
        "page": entries,
        "rows": [(entry, display_value(entry.entity.value)) for entry in entries],
        "shown": shown,
        "q": text,
        "reason": without_cards(form.get("reason", "")),
        "form": form,
        "value": display_value(entity.value) if entity else without_cards(form.get("value", "")[:300]),
        "entity": entity,
        "other_case": isinstance(error, OtherCaseError),
        "wide": isinstance(error, stored.WideBlockError),
    }
    return render(request, "frontend/lists/entries.html", context | term_choices(), status=400 if error else 200)
