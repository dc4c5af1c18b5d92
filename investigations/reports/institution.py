"""The filing institution's details: entered once, and copied into each report at its approval."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission
from investigations.models import FilingInstitution, Policy
from investigations.reports.form.details import Institution

EDITORS = (Permission.APPROVE_REPORTS, Permission.MANAGE_SYSTEM)


def current_institution() -> Institution:
    row = FilingInstitution.objects.first()
    return Institution.model_validate_json(row.details) if row else Institution()


def may_edit_institution(user: User) -> bool:
    return any(map(user.may, EDITORS))


@transaction.atomic
def save_institution(actor: User | None, values: Mapping[str, Any]) -> Institution:
    """Change the fields given. This is a setting, so neither it nor its audit entry tells of any report."""
    if actor is not None and not may_edit_institution(actor):
        raise PermissionDenied("Only an approver or an admin may change the institution's details.")
    Policy.lock()
    old = current_institution()
    new = old.changed(values)
    if changed := [name for name, value in new if value != getattr(old, name)]:
        row, _ = FilingInstitution.objects.update_or_create(pk=1, defaults={"details": new.model_dump_json()})
        audit.record(actor, "institution.saved", row, changed=changed)
    return new
