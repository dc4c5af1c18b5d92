"""Each alert's priority, expected loss, risk, money at stake and summary, and withdrawing those with no work."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db import transaction

from accounts import audit
from graphml.humanize import count
from graphml.models.catalogue import DEFAULT_THRESHOLD
from investigations.activity import ActivityRow, only_events, to_activity_rows
from investigations.alert_generation.context import AlertContext
from investigations.alerts.evidence_sentences import summary
from investigations.alerts.revisions import record_changes
from investigations.models import Alert, AlertItem, DecidedTransaction, Policy, RingMember, Trigger, Verdict
from investigations.queues.routing import route_alerts
from investigations.shared_keys import Keys, keys_of
from investigations.sources import count_rows
from investigations.transactions import (
    TransactionRow,
    load_rows,
    seqs_in_alerts,
    worked_among,
)
from scoring.db.bulk_sql import among, update_each
from scoring.decisions.amount_limit import over_limit_among
from scoring.priorities import Priority
from scoring.sources.mappings import installation_schema

MOST_NEARBY = 200


@transaction.atomic
def update_priorities(ids: Iterable[int], context: AlertContext) -> int:
    """Bring these alerts' figures, queue and deadline up to date, and withdraw those that call for no work any more.

    Those that aren't open are passed over. The caller holds `Policy.lock()`, and read the context before it took
    that. Returns the most transactions that were read for one alert.
    """
    found = Alert.objects.filter(pk__in=among(ids)).select_related("ring")
    alerts = sorted((alert for alert in found if alert.is_open), key=lambda alert: alert.pk)
    if not alerts:
        return 0
    record_changes(alerts)
    open_ids = [alert.pk for alert in alerts]
    members = RingMember.objects.filter(ring__in=among(alert.ring_id for alert in alerts if alert.ring_id))
    loaded = load_rows([*seqs_in_alerts(open_ids), *members.values_list("pk", flat=True)])
    entries, keys = _entries_and_keys(loaded)
    in_alert: dict[int | None, list[TransactionRow]] = defaultdict(list)
    in_ring: dict[int | None, list[TransactionRow]] = defaultdict(list)
    for row in loaded:
        in_alert[row.alert_id].append(row)
        if not row.voided:
            in_ring[row.ring_id].append(row)
    worked = worked_among(open_ids)
    over_limit = over_limit_among(row.seq for row in loaded if row.raises)

    triggers = Trigger.objects.in_bulk({trigger for row in loaded for trigger in row.triggers})
    outside = defaultdict(list)
    for trigger in Trigger.objects.filter(alert__in=among(open_ids)):
        outside[trigger.alert_id].append(trigger)

    changes, dropped, withdrawn, largest = {}, list[int](), list[Alert](), 0
    for alert in alerts:
        work = [row for row in in_alert[alert.pk] if row.is_fresh]
        came_apart = alert.ring_id is not None and not in_alert[alert.pk]
        if alert.pk not in worked or (came_apart and not outside[alert.pk]):
            if not any(row.raises for row in work):
                withdrawn.append(alert)
                continue
            dropped += [row.seq for row in in_alert[alert.pk] if row.voided]
            if alert.ring_id is None:
                dropped += [row.seq for row in work if not row.raises]
                work = [row for row in work if row.raises]
        nearby = context.frauds.get(alert.entity_id or 0, alert.known_nearby)
        rows = in_ring[alert.ring_id] if alert.ring_id else work
        if alert.kind == Alert.Kind.SELECTION:  # they may all be known fraud
            rows = [row for row in in_alert[alert.pk] if not row.voided]
        largest = max(largest, len(rows), 1)
        known = len({*nearby, *(row.seq for row in [*rows, *in_alert[alert.pk]] if row.known_fraud)})
        line = summary([entries[row.seq] for row in rows], alert.entity_id, known, context.uses, context.borrowed, keys)
        hit_by = {triggers[pk] for row in work for pk in row.triggers}.union(outside[alert.pk])
        priority, top = _priority(hit_by, work), max(hit_by, key=urgency, default=None)
        changes[alert.pk] = _figures(work, over_limit) | {
            "priority": priority,
            "trigger": alert.trigger_id if alert.kind == Alert.Kind.BURST else top and top.pk,
            "pattern": (alert.ring.pattern if alert.ring else "") or alert.kind,
            "summary": line + _over_limit_note(work, over_limit),
            "known_nearby": nearby[-MOST_NEARBY:],
            "snoozed_until": None if len(work) > alert.size or priority > alert.priority else alert.snoozed_until,
        }
    if dropped:
        AlertItem.objects.filter(pk__in=among(dropped)).delete()
    update_each(Alert, changes)
    withdraw(withdrawn, context)
    route_alerts(Alert.objects.filter(pk__in=among(changes)))
    return largest


def _entries_and_keys(rows: Sequence[TransactionRow]) -> tuple[dict[int, ActivityRow], Keys]:
    schema = installation_schema()
    entries = to_activity_rows(rows, schema)
    return {entry.seq: entry for entry in entries}, keys_of(entries, schema)


def urgency(trigger: Trigger) -> tuple[int, bool, int]:
    """Among equals, one with a typology comes first, and then the older."""
    return trigger.priority, bool(trigger.typology), -trigger.pk


def _priority(triggers: Collection[Trigger], work: Collection[TransactionRow]) -> int:
    """A trigger of low priority doesn't lower an alert that a score calls for."""
    highest = max((trigger.priority for trigger in triggers), default=Priority.NORMAL)
    if highest >= Priority.NORMAL:
        return highest
    threshold = Policy.current().threshold
    by_score = any((row.raises and not row.triggers) or (row.probability or 0) >= threshold for row in work)
    return Priority.NORMAL if by_score else highest


