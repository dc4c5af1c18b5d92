"""A ring's family, events and alerts, and what has changed in it since an analyst last decided on it."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, QuerySet

from investigations.activity import Party, to_activity_rows
from investigations.models import Alert, Ring, RingEvent
from investigations.transactions import load_rows, seqs_in_alerts
from scoring.db.bulk_sql import among
from scoring.models import Transaction
from scoring.sources.mappings import installation_schema

Kind = RingEvent.Kind


@dataclass(frozen=True)
class RingChanges:
    since: Alert  # the decided one
    transactions: list[int]  # seqs, in time order
    amount: Decimal  # at stake in those, in the base currency
    new_entities: list[Party]
    familiar_entities: list[Party]  # on both the new transactions and the earlier ones
    earlier_pattern: str  # blank if it is the same now


def ring_family(rings: Collection[int]) -> dict[int, int]:
    """The ids of these rings and of those that merged into them, each with the ring that has its members now."""
    merged = Ring.objects.filter(merged_into__in=among(rings)).values_list("pk", "merged_into")
    return {ring: ring for ring in rings} | dict(merged)


def alerts_of(ring_id: int) -> list[Alert]:
    return list(Alert.objects.filter(ring__in=ring_family([ring_id])).order_by("pk"))


def events_of(ring_id: int) -> QuerySet[RingEvent]:
    family = ring_family([ring_id])
    return RingEvent.objects.filter(Q(ring__in=family) | Q(other__in=family)).order_by("-pk")


def last_decided_by_ring(rings: Collection[int], before: Alert | None = None) -> dict[int, Alert]:
    """For those that were decided, themselves or as a ring that merged into them."""
    current = ring_family(rings)
    alerts = Alert.objects.filter(ring__in=among(current)).exclude(decided_at=None).order_by("decided_at", "-pk")
    if before and before.decided_at:
        alerts = alerts.exclude(decided_at__gt=before.decided_at)
    return {current[alert.ring_id]: alert for alert in alerts if alert.ring_id and alert != before}


def changes_since_decision(alert: Alert) -> RingChanges | None:
    """What has changed, for an alert on a ring that was decided before."""
    ring = alert.ring.current_id if alert.ring else None
    if not ring or not (earlier := last_decided_by_ring([ring], before=alert).get(ring)):
        return None
    new = [row for row in load_rows(seqs_in_alerts([alert.pk])) if not row.voided]
    if not new:
        return None
    old = Transaction.objects.filter(ring_member__ring=ring, ring_member__joined_at__lte=earlier.decided_at).exclude(
        alert_item__alert=alert
    )
    known = {entity for by_link in old.values_list("entities", flat=True) for entity in by_link.values()}
    used = dict.fromkeys(
        party for entry in to_activity_rows(new, installation_schema()) for party in entry.parties.values()
    )
    return RingChanges(
        since=earlier,
        transactions=[row.seq for row in new],
        amount=Decimal(f"{sum(row.at_stake for row in new):.2f}"),
        new_entities=[party for party in used if party.id not in known],
        familiar_entities=[party for party in used if party.id in known],
        earlier_pattern="" if earlier.pattern in (alert.pattern, earlier.kind) else earlier.pattern,
    )
