"""Opening, editing, closing and merging cases, and adding notes and files. Each checks the role, writes and audits."""

import hashlib
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from accounts import audit
from accounts.encryption import encrypt_file
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.humanize import count
from investigations.alerts.assignment import hand_over_alerts, lock_alert, take_alert
from investigations.alerts.titles import alert_title
from investigations.cases.closed_cases import reopen
from investigations.errors import StaleError
from investigations.models import Alert, Attachment, Case, Note, Policy
from investigations.reports.actions import follow_merge
from scoring.typed_text import checked_text

LONGEST_TITLE = 200
LONGEST_NOTE = 10_000
LONGEST_REASON = 1000
LARGEST_ATTACHMENT = 10 * 2**20


@transaction.atomic
def open_case(actor: User, alert: Alert, title: str = "") -> Case:
    require(actor, Permission.WORK_CASES)
    title = checked_text(title, "title", LONGEST_TITLE, required=False)
    alert = _ready_for_a_case(actor, alert)
    case = Case.objects.create(title=title or alert_title(alert)[:LONGEST_TITLE], owner=actor)
    case.alerts.add(alert)
    audit.record(actor, "case.opened", case, alert=alert.pk)
    return case


@transaction.atomic
def add_to_case(actor: User, case: Case, alert: Alert) -> Case:
    case = _lock_for_edit(actor, case)
    case.alerts.add(_ready_for_a_case(actor, alert))
    audit.record(actor, "case.alert_added", case, alert=alert.pk)
    return case


@transaction.atomic
def remove_from_case(actor: User, case: Case, alert: Alert) -> Case:
    case = _lock_for_edit(actor, case)
    held = set(case.alerts.exclude(state=Alert.State.MERGED).values_list("pk", flat=True))
    if alert.pk not in held:
        raise StaleError(f"Alert {alert.pk} is not in case {case.pk}.")
    if len(held) == 1:
        raise InputError("A case keeps at least one alert. Close it, or merge it into another.")
    case.alerts.remove(alert)
    audit.record(actor, "case.alert_removed", case, alert=alert.pk)
    return case


@transaction.atomic
def edit_case(
    actor: User,
    case: Case,
    revision: int,
    title: str | None = None,
    owner: User | None = None,
    status: str | None = None,
) -> Case:
    """Change the title, the owner, or whether it is open or waiting, as of the `revision` seen."""
    case = _lock_for_edit(actor, case, revision)
    if status not in (None, *Case.ACTIVE):
        raise InputError("An edit sets the status to open or waiting. Closing and merging are actions of their own.")
    if owner and owner != case.owner and not owner.may(Permission.WORK_CASES):
        raise InputError(f"{owner} may not work cases.")
    wanted = {"title": None if title is None else checked_text(title, "title", LONGEST_TITLE)}
    changes = {
        name: value
        for name, value in (wanted | {"owner": owner, "status": status}).items()
        if value not in (None, getattr(case, name))
    }
    if changes:
        details = {name: [str(getattr(case, name)), str(value)] for name, value in changes.items()}
        handed_to = _hand_over(actor, case, owner or case.owner)
        audit.record(actor, "case.edited", case, changes=details, **handed_to)
        _change(case, **changes)
    return case


@transaction.atomic
def close_case(actor: User, case: Case, revision: int, reason: str) -> Case:
    case = _lock_for_edit(actor, case, revision)
    reason = checked_text(reason, "conclusion", LONGEST_REASON)
    if undecided := case.alerts.filter(state=Alert.State.OPEN).count():
        raise InputError(f"Case {case.pk} still has {count(undecided, 'alert')} to decide.")
    audit.record(actor, "case.closed", case, reason=reason)
    return _change(case, status=Case.Status.CLOSED)


@transaction.atomic
def reopen_case(actor: User, case: Case, reason: str = "") -> Case:
    """Anyone who works cases may, since news of a closed case can reach anyone. It keeps its owner."""
    case = _lock_case(actor, case)
    if case.is_active:
        raise StaleError(f"Case {case.pk} is open already.")
    return reopen(actor, case, checked_text(reason, "reason", LONGEST_REASON, required=False))


