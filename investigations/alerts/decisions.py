"""Giving a verdict on an alert, and undoing it. Each action checks the role, writes and audits in one transaction."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.alert_generation.context import AlertContext, read_alert_context
from investigations.alert_generation.grouping import mark_merged, open_alerts_on
from investigations.alert_generation.priority import update_priorities, withdraw
from investigations.alert_generation.subjects import AlertSubject
from investigations.alerts.alert_triggers import likely_typology
from investigations.alerts.assignment import chosen_alerts, take_alert
from investigations.alerts.blocks import lift_blocks
from investigations.alerts.members import Coverage, Membership, undone_choices
from investigations.alerts.revisions import in_brief, recorded_changes, unrecorded_changes
from investigations.cases.closed_cases import reopen_cases_of
from investigations.errors import StaleError
from investigations.models import (
    LABELLING,
    UPHELD,
    Alert,
    AlertItem,
    DecidedRole,
    DecidedTransaction,
    Decision,
    Policy,
    Verdict,
)
from investigations.rings.corrections import reinstate_corrected_rows
from investigations.transactions import seqs_in_alerts
from scoring.db.bulk_sql import among
from scoring.events.labels import add_labels, retract_labels
from scoring.outbound import feed
from scoring.rules.met_rules import rules_met_by
from scoring.typed_text import checked_text
from scoring.typologies import Typology

LONGEST_REASON = 1000


def decide_alert(actor: User, alert: Alert, verdict: str, reason: str, revision: int, **choices: Any) -> Decision:
    """Give the verdict to the transactions under review, as of the `revision` seen.

    `choices` are fields of CoverageChoices. Those not given are kept from an undone verdict of the same kind.
    """
    require(actor, Permission.WORK_CASES)
    _catch_up([alert.pk])
    return _decide(actor, alert, verdict, reason, revision, choices)


def decide_alerts(actor: User, revisions: Mapping[int, int], verdict: str, reason: str) -> list[Decision]:
    """One verdict for several alerts, given as {id: revision seen}: for all of them, or for none."""
    require(actor, Permission.WORK_CASES)
    alerts = chosen_alerts(revisions)
    _catch_up(list(revisions))
    with transaction.atomic():
        return [_decide(actor, alert, verdict, reason, revisions[alert.pk], {}) for alert in alerts]


def _catch_up(ids: Collection[int]) -> None:
    """Update those whose amendments the rings job has yet to read. It stays so if the verdict is then refused."""
    alerts = [alert for alert in Alert.objects.filter(pk__in=among(ids)) if alert.is_open]
    if not unrecorded_changes(alerts) and not _emptied(ids):
        return
    context = _context_of(alerts)
    with transaction.atomic():
        Policy.lock()
        update_priorities(ids, context)
        withdraw(_emptied(ids), context)


def _emptied(ids: Collection[int]) -> list[Alert]:
    """The open alerts whose transactions were all taken back, or have gone to other alerts, and nothing else is in."""
    items = AlertItem.objects.filter(alert__in=among(ids))
    found = set(items.values_list("alert", "transaction__voided").distinct())
    emptied = [alert for alert in ids if (alert, False) not in found]
    return [alert for alert in Alert.objects.filter(pk__in=among(emptied), outside_triggers=None) if alert.is_open]


def _context_of(alerts: Collection[Alert]) -> AlertContext:
    seqs = seqs_in_alerts([alert.pk for alert in alerts])
    return read_alert_context(seqs, [alert.entity_id for alert in alerts if alert.entity_id])


@transaction.atomic
def _decide(actor: User, alert: Alert, verdict: str, reason: str, revision: int, given: dict[str, Any]) -> Decision:
    if verdict not in Verdict.values:
        raise InputError(f"A verdict is one of: {', '.join(Verdict.values)}.")
    reason = checked_text(reason, "reason", LONGEST_REASON)
    alert = take_alert(actor, alert)
    _refuse_if_changed(alert, revision)
    choices = replace(undone_choices(alert, verdict), **given)
    choices = replace(choices, typology=_typology(alert, verdict, choices.typology))
    coverage = Membership(alert).coverage(verdict, choices)
    if not coverage.covered and (coverage.left_out or not alert.outside_triggers.exists()):
        raise InputError(f"Every transaction of alert {alert.pk} is left out, so the verdict would apply to none.")

    decision = Decision.objects.create(
        alert=alert, verdict=verdict, reason=reason, actor=actor, choices=choices.to_json()
    )
    _record(decision, coverage)
    if verdict in LABELLING:
        add_labels(actor, [row.seq for row in coverage.covered], verdict == Verdict.FRAUD, decision.source)
    alert.state, alert.verdict, alert.reason, alert.decided_at = Alert.State.DECIDED, verdict, reason, decision.made_at
    alert.save(update_fields=["state", "verdict", "reason", "decided_at"])
    counts = {"transactions": len(coverage.covered), "left_out": len(coverage.left_out)}
    found = {"verdict": verdict, "reason": reason} | ({"typology": choices.typology} if choices.typology else {})
    audit.record(actor, "alert.decided", alert, decision=decision.pk, **found, **counts)
    _publish("verdict", decision)
    return decision


def _typology(alert: Alert, verdict: str, chosen: str) -> str:
    if chosen and chosen not in Typology.values:
        raise InputError(f"A typology is one of: {', '.join(Typology.values)}.")
    if chosen and verdict not in UPHELD:
        raise InputError("Only a verdict of fraud or suspicious has a typology.")
    return str(chosen or likely_typology(alert)) if verdict in UPHELD else ""


def _refuse_if_changed(alert: Alert, revision: int) -> None:
    latest = [in_brief(changes) for changes in unrecorded_changes([alert]).values()]
    if latest or alert.revision != revision:
        sentences = [f"Alert {alert.pk} has changed since you opened it.", *recorded_changes(alert, revision), *latest]
        raise StaleError(" ".join([*sentences, "Look at what is new, then decide again."]))


def undo_decision(actor: User, decision: Decision, reason: str = "") -> Alert:
    """Retract its labels, lift the blocks that no other verdict needs, and reopen its alert and the alert's cases.

    A colleague's needs someone who manages queues. An alert with no transaction left is withdrawn instead.
    """
    return undo_decisions(actor, [decision], reason)[0]


def undo_decisions(actor: User, decisions: Collection[Decision], reason: str = "") -> list[Alert]:
    require(actor, Permission.WORK_CASES)
    reinstate_corrected_rows()
    context = _context_of([decision.alert for decision in decisions])
    with transaction.atomic():
        return [_undo(actor, decision, reason, context) for decision in decisions]


def _undo(actor: User, decision: Decision, reason: str, context: AlertContext) -> Alert:
    if decision.actor_id != actor.pk:
        require(actor, Permission.MANAGE_QUEUES)
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    Policy.lock()
    decision.refresh_from_db()
    if decision.undone_at:
        raise StaleError(f"{decision.undone_by} has already undone that decision on alert {decision.alert_id}.")
    decision.undone_at, decision.undone_by, decision.undo_reason = timezone.now(), actor, reason
    decision.save(update_fields=["undone_at", "undone_by", "undo_reason"])

    covered = decision.covered_seqs()
    if decision.verdict in LABELLING:
        retract_labels(actor, covered, decision.source)
    lift_blocks(actor, decision)
    alert = _reopen(actor, decision.alert_id, context)
    details = {"decision": decision.pk, "verdict": decision.verdict, "reason": reason, "transactions": len(covered)}
    audit.record(actor, "alert.decision_undone", alert, **details)
    if alert.is_open:
        reopen_cases_of(actor, alert, f"The verdict on alert {alert.pk} was undone.")
    _publish("verdict.reversed", decision)
    return alert


def current_decision(alert: Alert) -> Decision:
    if decision := alert.decisions.filter(undone_at=None).first():
        return decision
    raise StaleError(f"Alert {alert.pk} has no decision that stands.")


def _record(decision: Decision, coverage: Coverage) -> None:
    for rows, covered in [(coverage.covered, True), (coverage.left_out, False)]:
        DecidedTransaction.objects.bulk_create(
            DecidedTransaction(decision=decision, transaction_id=row.seq, covered=covered) for row in rows
        )
    DecidedRole.objects.bulk_create(
        DecidedRole(decision=decision, entity_id=entity, role=role) for entity, role in coverage.roles.items()
    )
    AlertItem.objects.filter(pk__in=among(row.seq for row in coverage.covered)).update(verdict=decision.verdict)


def _reopen(actor: User, alert_id: int, context: AlertContext) -> Alert:
    """A subject has one open alert, so any that was raised on it since folds into this one."""
    alert = Alert.objects.select_related("ring").get(pk=alert_id)
    alert.ring_id = alert.ring.current_id if alert.ring else None
    alert.holder, alert.taken_at = actor, timezone.now()
    if alert.ring_id or alert.entity_id or alert.day:
        subject = AlertSubject.of(alert)
        if newer := open_alerts_on([subject]).get(subject):
            _absorb(actor, alert, newer)
    alert.items.update(verdict="")
    alert.state, alert.verdict, alert.reason, alert.decided_at = Alert.State.OPEN, "", "", None
    alert.revision, alert.last_event = F("revision") + 1, None
    alert.save()
    update_priorities([alert.pk], context)
    withdraw(_emptied([alert.pk]), context)
    alert.refresh_from_db()
    return alert


def _absorb(actor: User, alert: Alert, newer: Alert) -> None:
    if newer.holder_id and not alert.escalated_at:
        alert.holder_id, alert.taken_at = newer.holder_id, newer.taken_at
    alert.inherit(newer)
    newer.items.update(alert=alert)
    mark_merged(actor, newer, into=alert)


def _publish(kind: str, decision: Decision) -> None:
    terms: dict[str, Any] = {
        "verdict": decision.verdict,
        "reason": decision.reason,
        "transactions": decision.transaction_ids(),
    }
    if further := decision.further_ids():
        terms["other_sources"] = further
    if rules := rules_met_by(decision.transactions.values_list("transaction", flat=True)):
        terms["rules"] = [rule._asdict() for rule in rules]
    feed.publish(kind, decision=decision.pk, alert=decision.alert_id, **terms)
