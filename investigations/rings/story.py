"""A ring's life, and what has changed in it since an analyst last decided on it."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, QuerySet

from investigations.activity import Party, named_parties
from investigations.models import Alert, Ring, RingEvent
from scoring.models import Transaction

Kind = RingEvent.Kind


@dataclass(frozen=True)
class Changes:
    since: Alert  # the decided one
    transactions: list[int]  # seqs, in time order
    amount: Decimal  # moved by those, in the base currency
    new_entities: list[Party]
    familiar_entities: list[Party]  # on both the new transactions and the earlier ones
    earlier_pattern: str  # blank if it is the same now


def family_of(ring_id: int) -> list[int]:
    """The ring, and those that merged into it."""
    return [ring_id, *Ring.objects.filter(merged_into=ring_id).values_list("pk", flat=True)]


def alerts_of(ring_id: int) -> list[Alert]:
    return list(Alert.objects.filter(ring__in=family_of(ring_id)).order_by("pk"))


def events_of(ring_id: int) -> QuerySet[RingEvent]:
    family = family_of(ring_id)
    return RingEvent.objects.filter(Q(ring__in=family) | Q(other__in=family)).order_by("-pk")


def last_decided(ring_id: int, before: Alert | None = None) -> Alert | None:
    times = {alert: alert.decided_at for alert in alerts_of(ring_id) if alert.decided_at and alert != before}
    earlier = [
        alert for alert, time in times.items() if not (before and before.decided_at and time > before.decided_at)
    ]
    return max(earlier, key=times.__getitem__, default=None)


def changes_since_decision(alert: Alert) -> Changes | None:
    """For an alert on a ring that was decided before."""
    if not alert.ring or not (earlier := last_decided(alert.ring.current_id, before=alert)):
        return None
    rows = Transaction.objects.filter(alert_item__alert=alert).order_by("time", "seq")
    new = list(rows.values_list("seq", "base_amount", "completed", "entities"))
    if not new:
        return None
    old = Transaction.objects.filter(
        ring_member__ring=alert.ring.current_id, ring_member__joined_at__lte=earlier.decided_at
    ).exclude(alert_item__alert=alert)
    known = {entity for by_link in old.values_list("entities", flat=True) for entity in by_link.values()}
    used = dict.fromkeys(entity for *_, by_link in new for entity in by_link.values())
    parties = named_parties(used)
    return Changes(
        since=earlier,
        transactions=[seq for seq, *_ in new],
        amount=Decimal(f"{sum(abs(amount) for _, amount, completed, _ in new if completed):.2f}"),
        new_entities=[parties[entity] for entity in used if entity not in known],
        familiar_entities=[parties[entity] for entity in used if entity in known],
        earlier_pattern="" if earlier.pattern in (alert.pattern, earlier.kind) else earlier.pattern,
    )
