"""Keeping the figures that the queue shows in step with scores and labels."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from accounts import audit
from investigations.activity import to_entries
from investigations.findings import summary
from investigations.gathering import worked_alert_ids
from investigations.models import Alert, AlertItem, RingMember
from investigations.rows import Row, current_schema, in_chunks, load_rows
from scoring.labels import known_fraud
from scoring.models import LABEL, Transaction

NEARBY = timedelta(days=30)
MOST_NEARBY = 200


def appraise_open_alerts(now: datetime) -> None:
    """Also withdraws alerts that nobody is working on once nothing in them calls for work."""
    alerts = list(Alert.objects.filter(state=Alert.State.OPEN))
    seqs = [
        *AlertItem.objects.filter(alert__state=Alert.State.OPEN).values_list("pk", flat=True),
        *RingMember.objects.filter(ring__alerts__state=Alert.State.OPEN).values_list("pk", flat=True),
    ]
    in_alert: dict[int | None, list[Row]] = defaultdict(list)
    in_ring: dict[int | None, list[Row]] = defaultdict(list)
    loaded = load_rows(seqs)
    entries = {entry.seq: entry for entry in to_entries(loaded, current_schema())}
    for row in loaded:
        in_alert[row.alert_id].append(row)
        in_ring[row.ring_id].append(row)
    worked = worked_alert_ids()
    fraud_on = _recent_fraud_by_entity(now) if any(alert.entity_id for alert in alerts) else {}

    for alert in alerts:
        work = [row for row in in_alert[alert.pk] if row.is_fresh]
        if alert.pk not in worked:
            if not any(row.raises for row in work):
                Alert.objects.filter(pk=alert.pk).update(state=Alert.State.WITHDRAWN)
                audit.record(None, "alert.withdrawn", alert)
                continue
            if alert.ring_id is None:
                for chunk in in_chunks(row.seq for row in work if not row.raises):
                    AlertItem.objects.filter(pk__in=chunk).delete()
                work = [row for row in work if row.raises]
        nearby = fraud_on.get(alert.entity_id or 0, [])
        rows = in_ring[alert.ring_id] if alert.ring_id else work
        known = len({*nearby, *(row.seq for row in [*rows, *in_alert[alert.pk]] if row.known_fraud)})
        line = summary([entries[row.seq] for row in rows], alert.entity_id, known)
        figures = _figures(work) | {"summary": line, "known_nearby": nearby[-MOST_NEARBY:]}
        if any(getattr(alert, name) != value for name, value in figures.items()):
            Alert.objects.filter(pk=alert.pk).update(**figures)


def _figures(work: Sequence[Row]) -> dict[str, Any]:
    top = max(work, key=lambda row: (row.probability, row.at_stake), default=None)
    return {
        "expected_loss": sum((row.probability or 0) * row.at_stake for row in work),
        "at_stake": sum(row.at_stake for row in work),
        "size": len(work),
        "top_score_id": top.score_id if top else None,
    }


def _recent_fraud_by_entity(now: datetime) -> dict[int, list[int]]:
    labelled = Transaction.objects.filter(time__gte=now - NEARBY, facts__name=LABEL, facts__bad=True)
    entities_of = dict(labelled.order_by("time", "seq").values_list("seq", "entities"))
    known = {seq for chunk in in_chunks(entities_of) for seq in known_fraud(chunk, at=now)}
    fraud_on = defaultdict(list)
    for seq, entities in entities_of.items():
        if seq in known:
            for entity in set(entities.values()):
                fraud_on[entity].append(seq)
    return fraud_on
