"""The filing institutions. A report names one, and takes a copy of its details at approval.

They are settings, which admins see too: no answer or audit entry of theirs depends on whether a report exists.
"""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission
from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import FilingInstitution, Policy, Report
from investigations.reports.form.details import Institution
from investigations.reports.regime import details_of, regime_of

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


def may_edit_institution(user: User) -> bool:
    return any(map(user.may, EDITORS))


@transaction.atomic
def save_institution(actor: User | None, values: Mapping[str, Any]) -> Institution:
    """Change the default institution. If there is none, add one that files with FinCEN."""
    _lock(actor)
    if (filer := default_institution()) is not None:
        return details_of(edit_institution(actor, filer, values))
    if any(values.values()):
        filer = _store(actor, FilingInstitution(details="{}"), values)
    return details_of(filer)


@transaction.atomic
def edit_institution(actor: User | None, filer: FilingInstitution, values: Mapping[str, Any]) -> FilingInstitution:
    _lock(actor)
    return _store(actor, FilingInstitution.objects.get(pk=filer.pk), values)


def _lock(actor: User | None) -> None:
    if actor is not None and not may_edit_institution(actor):
        raise PermissionDenied("Only an approver or an admin may change the filing institutions.")
    Policy.lock()


def _store(actor: User | None, filer: FilingInstitution, values: Mapping[str, Any]) -> FilingInstitution:
    regime, old = regime_of(filer), details_of(filer)
    if foreign := [name for name in values if name not in regime.institution_fields]:
        raise InputError(f"This kind of institution has no field “{foreign[0]}”.")
    new = old.changed(values)
    if changed := [name for name, value in new if value != getattr(old, name)]:
        filer.details = regime.institution_json(new)
        filer.save()
        Report.objects.filter(filer=None).update(filer=filer)
        audit.record(actor, "institution.saved", filer, changed=changed)
    return filer
