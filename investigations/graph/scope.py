"""The transactions that a scope stands for, and what is known of them."""

from dataclasses import dataclass, field

import polars as pl
from django.shortcuts import get_object_or_404

from investigations.graph.params import Scope
from investigations.models import Alert, AlertItem, Case, Ring, RingMember
from investigations.related_events import following_payments, related_events
from scoring.events.labels import casework_fraud
from scoring.models import Entity, Transaction
from scoring.serving.batch import newest_scores


@dataclass
class ResolvedScope:
    """A scope's transactions, with the alerts and rings that they belong to."""

    name: str  # such as "alert-7", for file names and the audit log
    seqs: list[int] | None = None  # None stands for all of the entity's
    entity: int | None = None  # the one that it is about
    alerts: list[Alert] = field(default_factory=list)
    rings: list[int] = field(default_factory=list)
    to_review: list[int] = field(default_factory=list)  # with what led up to them, or followed an event


def resolve_scope(scope: Scope) -> ResolvedScope:
    if scope.alert:
        alert = get_object_or_404(Alert.objects.select_related("ring"), pk=scope.alert)
        resolved = _of_alerts(f"alert-{alert.pk}", [alert])
        resolved.entity = alert.entity_id
    elif scope.case:
        case = get_object_or_404(Case, pk=scope.case)
        resolved = _of_alerts(f"case-{case.pk}", list(case.alerts.select_related("ring")))
    elif scope.ring:
        ring = get_object_or_404(Ring, pk=scope.ring).current_id
        resolved = ResolvedScope(f"ring-{ring}", _members([ring]), rings=[ring])
    elif scope.entity:
        resolved = ResolvedScope(f"entity-{scope.entity}", entity=get_object_or_404(Entity, pk=scope.entity).pk)
    elif scope.transaction:
        seq = get_object_or_404(Transaction.with_voided, pk=scope.transaction).pk
        resolved = ResolvedScope(f"transaction-{seq}", [seq])
    else:
        resolved = ResolvedScope("chosen")
    if scope.seqs is not None:
        resolved.seqs = list(scope.seqs)
    elif resolved.seqs and not scope.transaction:
        events, payments = related_events(resolved.seqs), following_payments(resolved.seqs)
        resolved.seqs += [*events.seqs, *payments]
        resolved.to_review += [*events.lead_up, *payments] if resolved.to_review else []
    return resolved


def _of_alerts(name: str, alerts: list[Alert]) -> ResolvedScope:
    items = list(AlertItem.objects.filter(alert__in=alerts).values_list("pk", "alert_id"))
    rings = [alert.ring.current_id for alert in alerts if alert.ring]
    seqs = [*(seq for seq, _ in items), *(seq for alert in alerts for seq in alert.known_nearby), *_members(rings)]
    still_open = {alert.pk for alert in alerts if alert.is_open}
    return ResolvedScope(
        name, seqs, alerts=alerts, rings=rings, to_review=[seq for seq, pk in items if pk in still_open]
    )


def _members(rings: list[int]) -> list[int]:
    return list(RingMember.objects.filter(ring__in=rings).values_list("pk", flat=True))


def risks(seqs: pl.Series) -> pl.Series:
    """Each one's newest score, or null."""
    scores = newest_scores(seqs.to_list())
    return pl.Series([scores[seq][1] if seq in scores else None for seq in seqs], dtype=pl.Float64)


def fraud_among(seqs: pl.Series) -> set[int]:
    """Fraud by a label, such as an analyst's verdict."""
    return casework_fraud("transaction_id", seqs.to_list())


def labelled_fraud(entities: list[int]) -> set[int]:
    """Those of the entities whose own label is fraud."""
    return casework_fraud("entity_id", entities)
