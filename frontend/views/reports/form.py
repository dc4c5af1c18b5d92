"""The filing form, with each problem beside its field."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.roles import Permission
from frontend.views.common import Request, action, page, paged, posted_number
from frontend.views.reports.common import attempt, find_report, report_page
from frontend.views.reports.fields import form_inputs, pick, posted_changes, reworded
from frontend.views.reports.fincen_parts import fincen_parts, posted_ip_addresses
from frontend.views.reports.institutions import posted_institution
from graphml.humanize import money, some_of
from investigations.models import Report
from investigations.reports import actions
from investigations.reports.access import READERS
from investigations.reports.contents import Contents
from investigations.reports.filer_change import change_institution, institutions_for
from investigations.reports.form import codes
from investigations.reports.form.details import Details, Person
from investigations.reports.form.dollars import amounts_by_currency, needed_rates
from investigations.reports.form.subjects import parties_in

SUBJECTS_PER_PAGE = 20
MOST_OFFERED = 500
MOST_NAMED = 10
WITHOUT_A_FIELD = ("narrative", "subjects", "activity.amount", "activity.dates", "activity.ip_addresses")
PERSON_FIELDS = (
    *("kind", "last_name", "first_name", "middle_name", "street", "city", "state", "zip"),
    *("country", "phone", "email", "birth_date", "tin", "tin_type", "account", "occupation"),
    *("relationship", "other_relationship", "insider_status", "insider_until"),
)


@page(*READERS)
def form(request: Request, pk: UUID) -> HttpResponse:
    return _form_page(request, pk, 200, {}, {})


@action(Permission.DRAFT_REPORTS)
def save_form(request: Request, pk: UUID) -> HttpResponse:
    """Whichever button was pressed, what was typed is saved first."""
    report = find_report(request, pk)
    activity, subjects = _typed(request, report)

    @transaction.atomic
    def save() -> HttpResponse:
        revision = posted_number(request, "revision")
        saved = actions.edit_form(request.user, report, revision, activity, subjects)
        if filer := posted_institution(request):
            saved = change_institution(request.user, saved, filer, saved.revision if activity or subjects else revision)
        if not (then := request.POST.get("then")):
            messages.success(request, "The form is saved.")
            return redirect(f"{reverse('report_form', args=[pk])}?{request.GET.urlencode()}")
        if then == "stay":
            # The page's script saves before another button acts. A page that missed a change stays stale.
            now = {"revision": saved.revision, "version": saved.version}
            return JsonResponse(now if revision == report.revision else {})
        _change_subjects(request, saved, then)
        return redirect(f"{reverse('report_form', args=[pk])}?{request.GET.urlencode()}#subjects")

    return attempt(request, save, lambda status: _form_page(request, pk, status, activity, subjects))


def _typed(request: Request, report: Report) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Only what this person changed, so that saving again after a clash keeps the other person's changes."""
    version = get_object_or_404(report.versions, number=posted_number(request, "version"))
    seen, posted = Details.model_validate_json(version.details), request.POST
    activity = posted_changes(posted, seen.activity, "activity.")
    if report.is_fincen and set(types := posted.getlist("activity.types")) != set(seen.activity.types):
        activity["types"] = sorted(set(types))
    sheet = Contents(report).stored_sheet
    activity |= posted_ip_addresses(posted, sheet, seen)
    rates = needed_rates(sheet, seen.activity)
    edited = {name: posted_changes(posted, rate, f"activity.rates.{name}.") for name, rate in rates.items()}
    if any(edited.values()):
        kept = seen.activity.rates | rates  # a currency may come back with the next evidence
        activity["rates"] = {name: rate.model_dump() | edited.get(name, {}) for name, rate in kept.items()}
    subjects = {each.key: posted_changes(posted, each.person, f"subjects.{each.key}.") for each in seen.subjects}
    return activity, {key: values for key, values in subjects.items() if values}


