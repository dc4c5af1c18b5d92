"""Keeping what a row of the queue shows in step with scores and labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db import connection, transaction

from accounts import audit
from graphml.history.events import Ints
from investigations.activity import to_entries
from investigations.alerts.findings import summary
from investigations.models import WORKED, Alert, AlertItem, RingMember
from investigations.queues.routing import route
from investigations.rows import Row, current_schema, in_chunks, load_rows
from scoring.clock import newest_time
from scoring.labels import known_fraud
from scoring.models import LABEL, Fact

NEARBY = timedelta(days=30)
MOST_NEARBY = 200
ALERTS_PER_STEP = 2000


@transaction.atomic
def appraise_alerts(ids: Iterable[int], uses: Ints, fraud_on: dict[int, list[int]] | None = None) -> None:
    """Bring these alerts' figures, queue and deadline up to date, and withdraw those that call for no work any more.

    Those that aren't open are passed over. The caller holds `Policy.lock()`, and read `entity_uses`, and perhaps
    `recent_fraud_by_entity`, before it took that.
    """
    waiting = iter(sorted(set(ids)))
    while step := list(islice(waiting, ALERTS_PER_STEP)):
        alerts = [alert for alert in Alert.objects.filter(pk__in=step).select_related("ring") if alert.is_open]
        if fraud_on is None and any(alert.entity_id for alert in alerts):
            fraud_on = recent_fraud_by_entity(newest_time())
        if alerts:
            _appraise(alerts, uses, fraud_on or {})


def _appraise(alerts: Sequence[Alert], uses: Ints, fraud_on: dict[int, list[int]]) -> None:
    ids, rings = [alert.pk for alert in alerts], [alert.ring_id for alert in alerts if alert.ring_id]
    items, members = AlertItem.objects.filter(alert__in=ids), RingMember.objects.filter(ring__in=rings)
    loaded = load_rows([*items.values_list("pk", flat=True), *members.values_list("pk", flat=True)])
    entries = {entry.seq: entry for entry in to_entries(loaded, current_schema())}
    in_alert: dict[int | None, list[Row]] = defaultdict(list)
    in_ring: dict[int | None, list[Row]] = defaultdict(list)
    for row in loaded:
        in_alert[row.alert_id].append(row)
        in_ring[row.ring_id].append(row)
    worked = set(Alert.objects.filter(WORKED, pk__in=ids).values_list("pk", flat=True))

    changes, dropped = {}, list[int]()
    for alert in alerts:
        work = [row for row in in_alert[alert.pk] if row.is_fresh]
        if alert.pk not in worked:
            if not any(row.raises for row in work):
                Alert.objects.filter(pk=alert.pk).update(state=Alert.State.WITHDRAWN)
                audit.record(None, "alert.withdrawn", alert)
                continue
            if alert.ring_id is None:
                dropped += [row.seq for row in work if not row.raises]
                work = [row for row in work if row.raises]
        nearby = fraud_on.get(alert.entity_id or 0, [])
        rows = in_ring[alert.ring_id] if alert.ring_id else work
        known = len({*nearby, *(row.seq for row in [*rows, *in_alert[alert.pk]] if row.known_fraud)})
        changes[alert.pk] = _figures(work) | {
            "pattern": (alert.ring.pattern if alert.ring else "") or alert.kind,
            "summary": summary([entries[row.seq] for row in rows], alert.entity_id, known, uses),
            "known_nearby": nearby[-MOST_NEARBY:],
            "snoozed_until": None if len(work) > alert.size else alert.snoozed_until,
        }
    for chunk in in_chunks(dropped):
        AlertItem.objects.filter(pk__in=chunk).delete()
    _store(changes)
    route(Alert.objects.filter(pk__in=list(changes)))


def _figures(work: Collection[Row]) -> dict[str, Any]:
    """A transaction that came by hand may have no score."""
    top = max(work, key=lambda row: (row.probability or 0, row.at_stake), default=None)
    return {
        "risk": (top.probability or 0) if top else 0,
        "expected_loss": sum((row.probability or 0) * row.at_stake for row in work),
        "at_stake": sum(row.at_stake for row in work),
        "size": len(work),
        "top_score": top.score_id if top else None,
    }


def _store(changes: dict[int, dict[str, Any]]) -> None:
    """One prepared statement: `bulk_update` spends a millisecond a row on building its SQL."""
    if not changes:
        return
    by_name = {field.name: field for field in Alert._meta.fields}
    fields = [by_name[name] for name in next(iter(changes.values()))]
    sql = f"UPDATE {Alert._meta.db_table} SET {', '.join(f'{field.column} = %s' for field in fields)} WHERE id = %s"
    with connection.cursor() as cursor:
        database = cursor.db
        rows = [[*(f.get_db_prep_save(new[f.name], database) for f in fields), pk] for pk, new in changes.items()]
        cursor.executemany(sql, rows)


def recent_fraud_by_entity(now: datetime | None) -> dict[int, list[int]]:
    """It reads recent fraud labels through their own index, and no other transaction."""
    if now is None:
        return {}
    labels = Fact.objects.filter(bad=True, known_at__range=(now - NEARBY, now), name=LABEL)
    found = labels.values_list("transaction__time", "transaction", "transaction__entities")
    recent = sorted((row for row in found if row[0] and row[0] >= now - NEARBY), key=lambda row: row[:2])
    entities_of = {seq: entities for _, seq, entities in recent}
    known = known_fraud(entities_of, at=now)
    fraud_on = defaultdict(list)
    for seq, entities in entities_of.items():
        if seq in known:
            for entity in set(entities.values()):
                fraud_on[entity].append(seq)
    return fraud_on
