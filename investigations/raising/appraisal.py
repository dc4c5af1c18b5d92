"""Keeping what a row of the queue shows in step with scores and labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db import transaction

from accounts import audit
from investigations.activity import to_entries
from investigations.alerts.findings import summary
from investigations.models import WORKED, Alert, AlertItem, DecidedTransaction, RingMember
from investigations.queries import among, update_each
from investigations.queues.routing import route
from investigations.raising.surroundings import Surroundings
from investigations.rows import Row, current_schema, load_rows

MOST_NEARBY = 200


@transaction.atomic
def appraise_alerts(ids: Iterable[int], surroundings: Surroundings) -> int:
    """Bring these alerts' figures, queue and deadline up to date, and withdraw those that call for no work any more.

    Those that aren't open are passed over. The caller holds `Policy.lock()`, and read the surroundings before it took
    that. Returns the most transactions that were read for one alert.
    """
    alerts = [alert for alert in Alert.objects.filter(pk__in=among(ids)).select_related("ring") if alert.is_open]
    return _appraise(sorted(alerts, key=lambda alert: alert.pk), surroundings) if alerts else 0


def _appraise(alerts: Sequence[Alert], surroundings: Surroundings) -> int:
    ids, rings = among(each.pk for each in alerts), among(each.ring_id for each in alerts if each.ring_id)
    items, members = AlertItem.objects.filter(alert__in=ids), RingMember.objects.filter(ring__in=rings)
    loaded = load_rows([*items.values_list("pk", flat=True), *members.values_list("pk", flat=True)])
    entries = {entry.seq: entry for entry in to_entries(loaded, current_schema())}
    in_alert: dict[int | None, list[Row]] = defaultdict(list)
    in_ring: dict[int | None, list[Row]] = defaultdict(list)
    for row in loaded:
        in_alert[row.alert_id].append(row)
        if not row.voided:
            in_ring[row.ring_id].append(row)
    worked = set(Alert.objects.filter(WORKED, pk__in=ids).values_list("pk", flat=True))

    changes, dropped, largest = {}, list[int](), 0
    for alert in alerts:
        work = [row for row in in_alert[alert.pk] if row.is_fresh]
        if alert.pk not in worked:
            if not any(row.raises for row in work):
                Alert.objects.filter(pk=alert.pk).update(state=Alert.State.WITHDRAWN)
                audit.record(None, "alert.withdrawn", alert)
                continue
            dropped += [row.seq for row in in_alert[alert.pk] if row.voided]
            if alert.ring_id is None:
                dropped += [row.seq for row in work if not row.raises]
                work = [row for row in work if row.raises]
        nearby = surroundings.frauds.get(alert.entity_id or 0, alert.known_nearby)
        rows = in_ring[alert.ring_id] if alert.ring_id else work
        largest = max(largest, len(rows), 1)
        known = len({*nearby, *(row.seq for row in [*rows, *in_alert[alert.pk]] if row.known_fraud)})
        changes[alert.pk] = _figures(work) | {
            "pattern": (alert.ring.pattern if alert.ring else "") or alert.kind,
            "summary": summary([entries[row.seq] for row in rows], alert.entity_id, known, surroundings.uses),
            "known_nearby": nearby[-MOST_NEARBY:],
            "snoozed_until": None if len(work) > alert.size else alert.snoozed_until,
        }
    if dropped:
        AlertItem.objects.filter(pk__in=among(dropped)).delete()
    update_each(Alert, changes)
    route(Alert.objects.filter(pk__in=among(changes)))
    return largest


def recount_decided(seqs: Collection[int]) -> None:
    """The size and the money of the decided alerts that hold these transactions, which were taken back or restored."""
    if not seqs:
        return
    holders = AlertItem.objects.filter(pk__in=among(seqs)).values_list("alert", "alert__state")
    alerts = {alert for alert, state in holders if state == Alert.State.DECIDED}
    decided = DecidedTransaction.objects.filter(decision__alert__in=among(alerts), decision__undone_at=None)
    pairs = list(decided.values_list("transaction", "decision__alert"))
    rows = {row.seq: row for row in load_rows(seq for seq, _ in pairs)}
    work: dict[int, list[Row]] = {alert: [] for alert in alerts}
    for seq, alert in pairs:
        if not rows[seq].voided:
            work[alert].append(rows[seq])
    update_each(Alert, {alert: _totals(standing) for alert, standing in work.items()})


def _figures(work: Collection[Row]) -> dict[str, Any]:
    """A transaction that came by hand may have no score."""
    top = max(work, key=lambda row: (row.probability or 0, row.at_stake), default=None)
    return _totals(work) | {"risk": (top.probability or 0) if top else 0, "top_score": top.score_id if top else None}


def _totals(work: Collection[Row]) -> dict[str, Any]:
    return {
        "expected_loss": sum((row.probability or 0) * row.at_stake for row in work),
        "at_stake": sum(row.at_stake for row in work),
        "size": len(work),
    }
