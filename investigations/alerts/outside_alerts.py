"""Bringing in another system's alert, such as a sanctions hit."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.history.schema import Schema
from investigations.activity import RowKey
from investigations.alert_generation.context import NEARBY, read_alert_context
from investigations.alert_generation.grouping import open_alerts_on
from investigations.alert_generation.priority import MOST_NEARBY, recount_closed, update_priorities
from investigations.alert_generation.subjects import AlertSubject, entity_subject, plain_subject
from investigations.alert_generation.triggers import record_hits
from investigations.graph.history_queries import newest_seqs
from investigations.models import LIST_SOURCES, UPHELD, Alert, AlertItem, Policy, Trigger
from investigations.transactions import TransactionRow, alerts_containing, load_rows, seqs_in_alerts
from scoring.decisions.list_patterns import parse_pattern
from scoring.decisions.list_values import listable_value, refuse_other_case
from scoring.errors import StaleError
from scoring.events.entities import store_entities
from scoring.events.log import card_key, locked_log
from scoring.models import FIRST_SOURCE, Entity, Transaction, source_pk
from scoring.priorities import Priority
from scoring.sources.mappings import installation_schema
from scoring.sources.names import source_named
from scoring.typed_text import checked_text

OPEN = Alert.State.OPEN
OWN_SOURCES = ("rule", *LIST_SOURCES)
LONGEST_NAME, LONGEST_REFERENCE, LONGEST_REASON = 60, 200, 1000
MOST_TRANSACTIONS = 1000


class EntityName(NamedTuple):
    type: str
    value: str  # as people write it
    confirmed: bool = False  # it is meant so, though one is known in another case


@dataclass(frozen=True)
class OutsideAlert:
    source: str
    type: str
    priority: int = Priority.HIGH
    reference: str = ""
    reason: str = ""
    typology: str = ""
    entity: int | EntityName | None = None
    transactions: Sequence[str] = ()  # by their ids in the user's data
    transaction_source: str | None = None  # the name of the source that has them, if not the first


def bring_in_alert(actor: User | None, sent: OutsideAlert) -> tuple[Trigger, bool]:
    """Returns its trigger, and whether that is new. Nothing but a verdict closes the alert that holds it."""
    if actor and not actor.may(Permission.WORK_CASES):
        require(actor, Permission.SEND_DATA)
    source = source_pk(source_named(sent.transaction_source))
    entity, named = _entity(sent.entity), _seqs(sent.transactions, source)
    if not (entity or named):
        raise InputError("Name an entity, some transactions, or both.")
    trigger = _trigger(sent, entity, source)
    seqs = named or (newest_seqs(entity.pk, MOST_NEARBY) if entity and entity.pk else [])
    context = read_alert_context({*seqs, *seqs_in_alerts(alerts_containing(seqs))})
    with transaction.atomic():
        Policy.lock()
        if known := Trigger.objects.filter(key=trigger.key).first():
            _check_same(known, trigger, entity, {(source, id) for id in sent.transactions})
            return known, False
        if entity and entity.pk is None:
            with audit.locked(), locked_log():
                entity.pk = store_entities({entity.type: [entity.value]})[entity.type][entity.value]
        schema, rows = installation_schema(), load_rows(seqs)
        rows = [row for row in rows if not row.voided and (named or row.time >= rows[-1].time - NEARBY)]
        if not (entity or rows):
            raise StaleError("The transactions were just taken back.")
        # What was passed as no fraud is reviewed again, since that review didn't know of this.
        work = [row for row in rows if row.alert_state != OPEN and row.verdict not in UPHELD]
        alert = _alert_for(entity, rows, work, schema)
        items = [AlertItem(transaction_id=row.seq, alert=alert, raises=False) for row in work]
        AlertItem.objects.bulk_create(
            items, update_conflicts=True, unique_fields=["transaction"], update_fields=["alert", "verdict"]
        )
        trigger.entity, trigger.alert = entity, alert
        trigger.save()
        record_hits(trigger, named, schema)
        Alert.objects.filter(pk=alert.pk).update(revision=F("revision") + 1, snoozed_until=None)
        details = {"source": trigger.source, "type": trigger.type, "priority": Priority(trigger.priority).word}
        audit.record(actor, "alert.brought_in", alert, reason=trigger.reason, reference=trigger.reference, **details)
        recount_closed({row.alert_id for row in work if row.alert_id}, context)
        update_priorities({alert.pk, *(row.alert_id for row in rows if row.alert_id)}, context)
    return trigger, True


def _entity(named: int | EntityName | None) -> Entity | None:
    """One that no transaction has had yet has no id."""
    if isinstance(named, EntityName):
        names = {"type": named.type, "value": listable_value(named.type, named.value)}
        if parse_pattern(named.type, names["value"]):
            raise InputError("An alert is about one entity, not a range or a domain. Put that on the watch list.")
        if not (stored := Entity.objects.filter(**names).first()) and not named.confirmed:
            refuse_other_case(named.type, names["value"])
        return stored or Entity(**names)
    found = None if named is None else Entity.objects.filter(pk=named).first()
    if named is not None and found is None:
        raise InputError(f"There is no entity {named}.")
    return found


def _seqs(ids: Sequence[str], source: int) -> list[int]:
    if len(ids) > MOST_TRANSACTIONS:
        raise InputError(f"An alert can name {MOST_TRANSACTIONS:,} transactions at most.")
    found = dict(Transaction.objects.of_source(source).filter(external_id__in=ids).values_list("external_id", "seq"))
    if missing := set(ids) - found.keys():
        raise InputError(f"No stored transaction has the id {quoted(min(missing))}, or it was taken back.")
    return sorted(found.values())


def _trigger(sent: OutsideAlert, entity: Entity | None, row_source: int) -> Trigger:
    source, kind = (
        " ".join(checked_text(getattr(sent, name), name, LONGEST_NAME).split()) for name in ("source", "type")
    )
    if source.casefold() in OWN_SOURCES:
        raise InputError(f"The source {quoted(source)} is Ringtrace's own. Give the name of your system.")
    reason = checked_text(sent.reason, "reason", LONGEST_REASON, required=False)
    ids = sorted(set(sent.transactions))
    about = entity and (entity.type, entity.value), ids if row_source == FIRST_SOURCE else (row_source, ids)
    # Keyed, and of the reference as it was sent: two long numbers can both look like cards, and be masked alike.
    identity = source.casefold(), sent.reference or (kind, int(sent.priority), reason, sent.typology, about)
    return Trigger(
        key="outside " + hmac.new(card_key(), repr(identity).encode(), "sha256").hexdigest(),
        source=source,
        type=kind,
        reason=f"{source} reported: {kind}." + (f" {reason}" if reason else ""),
        priority=sent.priority,
        typology=sent.typology,
        reference=checked_text(sent.reference, "reference", LONGEST_REFERENCE, required=False),
    )


def _check_same(known: Trigger, sent: Trigger, entity: Entity | None, rows: set[RowKey]) -> None:
    """Or a second hit under a used reference would be lost in silence."""
    named = set(known.transactions.values_list("transaction__source", "transaction__external_id"))
    about = known.entity and (known.entity.type, known.entity.value), named
    is_same = about == (entity and (entity.type, entity.value), rows)
    if not is_same or (known.type, known.priority) != (sent.type, sent.priority):
        raise StaleError("That reference was used for another alert, or another priority. Give a new one.")


def _alert_for(
    entity: Entity | None, rows: Sequence[TransactionRow], work: Sequence[TransactionRow], schema: Schema
) -> Alert:
    """The entity's, or else an open one that has the transactions already, or else their payer's, if they have one."""
    if entity and rows and any(entity.pk in row.entities.values() for row in rows):
        subject = entity_subject(entity.pk, rows, schema)
    elif entity:
        role = next((link.role for link in schema.written_links if link.type == entity.type), "identifier")
        subject = AlertSubject(Alert.Kind(role), entity_id=entity.pk)
    elif not work and (holders := [row.alert_id for row in rows if row.alert_id and row.alert_state == OPEN]):
        return Alert.objects.get(pk=holders[0])
    elif len({plain_subject(row, schema) for row in work or rows}) > 1:
        return Alert.objects.create(kind=Alert.Kind.SELECTION)
    else:
        subject = plain_subject((work or rows)[0], schema)
    return open_alerts_on([subject]).get(subject) or Alert.objects.create(**subject._asdict())
