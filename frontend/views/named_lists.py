"""The pages of the named lists."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, flash_input_errors, page, paged, posted_number
from graphml.data.cards import display_value
from graphml.humanize import count
from investigations.list_readers import delete_list, readers_of
from scoring.decisions import named_lists
from scoring.decisions.list_values import entity_types
from scoring.models import NamedList, NamedValue
from scoring.typed_text import without_cards

MOST_TYPED = 1000


@page(Permission.READ_CASEWORK)
def overview(request: Request) -> HttpResponse:
    return render(request, "frontend/lists/named.html", {"lists": named_lists.all_lists(), "types": entity_types()})


@action(Permission.DRAFT_RULES)
def create(request: Request) -> HttpResponse:
    with flash_input_errors(request):
        named = named_lists.create_list(request.user, request.POST.get("name", ""), request.POST.get("type", ""))
        return redirect("named_list", named.pk)
    return redirect("named_lists")


@page(Permission.READ_CASEWORK)
def detail(request: Request, pk: int) -> HttpResponse:
    return _list_page(request, pk)


def _list_page(request: Request, pk: int, typed: str = "", status: int = 200) -> HttpResponse:
    named, text = get_object_or_404(named_lists.all_lists(), pk=pk), request.GET.get("q", "")
    values, periods = paged(request, named_lists.present_values(named, text)), named_lists.periods_reading(named)
    context = {
        "named": named,
        "page": values,
        "rows": [(entry, display_value(entry.value)) for entry in values],
        "q": without_cards(text),
        "readers": readers_of(named),
        "has_run": bool(periods),
        "may_change": request.user.may(named_lists.needed_to_change(periods)),
        "typed": without_cards(typed),
    }
    return render(request, "frontend/lists/one.html", context, status=status)


@action(Permission.DRAFT_RULES)
def add(request: Request, pk: int) -> HttpResponse:
    named, typed = get_object_or_404(NamedList, pk=pk), request.POST.get("values", "")
    lines = [line.strip() for line in typed.splitlines() if line.strip()]
    if not 0 < len(lines) <= MOST_TYPED:
        messages.error(request, f"Enter from 1 to {MOST_TYPED:,} values, one on each line, or load a file.")
        return redirect("named_list", pk)
    with flash_input_errors(request):
        added, _ = named_lists.change_list(request.user, named, add=lines)
        known = f" {len(lines) - added:,} known already." if added < len(lines) else ""
        messages.success(request, f"{count(added, 'value')} added.{known}")
        return redirect("named_list", pk)
    return _list_page(request, pk, typed, status=400)


@action(Permission.DRAFT_RULES)
def remove(request: Request, pk: int) -> HttpResponse:
    entry = get_object_or_404(NamedValue, named_list=pk, pk=posted_number(request, "entry"))
    with flash_input_errors(request):
        named_lists.change_stored_values(request.user, entry.named_list, remove=[entry.value])
        messages.success(request, f"{display_value(entry.value)} is off the list.")
    return redirect("named_list", pk)


@action(Permission.DRAFT_RULES)
def delete(request: Request, pk: int) -> HttpResponse:
    named = get_object_or_404(NamedList, pk=pk)
    with flash_input_errors(request):
        delete_list(request.user, named)
        messages.success(request, f"The list {named} is deleted.")
        return redirect("named_lists")
    return redirect("named_list", pk)