@transaction.atomic
def merge_case(actor: User, case: Case, into: Case, revision: int) -> Case:
    """Move all that a case holds to another, which is returned."""
    case = _lock_for_edit(actor, case, revision)
    if case.pk == into.pk:
        raise InputError("A case can't be merged into itself.")
    into = _active(_lock_case(actor, into))
    handed_to = _hand_over(actor, case, into.owner)
    into.alerts.add(*case.alerts.all())
    case.alerts.clear()
    for held in (case.notes, case.attachments, case.snapshots):
        held.update(case=into)
    case.absorbed.update(merged_into=into)
    follow_merge(case, into, actor)
    audit.record(actor, "case.merged", case, into=into.pk, **handed_to)
    _change(case, status=Case.Status.MERGED, merged_into=into)
    return _change(into)


@transaction.atomic
def add_note(actor: User, case: Case, text: str) -> Note:
    case = _active(_lock_case(actor, case))
    note = Note.objects.create(case=case, author=actor, text=checked_text(text, "note", LONGEST_NOTE))
    audit.record(actor, "case.note_added", case, note=note.pk)
    return note


@transaction.atomic
def add_attachment(actor: User, case: Case, file: "UploadedFile[bytes]") -> Attachment:
    require(actor, Permission.WORK_CASES)
    name = checked_text("".join(filter(str.isprintable, file.name or "")), "file name", 255)
    content = file.read(LARGEST_ATTACHMENT + 1)
    if len(content) > LARGEST_ATTACHMENT:
        raise InputError(f"{name} is larger than the limit of {LARGEST_ATTACHMENT // 2**20} MB.")
    if not content:
        raise InputError(f"{name} is empty.")
    case, digest = _active(_lock_case(actor, case)), hashlib.sha256(content).hexdigest()
    sealed = encrypt_file(content)
    stored = case.attachments.create(author=actor, name=name, size=len(content), sha256=digest, content=sealed)
    audit.record(actor, "case.file_attached", case, attachment=stored.pk, name=name, size=stored.size, sha256=digest)
    return stored


def may_manage(user: User, case: Case) -> bool:
    return user.may(Permission.WORK_CASES if case.owner_id == user.pk else Permission.MANAGE_QUEUES)


def may_hand_over(user: User, case: Case) -> bool:
    """An owner sees the case's reports, so nobody who may not see them chooses the owner."""
    return may_manage(user, case) and (case.owner_id == user.pk or user.may(Permission.APPROVE_REPORTS))


def _hand_over(actor: User, case: Case, to: User) -> dict[str, str]:
    """Returns the audit entry's detail that names a new owner, who gets a notice from it."""
    if to == case.owner:
        return {}
    if not may_hand_over(actor, case):
        raise PermissionDenied("Only its owner or an approver may give a case to someone else.")
    hand_over_alerts(actor, case, to)
    return {"handed_to": to.username}


def _lock_case(actor: User, case: Case) -> Case:
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    case = Case.objects.select_related("owner").get(pk=case.pk)
    if case.merged_into_id:
        raise StaleError(f"Case {case.pk} has been merged into case {case.merged_into_id}.")
    return case


def _active(case: Case) -> Case:
    if not case.is_active:
        raise StaleError(f"Case {case.pk} is closed. Reopen it first.")
    return case


def _lock_for_edit(actor: User, case: Case, revision: int | None = None) -> Case:
    case = _lock_case(actor, case)
    if revision not in (None, case.revision):
        raise StaleError(f"Case {case.pk} has changed since you opened it. Check it, then try again.")
    if not may_manage(actor, case):
        raise PermissionDenied(f"Case {case.pk} belongs to {case.owner}. Ask them, an approver or an admin.")
    return _active(case)


def _change(case: Case, **values: Any) -> Case:
    for name, value in values.items():
        setattr(case, name, value)
    case.revision += 1
    case.save()
    return case


def _ready_for_a_case(actor: User, alert: Alert) -> Alert:
    alert = lock_alert(alert)
    if case := alert.cases.first():
        raise StaleError(f"Alert {alert.pk} is already in case {case.pk}.")
    return take_alert(actor, alert) if alert.is_open else alert
