"""An alert's members, evidence and earlier verdicts, for its page and the API."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404

from graphml.humanize import were
from investigations.activity import (
    Party,
    ReviewStatus,
    by_party,
    named_parties,
    only_events,
    shared_identifiers,
    to_activity_rows,
    without_events,
    worth,
)
from investigations.alerts.baseline import baseline_sentences
from investigations.alerts.evidence_sentences import evidence_sentences, telling_keys
from investigations.alerts.members import Membership
from investigations.graph.history_queries import history_queries
from investigations.models import Alert, AlertItem, DecidedTransaction, Decision
from investigations.rings.timeline import ring_family
from investigations.shared_keys import keys_of
from investigations.sources import count_rows
from investigations.transactions import TransactionRow, load_rows
from scoring.events.benign import benign_ids
from scoring.models import Result


@dataclass(frozen=True)
class AlertMember:
    party: Party
    role: str
    suggested_role: str
    payments: int  # completed or pending, like `receipts`
    paid_attempts: int
    paid: float  # completed, in the base currency and net of refunds, like `received`
    paid_pending: float
    receipts: int
    received_attempts: int
    received: float
    received_pending: float
    events: int  # among the alert's own rows
    to_review: int
    known_fraud: int
    top_score: float | None

    @property
    def at_stake(self) -> float:
        return sum(map(abs, [self.paid, self.paid_pending, self.received, self.received_pending]))


def find_alert(pk: int) -> Alert:
    return get_object_or_404(Alert.objects.select_related("ring", "entity", "holder", "top_score", "queue"), pk=pk)


def members_of(membership: Membership) -> list[AlertMember]:
    """Most money first. A role is the decided one, or else the suggested one."""
    suggested, parties = membership.suggested_roles(), named_parties(membership.members)
    decision = membership.alert.decisions.filter(undone_at=None).first()
    roles = dict(decision.roles.values_list("entity", "role")) if decision else suggested
    work, found = {row.seq for row in membership.to_review}, []
    for entity, party in parties.items():
        sides = membership.paid.get(entity, []), membership.received.get(entity, [])
        rows = {row.seq: row for side in sides for row in side}
        paid, received = map(without_events, sides)
        member = AlertMember(
            party=party,
            role=roles.get(entity, ""),
            suggested_role=suggested.get(entity, ""),
            payments=len(paid) - _attempts(paid),
            paid_attempts=_attempts(paid),
            paid=_money(paid, Result.COMPLETED),
            paid_pending=_money(paid, Result.PENDING),
            receipts=len(received) - _attempts(received),
            received_attempts=_attempts(received),
            received=_money(received, Result.COMPLETED),
            received_pending=_money(received, Result.PENDING),
            events=len(only_events(rows.values())),
            to_review=len(work.intersection(rows)),
            known_fraud=sum(row.known_fraud for row in rows.values()),
            top_score=max((row.probability for row in rows.values() if row.probability is not None), default=None),
        )
        found.append(member)
    return sorted(found, key=lambda member: (-member.at_stake, member.party.id))


def _attempts(rows: list[TransactionRow]) -> int:
    return sum(row.result == Result.DECLINED for row in rows)


def _money(rows: list[TransactionRow], result: Result) -> float:
    return sum(row.base_amount for row in rows if row.result == result)


def evidence_of(membership: Membership) -> list[str]:
    alert, schema = membership.alert, membership.schema
    entries = to_activity_rows(membership.rows, schema, [alert])
    fresh = [entry for entry in entries if entry.standing == ReviewStatus.FRESH]
    related = to_activity_rows(membership.related_events, schema)
    uses, shared = by_party([*entries, *related], "identifier"), shared_identifiers([*entries, *related])
    keys = keys_of([*entries, *related], schema)
    with history_queries() as queries:
        respelt = telling_keys([*entries, *related], keys, queries)
        elsewhere = {party: len(queries.rows(party.id)) - len(uses[party]) for party in shared}
    sentences = evidence_sentences(entries, elsewhere, benign_ids(), related, respelt)
    sentences += baseline_sentences(alert, fresh, schema)
    if gone := membership.taken_back:
        sentences.append(f"{count_rows(gone)} {were(len(gone))} taken back.")
    return sentences + _reviewed_again(alert)


def _reviewed_again(alert: Alert) -> list[str]:
    """What its verdict dealt with, and a complaint has since taken to another alert."""
    decided = DecidedTransaction.objects.filter(decision__alert=alert, decision__undone_at=None)
    items = AlertItem.objects.filter(pk__in=decided.values("transaction")).exclude(alert=alert)
    gone = defaultdict(list)
    for row in load_rows(items.values_list("pk", flat=True)) if alert.decided_at else ():
        if not row.voided:
            gone[row.alert_id].append(row)
    return [
        f"{count_rows(rows)} of this verdict{worth(rows) and f'{worth(rows)},'} went to alert {other} to be "
        "reviewed again."
        for other, rows in gone.items()
    ]


def decisions_with_counts() -> QuerySet[Decision]:
    counted = Decision.objects.annotate(
        covered=Count("transactions", filter=Q(transactions__covered=True)),
        left_out=Count("transactions", filter=Q(transactions__covered=False)),
    )
    return counted.select_related("actor", "undone_by").order_by("-pk")


def earlier_verdicts(alert: Alert) -> QuerySet[Decision]:
    """Of its other verdicts, those from before its own."""
    others = other_verdicts(alert)
    return others.filter(made_at__lte=alert.decided_at) if alert.decided_at else others


def other_verdicts(alert: Alert) -> QuerySet[Decision]:
    """Those that stand on other alerts of the same ring or entity, newest first."""
    if alert.ring:
        same = Alert.objects.filter(ring__in=ring_family([alert.ring.current_id]))
    elif alert.entity_id:
        same = Alert.objects.filter(entity=alert.entity_id)
    else:
        return Decision.objects.none()
    others = same.exclude(pk=alert.pk).values("pk")
    return Decision.objects.filter(alert__in=others, undone_at=None).select_related("actor").order_by("-made_at", "-pk")
