"""The filing institutions' page. `?id=` chooses one, `?new=` the regime of one to add, and neither the default."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from frontend.views.common import Request, action, page
from frontend.views.reports.common import attempt
from frontend.views.reports.fields import form_inputs, pick, posted_changes, reworded
from investigations.models import FilingInstitution
from investigations.reports import institution as institutions
from investigations.reports.access import READERS
from investigations.reports.form.details import ADDRESS_FIELDS, TRANSMITTER_FIELDS
from investigations.reports.plain.form import INSTITUTION_GROUPS
from investigations.reports.regime import details_of, regime_of

FINCEN_GROUPS = {
    "Institution": ("name", "tin", "organization", "other_organization", "regulator"),
    "Address": ADDRESS_FIELDS,
    "Contacts": ("contact_office", "contact_phone", "transmitter_contact"),
    "Transmitter, only if another company sends your files": tuple(f"transmitter_{n}" for n in TRANSMITTER_FIELDS),
}


@page(*institutions.EDITORS, *READERS)
def institution(request: Request) -> HttpResponse:
    return _page(request, 200)


@action(*institutions.EDITORS)
def store(request: Request) -> HttpResponse:
    """Whichever button was pressed, what was typed is saved first."""
    user, shown, then = request.user, _shown(request), request.POST.get("then")
    values = posted_changes(request.POST, details_of(shown), "")

    @transaction.atomic
    def save() -> HttpResponse:
        if shown.pk is None:
            filer = institutions.add_institution(user, shown.regime, values)
        else:
            filer = institutions.edit_institution(user, shown, values)
        if then in ("retire", "restore"):
            institutions.set_retired(user, filer, then == "retire")
        done = {"retire": f"{filer} is retired.", "restore": f"{filer} is in use again."}
        messages.success(request, done.get(then or "", "The institution's details are saved."))
        return redirect(f"{reverse('institution')}?id={filer.pk}")

    return attempt(request, save, lambda status: _page(request, status))


def posted_institution(request: Request) -> FilingInstitution | None:
    return _find(pk) if (pk := request.POST.get("institution")) else None


def _find(pk: str) -> FilingInstitution:
    if not (pk.isascii() and pk.isdecimal() and len(pk) < 19):
        raise Http404
    return get_object_or_404(FilingInstitution, pk=pk)


def _shown(request: Request) -> FilingInstitution:
    """Unsaved, if it is still to be added."""
    if "id" in request.GET:
        return _find(request.GET["id"])
    if "new" not in request.GET and (default := institutions.default_institution()):
        return default
    if (regime := request.GET.get("new", FilingInstitution.Regime.FINCEN)) not in FilingInstitution.Regime.values:
        raise Http404
    return FilingInstitution(regime=regime, details="{}")


def _page(request: Request, status: int) -> HttpResponse:
    shown = _shown(request)
    regime, details = regime_of(shown), details_of(shown)
    problems = regime.institution_problems(details) if shown.pk else {}
    found = reworded(form_inputs(details, "", problems, request.POST), regime.wording)
    groups = FINCEN_GROUPS if shown.is_fincen else INSTITUTION_GROUPS
    context = {
        "shown": shown,
        "institutions": FilingInstitution.objects.order_by("retired", "pk"),
        "regimes": FilingInstitution.Regime.choices,
        "editing": institutions.may_edit_institution(request.user),
        "problems": problems,
        "groups": [(heading, pick(found, names)) for heading, names in groups.items()],
    }
    return render(request, "frontend/reports/institution.html", context, status=status)
