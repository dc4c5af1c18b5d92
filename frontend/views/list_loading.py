"""The page that loads a file into a list. The browser sends the file again after its preview, so none is kept."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.crypto import salted_hmac

from accounts.roles import Permission
from frontend.views.common import Request, action, page
from frontend.views.data.mapping_settings import ENCODINGS
from frontend.views.lists import asked_spellings, entry_terms, term_choices
from graphml.data.formats.compression import EncodingError
from graphml.data.list_file import UnclearColumnError
from graphml.errors import InputError
from graphml.humanize import count
from scoring.decisions.list_loading import ListLoad, load_list, load_named_list
from scoring.imports.encrypted_uploads import on_disk
from scoring.models import NamedList

MOST_BYTES = 20 * 2**20
MOST_SHOWN, MOST_REFUSED = 20, 100
_CHOICES = ("named", "encoding", "choice", "type", "kind", "reason", "priority", "days", "spellings")


def _named(form: QueryDict) -> NamedList | None:
    pk = form.get("named", "")[:18]
    return get_object_or_404(NamedList, pk=int(pk)) if pk.isdecimal() else None


@page(Permission.WORK_CASES)
def choose(request: Request) -> HttpResponse:
    context = {"named": _named(request.GET), "form": request.GET, "encodings": ENCODINGS, "most_bytes": MOST_BYTES}
    return render(request, "frontend/lists/load.html", context | term_choices())


@action(Permission.WORK_CASES)
def load(request: Request) -> HttpResponse:
    """It adds only what was previewed. After another file or choice, it shows a new preview instead."""
    named, token = _named(request.POST), _token(request)
    preview = request.POST.get("confirmed") != token
    try:
        found = _load(request, named, preview)
    except UnclearColumnError as error:
        return render(request, "frontend/lists/preview.html", {"question": error, "choices": error.choices})
    except EncodingError:
        problem = f"The file isn't in that encoding. Choose another under Encoding, such as “{ENCODINGS['cp1252']}”."
        return render(request, "frontend/lists/preview.html", {"problem": problem})
    except InputError as error:
        return render(request, "frontend/lists/preview.html", {"problem": error})
    if preview:
        context = {"load": found, "new": found.new[:MOST_SHOWN], "refused": found.refused[:MOST_REFUSED]}
        chosen = {"choices": found.choices, "choice": request.POST.get("choice")}
        return render(request, "frontend/lists/preview.html", context | chosen | {"token": token})
    rest = f"{len(found.known):,} known already, and {len(found.refused):,} refused."
    messages.success(request, f"{count(len(found.new), 'value')} added, {rest}")
    return HttpResponse(headers={"HX-Redirect": reverse("named_list", args=[named.pk]) if named else reverse("lists")})


def _token(request: Request) -> str:
    """Keyed, since a plain hash of a short file could give away a card's number."""
    choices = [request.POST.get(name) for name in _CHOICES]
    digest = salted_hmac("list file", repr(choices), algorithm="sha256")
    file = request.FILES.get("file")
    for chunk in file.chunks() if file else ():
        digest.update(chunk)
    return digest.hexdigest()


def _load(request: Request, named: NamedList | None, preview: bool) -> ListLoad:
    form, file = request.POST, request.FILES.get("file")
    if (encoding := form.get("encoding", "")) not in ENCODINGS:
        raise BadRequest("encoding is not one of the choices.")
    if file is None or (file.size or 0) > MOST_BYTES:
        raise InputError(f"Choose a file of up to {MOST_BYTES // 2**20} MB.")
    choice = form.get("choice", "")
    with on_disk(file, "The file") as path:
        if named:
            return load_named_list(request.user, named, path, encoding or "utf-8", preview=preview, choice=choice)
        terms, entity_type = entry_terms(form), form.get("type", "")
        return load_list(
            request.user,
            path,
            encoding or "utf-8",
            entity_type,
            *terms,
            preview=preview,
            choice=choice,
            spellings=asked_spellings(form),
        )
