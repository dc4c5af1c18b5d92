"""The actions on a customer's notes and tags, and the settings of profiles."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page
from frontend.views.entities import entity_page
from graphml.errors import InputError
from investigations.customers import notes
from investigations.customers.display import save_display
from investigations.models import ProfileDisplay
from scoring.typed_text import without_cards


def _to_notes(pk: int) -> HttpResponse:
    return redirect(f"{reverse('entity', args=[pk])}#notes")


@action(Permission.WORK_CASES)
def add_note(request: Request, pk: int) -> HttpResponse:
    text = request.POST.get("text", "")
    with flash_input_errors(request):
        notes.add_note(request.user, pk, text)
        return _to_notes(pk)
    return entity_page(request, pk, refused_note=without_cards(text))


@action(Permission.WORK_CASES)
def remove_note(request: Request, pk: int, note: int) -> HttpResponse:
    notes.remove_note(request.user, pk, note)
    return _to_notes(pk)


@action(Permission.WORK_CASES)
def add_tag(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        notes.add_tag(request.user, pk, request.POST.get("name", ""))
        return _to_notes(pk)
    return redirect("entity", pk)


@action(Permission.WORK_CASES)
def remove_tag(request: Request, pk: int, tag: int) -> HttpResponse:
    notes.remove_tag(request.user, pk, tag)
    return _to_notes(pk)


@page(Permission.READ_SYSTEM)
def settings(request: Request) -> HttpResponse:
    return _settings_page(request)


@action(Permission.MANAGE_SYSTEM)
def save_settings(request: Request) -> HttpResponse:
    entity_type, link, fields = (request.POST.get(name, "") for name in ("type", "back_office", "key_fields"))
    try:
        save_display(request.user, entity_type, link, fields.split(","))
    except InputError as error:
        messages.error(request, str(error))
        return _settings_page(request, ProfileDisplay(entity_type=entity_type, back_office=link, key_fields=[fields]))
    messages.success(request, "Saved.")
    return redirect("customer_settings")


def _settings_page(request: Request, refused: ProfileDisplay | None = None) -> HttpResponse:
    saved = {each.entity_type: each for each in [*ProfileDisplay.objects.all(), *filter(None, [refused])]}
    links = request.schema.written_links
    types = dict.fromkeys(link.type for role in ("payer", "payee") for link in links if link.role == role)
    displays = [saved.get(each) or ProfileDisplay(entity_type=each) for each in types | dict.fromkeys(saved)]
    return render(request, "frontend/customers/settings.html", {"displays": displays}, status=400 if refused else 200)
