"""Keeping the figures that the queue shows in step with scores and labels."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from accounts import audit
from graphml.history.schema import Link
from investigations.gathering import worked_alert_ids
from investigations.models import Alert, AlertItem, RingMember
from investigations.rows import Row, current_schema, in_chunks, load_rows
from investigations.wording import count, noun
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
    for row in load_rows(seqs):
        in_alert[row.alert_id].append(row)
        in_ring[row.ring_id].append(row)
    worked, links = worked_alert_ids(), current_schema().links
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
        figures = _figures(work) | {"summary": _summary(rows, known, links), "known_nearby": nearby[-MOST_NEARBY:]}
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


def _summary(rows: Sequence[Row], known: int, links: Sequence[Link]) -> str:
    """Such as "6 users paid 2 suppliers · 5 share one device · 3 known frauds"."""

    def parties(role: str) -> str:
        found = {
            row.entities[ln.name]: ln.type for ln in links if ln.role == role for row in rows if ln.name in row.entities
        }
        types = set(found.values())
        return count(len(found), noun(types.pop()) if len(types) == 1 else role) if found else ""

    sharers: dict[tuple[str, int], set[int]] = defaultdict(set)
    for row in rows:
        for link in links:
            if link.role == "identifier" and link.name in row.entities:
                sharers[link.type, row.entities[link.name]].update(row.entities_in(links, "payer")[:1])
    parts = [" paid ".join(filter(None, [parties("payer"), parties("payee")])) or parties("identifier")]
    (entity_type, _), payers = max(sharers.items(), key=lambda item: len(item[1]), default=(("", 0), set()))
    if len(payers) > 1:
        parts.append(f"{len(payers):,} share one {noun(entity_type)}")
    if known:
        parts.append(count(known, "known fraud"))
    return " · ".join(filter(None, parts))
