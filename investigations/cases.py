"""What an analyst does with a case. Each action checks the role, writes and audits in one transaction."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from investigations.alerts import as_it_stands, take_alert
from investigations.checks import StaleError, checked_text
from investigations.models import Alert, Case, Note
from investigations.naming import alert_title

LONGEST_TITLE = 200
LONGEST_NOTE = 10_000


@transaction.atomic
def open_case(actor: User, alert: Alert) -> Case:
    require(actor, Permission.WORK_CASES)
    alert = _ready_for_a_case(actor, alert)
    case = Case.objects.create(title=alert_title(alert)[:LONGEST_TITLE], owner=actor)
    case.alerts.add(alert)
    audit.record(actor, "case.opened", case, alert=alert.pk)
    return case


@transaction.atomic
def add_to_case(actor: User, case: Case, alert: Alert) -> None:
    require(actor, Permission.WORK_CASES if case.owner_id == actor.pk else Permission.MANAGE_QUEUES)
    case.alerts.add(_ready_for_a_case(actor, alert))
    audit.record(actor, "case.alert_added", case, alert=alert.pk)


@transaction.atomic
def add_note(actor: User, case: Case, text: str) -> Note:
    require(actor, Permission.WORK_CASES)
    note = Note.objects.create(case=case, author=actor, text=checked_text(text, "note", LONGEST_NOTE))
    audit.record(actor, "case.note_added", case, note=note.pk)
    return note


def _ready_for_a_case(actor: User, alert: Alert) -> Alert:
    alert = as_it_stands(alert)
    if case := alert.cases.first():
        raise StaleError(f"Alert {alert.pk} is already in case {case.pk}.")
    return take_alert(actor, alert) if alert.is_open else alert
