"""The filing institutions. A report names one, and takes a copy of its details at approval.

They are settings, which admins see too: no answer or audit entry of theirs depends on whether a report exists.
"""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import Confirmation, FilingInstitution, Policy, Report
from investigations.reports.contents import Contents
from investigations.reports.form.details import Institution
from investigations.reports.form.subjects import reconcile_subjects
from investigations.reports.regime import details_of, regime_of
from investigations.reports.versions import set_contents

EDITORS = (Permission.APPROVE_REPORTS, Permission.MANAGE_SYSTEM)


def institutions_in_use() -> QuerySet[FilingInstitution]:
    return FilingInstitution.objects.filter(retired=False).order_by("pk")


def default_institution() -> FilingInstitution | None:
    """The oldest in use, so that adding another changes nothing for a program that names none."""
    return institutions_in_use().first()


def current_institution() -> Institution:
    return details_of(default_institution())


def institution_to_file(chosen: FilingInstitution | None) -> FilingInstitution | None:
    """The one that a new report may take. Call it under the lock."""
    if chosen is None:
        return default_institution()
    if (filer := institutions_in_use().filter(pk=chosen.pk).first()) is None:
        raise StaleError(f"{chosen} is retired. Choose another institution.")
    return filer


def put_filer(report: Report, filer: FilingInstitution | None) -> None:
    """Give an unapproved report that institution's deadline and limits."""
    report.filer = filer
    contents = Contents(report)
    set_contents(report, *reconcile_subjects(contents.stored_sheet, contents.details))


def may_edit_institution(user: User) -> bool:
    return any(map(user.may, EDITORS))


@transaction.atomic
def save_institution(actor: User | None, values: Mapping[str, Any]) -> Institution:
    """Change the default institution. If there is none, add one that files with FinCEN."""
    _lock(actor)
    if (filer := default_institution()) is not None:
        return details_of(edit_institution(actor, filer, values))
    if any(values.values()):
        filer = _store(actor, FilingInstitution(details="{}"), values, "added")
    return details_of(filer)


@transaction.atomic
def add_institution(actor: User | None, regime: str, values: Mapping[str, Any]) -> FilingInstitution:
    """Its regime is for good, since amendments go where their prior went."""
    _lock(actor)
    if regime not in FilingInstitution.Regime.values:
        raise InputError(f"An institution's regime is one of: {', '.join(FilingInstitution.Regime.values)}.")
    if not str(values.get("name", "")).strip():
        raise InputError("Give the institution's legal name.")
    return _store(actor, FilingInstitution(regime=regime, details="{}"), values, "added")


@transaction.atomic
def edit_institution(actor: User | None, filer: FilingInstitution, values: Mapping[str, Any]) -> FilingInstitution:
    _lock(actor)
    return _store(actor, FilingInstitution.objects.get(pk=filer.pk), values, "saved")


@transaction.atomic
def set_retired(actor: User | None, filer: FilingInstitution, retired: bool) -> FilingInstitution:
    """A retired institution takes no new report, but still files, amends and continues those that were approved."""
    _lock(actor)
    filer = FilingInstitution.objects.get(pk=filer.pk)
    if filer.retired == retired:
        return filer
    if retired and not institutions_in_use().exclude(pk=filer.pk).exists():
        raise InputError("This is the only institution in use. Add the one that replaces it first.")
    if not retired:
        _require_own_name(filer)
    filer.retired = retired
    filer.save()
    audit.record(actor, "institution.retired" if retired else "institution.restored", filer)
    return filer


def _lock(actor: User | None) -> None:
    if actor is not None and not may_edit_institution(actor):
        raise PermissionDenied("Only an approver or an admin may change the filing institutions.")
    Policy.lock()


def _store(actor: User | None, filer: FilingInstitution, values: Mapping[str, Any], action: str) -> FilingInstitution:
    regime, old = regime_of(filer), details_of(filer)
    if foreign := [name for name in values if name not in regime.institution_fields]:
        raise InputError(f"A “{filer.regime}” institution has no field “{foreign[0]}”.")
    new = old.changed(values)
    if changed := [name for name, value in new if value != getattr(old, name)]:
        filer.details = regime.institution_json(new)
        if not filer.retired:
            _require_own_name(filer)
        filer.save()
        _take_over_unnamed(filer)
        _reopen_reviews(filer, [getattr(old, name) for name in changed])
        audit.record(actor, f"institution.{action}", filer, changed=changed)
    return filer


def _require_own_name(filer: FilingInstitution) -> None:
    """People choose by name, and a form that is sent twice must add one institution."""
    others = institutions_in_use().filter(regime=filer.regime).exclude(pk=filer.pk)
    if any(other.name.casefold() == filer.name.casefold() for other in others):
        raise InputError(f"Another institution in use is already called “{filer.name}”.")


def _take_over_unnamed(filer: FilingInstitution) -> None:
    """Reports that were started before there was any institution go to the first."""
    if filer.is_fincen:
        Report.objects.filter(filer=None).update(filer=filer)
    for report in Report.objects.filter(filer=None):
        put_filer(report, filer)
        report.revision += 1
        report.save()


def _reopen_reviews(filer: FilingInstitution, replaced: list[str]) -> None:
    """Nobody approves details that they haven't seen, or on a tick for a sentence that quotes the old ones."""
    reports = Report.objects.filter(filer=filer)
    reports.filter(state=Report.State.IN_REVIEW).update(revision=F("revision") + 1)
    ticks = Confirmation.objects.filter(report__in=reports.filter(state__in=Report.OPEN), version=F("report__version"))
    for value in filter(None, replaced):
        ticks.filter(text__icontains=value).delete()