def withdraw(alerts: Collection[Alert], context: AlertContext) -> None:
    if not alerts:
        return
    ids = [alert.pk for alert in alerts]
    Alert.objects.filter(pk__in=among(ids)).update(state=Alert.State.WITHDRAWN, holder=None, taken_at=None)
    for alert in alerts:
        audit.record(None, "alert.withdrawn", alert)
    recount_closed(ids, context)


def recount_closed(ids: Collection[int], context: AlertContext) -> None:
    """Bring the size, money and summary of the decided and withdrawn ones up to date with their transactions."""
    found = Alert.objects.filter(pk__in=among(ids)).select_related("ring") if ids else ()
    alerts = [alert for alert in found if alert.state in (Alert.State.DECIDED, Alert.State.WITHDRAWN)]
    if not alerts:
        return
    counted, summarised, reviewed_again = _closed_seqs(alerts)
    wanted = set[int]().union(*counted.values(), *summarised.values())
    rows = {row.seq: row for row in load_rows(wanted) if not row.voided}
    entries, keys = _entries_and_keys(list(rows.values()))
    changes, over_limit = {}, over_limit_among(rows)
    for alert in alerts:
        seqs = sorted((summarised[alert.pk] | counted[alert.pk]) & rows.keys())
        own_verdict = counted[alert.pk] if alert.verdict == Verdict.FRAUD else set()
        known = {*alert.known_nearby, *(seq for seq in seqs if rows[seq].known_fraud)} - own_verdict
        line = summary(
            [entries[seq] for seq in seqs], alert.entity_id, len(known), context.uses, context.borrowed, keys
        )
        work = [rows[seq] for seq in counted[alert.pk] if seq in rows]
        if again := [rows[seq] for seq in reviewed_again[alert.pk] if seq in rows]:
            line += f" · {count_rows(again)} reviewed again"
        changes[alert.pk] = _totals(work, over_limit) | {"summary": line + _over_limit_note(work, over_limit)}
    update_each(Alert, changes)


def _closed_seqs(alerts: Sequence[Alert]) -> tuple[dict[int, set[int]], ...]:
    """By alert, the transactions that its figures count, those that its summary describes, and those that left it.

    The summary is as it was decided. One that a complaint has brought up again counts in its new alert only, so that
    sums of alerts have it once.
    """
    counted, summarised = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    withdrawn = among(alert.pk for alert in alerts if not alert.decided_at)
    decided = DecidedTransaction.objects.filter(decision__alert__in=among(alert.pk for alert in alerts))
    for alert_id, seq in AlertItem.objects.filter(alert__in=withdrawn).values_list("alert", "pk"):
        counted[alert_id].add(seq)
    standing = list(decided.filter(decision__undone_at=None).values_list("decision__alert", "transaction"))
    now_in = dict(AlertItem.objects.filter(pk__in=among(seq for _, seq in standing)).values_list("pk", "alert"))
    for alert_id, seq in standing:
        (counted if now_in.get(seq, alert_id) == alert_id else summarised)[alert_id].add(seq)
    reviewed_again = {alert.pk: set(summarised[alert.pk]) for alert in alerts}
    on_ring = defaultdict(list)
    for alert in alerts:
        if alert.ring and alert.decided_at:
            on_ring[alert.ring.current_id].append((alert.pk, alert.decided_at))
    members = RingMember.objects.filter(ring__in=among(on_ring))
    for seq, ring, joined_at in members.values_list("pk", "ring", "joined_at"):
        for alert_id, decided_at in on_ring[ring]:
            if joined_at <= decided_at:
                summarised[alert_id].add(seq)
    return counted, summarised, reviewed_again


def _over_limit_note(work: Collection[TransactionRow], over_limit: set[int]) -> str:
    too_large = sum(row.seq in over_limit for row in work)
    return f" · {count(too_large, 'amount')} far outside what the model has seen" if too_large else ""


def _figures(work: Collection[TransactionRow], over_limit: set[int]) -> dict[str, Any]:
    """A transaction that came by hand may have no score."""
    top = max(work, key=lambda row: (_chance(row, over_limit), row.at_stake), default=None)
    totals = _totals(work, over_limit)
    return totals | {"risk": (top.probability or 0) if top else 0, "top_score": top.score_id if top else None}


def _chance(row: TransactionRow, over_limit: set[int]) -> float:
    """A score says nothing of an amount over the model's limit, and a low one would leave its alert below the line."""
    return max(row.probability or 0, DEFAULT_THRESHOLD if row.seq in over_limit else 0)


def _totals(work: Collection[TransactionRow], over_limit: set[int]) -> dict[str, Any]:
    return {
        "expected_loss": sum(_chance(row, over_limit) * row.at_stake for row in work),
        "at_stake": sum(row.at_stake for row in work),
        "size": len(work),
        "event_count": len(only_events(work)),
    }
