"""Opening an alert or a case by hand, as for a complaint or a police request."""

from collections.abc import Sequence

from django.db import transaction as database
from django.db.models import F

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.alert_generation.context import NEARBY, AlertContext, read_alert_context
from investigations.alert_generation.grouping import open_alerts_on
from investigations.alert_generation.priority import MOST_NEARBY, recount_closed, update_priorities
from investigations.alert_generation.subjects import AlertSubject, entity_subject, plain_subject
from investigations.alerts.assignment import LONGEST_NOTE, take_alert
from investigations.cases.actions import open_case
from investigations.errors import StaleError
from investigations.graph.history_queries import newest_seqs
from investigations.models import UPHELD, Alert, AlertItem, Case, Policy
from investigations.transactions import TransactionRow, alerts_containing, load_rows, seqs_in_alerts
from scoring.models import FIRST_SOURCE, Entity, Transaction
from scoring.sources.mappings import installation_schema
from scoring.typed_text import checked_text

OPEN = Alert.State.OPEN


def open_alert_on(
    actor: User, *, entity: Entity | None = None, transaction: Transaction | None = None, reason: str
) -> Alert:
    """If the subject has an open alert, that one gets the reason. Either way it stays until someone decides it."""
    seqs, context = _concerned(actor, entity, transaction)
    with database.atomic():
        alert = _open(actor, entity, seqs, context, reason)
        if not alert.is_open:
            raise StaleError(
                f"This was already decided as {alert.verdict}, in alert {alert.pk}. A case can still be opened."
            )
        return alert


def open_case_on(
    actor: User, *, entity: Entity | None = None, transaction: Transaction | None = None, reason: str
) -> tuple[Alert, Case]:
    """Such an alert, and the case around it: the one that it is in, or a new one."""
    seqs, context = _concerned(actor, entity, transaction)
    with database.atomic():
        alert = _open(actor, entity, seqs, context, reason)
        return alert, alert.cases.order_by("pk").last() or open_case(actor, alert)


def open_alert_on_rows(actor: User, rows: Sequence[TransactionRow], context: AlertContext, reason: str) -> Alert:
    """One new alert for them all, whoever paid. None may be in an open alert, and the caller holds `Policy.lock()`."""
    return _file(actor, Alert.objects.create(kind=Alert.Kind.SELECTION), rows, context, reason)


def _concerned(actor: User, entity: Entity | None, transaction: Transaction | None) -> tuple[list[int], AlertContext]:
    """Read before the database is locked, since the history has a lock of its own."""
    require(actor, Permission.WORK_CASES)
    if transaction and not entity:
        seqs = [transaction.seq]
    elif entity and not transaction:
        seqs = newest_seqs(entity.pk, MOST_NEARBY)
    else:
        raise InputError("Name either an entity or a transaction.")
    beside = seqs_in_alerts(alerts_containing(seqs))  # in the alerts that may lose some of them
    return seqs, read_alert_context({*seqs, *beside}, [entity.pk] if entity else [])


def _open(actor: User, entity: Entity | None, seqs: list[int], context: AlertContext, reason: str) -> Alert:
    reason = checked_text(reason, "reason", LONGEST_NOTE)
    Policy.lock()
    rows = [row for row in load_rows(seqs) if not row.voided]
    if not (entity or rows):
        raise StaleError("This transaction was taken back, so no alert can be opened on it.")
    alert, work = _on_entity(entity, rows) if entity else _on_transaction(rows[0])
    on: dict[str, object] = {"entity": entity.pk} if entity else {"transaction": rows[0].external_id}
    if not entity and rows[0].source.pk != FIRST_SOURCE:
        on["source"] = rows[0].source.name
    return _file(actor, alert, work, context, reason, **on)


def _file(
    actor: User, alert: Alert, work: Sequence[TransactionRow], context: AlertContext, reason: str, **on: object
) -> Alert:
    items = [AlertItem(transaction_id=row.seq, alert=alert, raises=False) for row in work]
    AlertItem.objects.bulk_create(
        items, update_conflicts=True, unique_fields=["transaction"], update_fields=["alert", "verdict"]
    )
    recount_closed({row.alert_id for row in work if row.alert_id}, context)
    audit.record(actor, "alert.opened", alert, reason=reason, transactions=len(work), **on)
    if not alert.is_open:
        return alert
    reasons = "\n".join(dict.fromkeys(filter(None, [*alert.opened_for.split("\n"), *reason.split("\n")])))
    Alert.objects.filter(pk=alert.pk).update(
        opened_by=alert.opened_by or actor, opened_for=reasons, revision=F("revision") + int(bool(work))
    )
    update_priorities([alert.pk], context)
    alert.refresh_from_db()
    return take_alert(actor, alert) if alert.holder is None and not alert.escalated_at else alert


def _on_transaction(row: TransactionRow) -> tuple[Alert, Sequence[TransactionRow]]:
    """One that was passed as legitimate is reviewed again. It is filed as a suspicious one would be."""
    if row.alert_id and (row.alert_state == OPEN or row.verdict in UPHELD):
        return Alert.objects.get(pk=row.alert_id), []
    subject = (
        AlertSubject(Alert.Kind.RING, ring_id=row.ring_id) if row.ring_id else plain_subject(row, installation_schema())
    )
    return open_alerts_on([subject]).get(subject) or Alert.objects.create(**subject._asdict()), [row]


def _on_entity(entity: Entity, rows: Sequence[TransactionRow]) -> tuple[Alert, Sequence[TransactionRow]]:
    """The work is its last 30 days of activity but for what an open alert has and what a verdict upheld.

    What was passed is reviewed again: the disputed payment may be among it.
    """
    recent = [row for row in rows if row.time >= rows[-1].time - NEARBY]
    work = [row for row in recent if row.alert_state != OPEN and row.verdict not in UPHELD]
    if alert := Alert.objects.filter(state=OPEN, entity=entity).first():
        return alert, work
    open_last = sorted(recent, key=lambda row: row.alert_state == OPEN)
    holders = [row.alert_id for row in open_last if row.alert_id]
    if holders and not work:
        return Alert.objects.get(pk=holders[-1]), []
    subject = entity_subject(entity.pk, recent, installation_schema())
    return Alert.objects.create(**subject._asdict()), work
