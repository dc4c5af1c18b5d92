"""Finding what news does to the stored rings, and storing that."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Count, Max, Min
from django.utils import timezone

from accounts import audit
from graphml.clock import to_micros
from graphml.history.index import History
from graphml.rings.book import RingChange
from graphml.rings.parties import Parties
from graphml.rings.patterns import Description, describe_ring
from graphml.rings.replay import MemoryBook
from graphml.rings.update import update_rings
from investigations.models import Alert, Ring, RingEvent, RingMember, RingParty
from investigations.rings.book import StoredBook
from investigations.rings.news import News
from investigations.rows import among
from scoring.history import current_history

Kind = RingEvent.Kind
END_OF_TIME = 2**62
MOST_ON_ENTITY = 1000  # transactions


@dataclass
class Plan:
    """It is made before the database is locked. A ring yet to be opened has a provisional id."""

    changes: list[tuple[int, RingChange]]
    descriptions: dict[int, Description | None]
    same_payees: list[int]  # the newest seqs at the payees of the suspicious news


def plan_changes(news: News, last_score: int, threshold: float, now: datetime) -> Plan:
    with current_history() as history:
        high = [seq for seq, score in news.scores.items() if score >= threshold]
        loud = {*high, *news.labelled, *_seqs_on(history, news.marked)}
        changes = update_rings(
            history, StoredBook(last_score), loud, threshold, to_micros(now), news.scores.keys() - loud
        )
        draft = _draft_of({ring for each in changes for ring in (each.ring, *each.absorbed, *each.taken) if ring})
        rings = draft.apply(changes)
        descriptions = {
            ring: describe_ring(history, history.rows_of(np.array(sorted(seqs))), to_micros(now)) if seqs else None
            for ring, seqs in draft.members.items()
        }
        same_payees = _at_their_payees(history, high)
    return Plan(list(zip(rings, changes, strict=True)), descriptions, same_payees)


def _at_their_payees(history: History, seqs: list[int]) -> list[int]:
    parties = Parties(history, END_OF_TIME)
    payees = set(parties.payees(history.rows_of(np.array(seqs, np.int64))))
    trades = (parties.past(payee, parties.payee_link, END_OF_TIME)[-MOST_ON_ENTITY:] for payee in payees)
    return [seq for rows in trades for seq in history.seqs[rows].tolist()]


def _seqs_on(history: History, entities: Iterable[int]) -> list[int]:
    """The newest transactions of entities that were marked benign, or are no longer."""
    rows = []
    for entity in entities:
        hidden = history.hidden[history.hidden[:, 2] == entity, 0]
        rows += np.union1d(hidden, history.cells_of(entity)[0])[-MOST_ON_ENTITY:].tolist()
    seqs: list[int] = history.seqs[rows].tolist()
    return seqs


def _draft_of(rings: Collection[int]) -> MemoryBook:
    ring_of = dict(RingMember.objects.filter(ring__in=among(rings)).values_list("pk", "ring")) if rings else {}
    members = defaultdict(set)
    for seq, ring in ring_of.items():
        members[ring].add(seq)
    return MemoryBook(ring_of=ring_of, members=dict(members), last_ring=max(rings, default=0))


def store_plan(plan: Plan) -> set[int]:
    """Returns the transactions that joined or left a ring, and those of rings that changed otherwise."""
    ids = {ring: ring for ring in plan.descriptions}
    moved: set[int] = set()
    for provisional, change in plan.changes:
        if change.ring is None:
            parent = max(change.taken, key=lambda old: len(change.taken[old]), default=None)
            ids[provisional] = Ring.objects.create(split_from_id=parent).pk
        _move_members(ids[provisional], change)
        moved.update(change.removed)
    # Last, so that what splits off a ring has left before the rest of it merges.
    for ring, change in plan.changes:
        if change.absorbed:
            _merge(Ring(pk=ids[ring]), change.absorbed)
    if ids:
        _describe({ids[ring]: description for ring, description in plan.descriptions.items()})
        moved.update(RingMember.objects.filter(ring__in=among(ids.values())).values_list("pk", flat=True))
    return moved


def _move_members(ring: int, change: RingChange) -> None:
    members = [RingMember(transaction_id=seq, ring_id=ring) for seq in change.added]
    members += [RingMember(transaction_id=seq, ring_id=ring, implicated=True) for seq in change.implicated]
    RingMember.objects.bulk_create(members, batch_size=1000)
    if members or change.ring is None:
        seqs = sorted(member.pk for member in members)
        RingEvent.objects.create(ring_id=ring, kind=Kind.GREW if change.ring else Kind.OPENED, transactions=seqs)
    for old, taken in change.taken.items():
        if seqs := _undecided(taken):
            RingMember.objects.filter(pk__in=among(seqs)).update(ring=ring)
            RingEvent.objects.create(ring_id=old, kind=Kind.SPLIT, other_id=ring, transactions=seqs)
            audit.record(None, "ring.split", Ring(pk=old), into=ring, transactions=len(seqs))
    if change.removed and (seqs := _undecided(change.removed)):
        RingMember.objects.filter(pk__in=among(seqs)).delete()
        RingEvent.objects.create(ring_id=ring, kind=Kind.SHRANK, transactions=seqs)


def _undecided(seqs: Collection[int]) -> list[int]:
    """Someone may have given a verdict since the plan was made."""
    members = RingMember.objects.filter(pk__in=among(seqs))
    return sorted(
        members.exclude(transaction__alert_item__alert__state=Alert.State.DECIDED).values_list("pk", flat=True)
    )


def _merge(ring: Ring, absorbed: tuple[int, ...]) -> None:
    for other in absorbed:
        members = RingMember.objects.filter(ring=other)
        seqs = sorted(members.values_list("pk", flat=True))
        RingEvent.objects.create(ring=ring, kind=Kind.MERGED, other_id=other, transactions=seqs)
        members.update(ring=ring)
    Ring.objects.filter(merged_into__in=absorbed).update(merged_into=ring)
    Ring.objects.filter(pk__in=absorbed).update(merged_into=ring, merged_at=timezone.now())
    # One open alert carries on for the merged ring. The others fold into it as their transactions move.
    open_alerts = [each for each in Alert.objects.filter(ring__in=[ring.pk, *absorbed]).order_by("pk") if each.is_open]
    if open_alerts and all(alert.ring_id != ring.pk for alert in open_alerts):
        Alert.objects.filter(pk=open_alerts[0].pk).update(ring=ring)
    audit.record(None, "ring.merged", ring, absorbed=list(absorbed))


def _describe(descriptions: dict[int, Description | None]) -> None:
    """A ring that has no members left keeps the words for what it was."""
    rings = among(descriptions)
    members = RingMember.objects.filter(ring__in=rings).values_list("ring")
    spans = members.annotate(size=Count("pk"), first=Min("transaction__time"), last=Max("transaction__time"))
    figures = {ring: {"size": size, "first_time": first, "last_time": last} for ring, size, first, last in spans}
    RingParty.objects.filter(ring__in=rings).delete()
    parties = []
    for ring, description in descriptions.items():
        words = {"pattern": description.pattern, "pattern_reason": description.reason} if description else {}
        Ring.objects.filter(pk=ring).update(**figures.get(ring, {"size": 0}), **words)
        roles = description.roles if description else {}
        parties += [RingParty(ring_id=ring, entity_id=entity, role=role) for entity, role in roles.items()]
    RingParty.objects.bulk_create(parties, batch_size=1000)