def _change_subjects(request: Request, report: Report, then: str) -> None:
    match then.split(":"):
        case ["add"] if not request.POST.get("entity"):
            actions.add_subject(request.user, report, {})
        case ["add"]:
            actions.set_standing(request.user, report, posted_number(request, "entity"), "subject")
        case ["kind", "individual" | "organization" as kind]:
            kinds = {key: {"kind": kind} for key in _undecided(Contents(report).details)}
            actions.edit_form(request.user, report, report.revision, subjects=kinds)
        case ["relationship", "customer" | "none" as relationship]:
            related = {key: {"relationship": relationship} for key in _unrelated(Contents(report).details)}
            actions.edit_form(request.user, report, report.revision, subjects=related)
        case ["required_text"]:
            actions.add_required_text(request.user, report, report.revision)
        case ["remove", key]:
            actions.remove_subject(request.user, report, key)
        case ["victim" | "neither" as standing, entity] if entity.isdecimal():
            details, party = Contents(report).details, int(entity[:20])
            actions.set_standing(request.user, report, party, standing)
            if standing == "neither" and details.standings.get(party) == "victim" and party in details.former_subjects:
                actions.set_standing(request.user, report, party, "subject")  # it undoes "This is a victim"
        case _:
            raise BadRequest("That is no change of subjects.")


def _undecided(details: Details) -> list[str]:
    return [each.key for each in details.subjects if each.person.last_name and not each.person.kind]


def _unrelated(details: Details) -> list[str]:
    return [each.key for each in details.subjects if not each.person.relationship]


def _fields_of(person: Person) -> list[str]:
    return [name for name in PERSON_FIELDS if name not in person.unasked]


def _form_page(
    request: Request, pk: UUID, status: int, activity: dict[str, Any], subjects: dict[str, dict[str, Any]]
) -> HttpResponse:
    contents = Contents(find_report(request, pk))
    details, sheet, problems = contents.details, contents.sheet, contents.problems
    troubled = {field.split(".")[1] for field in problems if field.startswith("subjects.")}
    # Those that need work come first, so that none hides on a later page.
    subject_page = paged(
        request, sorted(details.subjects, key=lambda each: each.key not in troubled), SUBJECTS_PER_PAGE
    )
    taken = {each.entity for each in details.subjects} | {member.party.id for member in sheet.victims}
    sums = amounts_by_currency(sheet)
    roles = {member.party.id: member.role for member in sheet.subjects}
    regime = contents.regime
    offered = [party for party in parties_in(sheet).values() if party.id not in taken]
    spared = sheet.presumed_roles.keys() - details.standings.keys()
    return report_page(
        request,
        contents,
        "form",
        status,
        filers=institutions_for(contents.report),
        activity=reworded(form_inputs(details.activity, "activity.", problems, activity), regime.wording),
        groups=codes.ACTIVITY_GROUPS,
        types=activity.get("types", details.activity.types),
        types_problem=problems.get("activity.types"),
        rates=[
            (
                money(sums[name], name),
                form_inputs(rate, f"activity.rates.{name}.", problems, activity.get("rates", {}).get(name, {})),
            )
            for name, rate in needed_rates(sheet, details.activity).items()
        ],
        page=subject_page,
        subjects=[
            (
                each,
                roles.get(each.entity),
                pick(
                    reworded(
                        form_inputs(each.person, f"subjects.{each.key}.", problems, subjects.get(each.key, {})),
                        regime.wording,
                    ),
                    _fields_of(each.person) if contents.report.is_fincen else regime.person_fields,
                ),
                each.key in troubled,
                each.key in troubled or each.key in subjects or len(details.subjects) == 1,
            )
            for each in subject_page
        ],
        unrelated=contents.report.is_fincen and len(_unrelated(details)),
        undecided=len(_undecided(details)),
        victims=sheet.victims[:MOST_OFFERED],
        offered=offered[:MOST_OFFERED],
        spared=some_of([sheet.named(party) for party in offered if party.id in spared], MOST_NAMED),
        institution_problems=sum(field.startswith("institution.") for field in problems),
        other_problems=[problems[key] for key in WITHOUT_A_FIELD if key in problems],
        **fincen_parts(contents, {each.key for each in subject_page}, activity),
    )
