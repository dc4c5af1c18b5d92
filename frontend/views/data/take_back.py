"""Taking back an import or chosen transactions, and the list of those that were."""

from django.contrib import messages
from django.db.models import QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Permission
from frontend.views.common import Request, action, back, flash_input_errors, page, paged
from frontend.views.source_choice import redirect_to_source, source_choice
from graphml.errors import InputError
from graphml.humanize import count
from investigations.models import AlertItem
from scoring.events.clock import future_rows
from scoring.events.totals import taken_back_rows
from scoring.events.voids import MOST_CHOSEN, chosen_rows, restorable_seqs, restore_row, take_back_rows
from scoring.imports.take_back import take_back_import
from scoring.models import Import, Transaction, source_pk

ROWS_SHOWN = 50


@action(Permission.MANAGE_SYSTEM)
def whole_import(request: Request, pk: int) -> HttpResponse:
    with flash_input_errors(request):
        take_back_import(request.user, get_object_or_404(Import, pk=pk), request.POST.get("reason", ""))
    return redirect("import", pk)


@action(Permission.MANAGE_SYSTEM)
def chosen_transactions(request: Request) -> HttpResponse:
    """The first post shows the rows. The second names those that were shown by seq, whatever has their ids by then."""
    typed, reason = request.POST.get("ids", ""), request.POST.get("reason", "")
    try:
        if shown := request.POST.get("shown"):
            taken = take_back_rows(request.user, _numbers(shown), reason)
            messages.success(request, f"Took back {count(taken, 'transaction')}.")
            return redirect_to_source("taken_back", source_choice(request)[0])
        ids = list(dict.fromkeys(filter(None, map(str.strip, typed.splitlines()))))
        chosen = future_rows() if "future" in request.POST else chosen_rows(ids, source_choice(request)[0])
    except InputError as error:
        messages.error(request, str(error))
        return _render_list(request, typed, reason)
    return _confirmation(request, chosen, reason)


@page(Permission.READ_SYSTEM)
def taken_back_list(request: Request) -> HttpResponse:
    return _render_list(request)


@action(Permission.MANAGE_SYSTEM)
def restore(request: Request, seq: int) -> HttpResponse:
    with flash_input_errors(request):
        restore_row(request.user, get_object_or_404(Transaction.with_voided, pk=seq))
        messages.success(request, "The transaction stands again.")
    return back(request, "taken_back")


def _numbers(text: str) -> list[int]:
    numbers = text.split()
    if len(numbers) > MOST_CHOSEN or not all(each.isascii() and each.isdigit() and len(each) < 19 for each in numbers):
        raise InputError("The transactions to take back can't be read. Choose them again.")
    return list(map(int, numbers))


def _confirmation(request: Request, chosen: QuerySet[Transaction], reason: str) -> HttpResponse:
    seqs = list(chosen.order_by("seq").values_list("seq", flat=True)[:MOST_CHOSEN])
    chosen = Transaction.objects.filter(seq__in=seqs)
    context = {
        "rows": chosen.order_by("time")[:ROWS_SHOWN],
        "source": source_choice(request)[0],
        "number": len(seqs),
        "shown": " ".join(map(str, seqs)),
        "amount": chosen.aggregate(total=Sum("base_amount", default=0))["total"],
        "in_alerts": AlertItem.objects.filter(pk__in=seqs).count(),
        "reason": reason,
    }
    return render(request, "frontend/data/take_back.html", context)


def _render_list(request: Request, typed: str = "", reason: str = "") -> HttpResponse:
    source, sources = source_choice(request)
    voided = paged(request, taken_back_rows().filter(source=source_pk(source)).order_by("external_id", "seq"))
    restorable = restorable_seqs(voided)
    context = {
        "source": source,
        "sources": sources,
        "page": voided,
        "rows": [(row, row.seq in restorable) for row in voided],
        "typed": typed,
        "reason": reason,
    }
    return render(request, "frontend/data/taken_back.html", context)
