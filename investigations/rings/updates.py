"""Planning and storing what a changeset does to rings: opening, growing, splitting and merging them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Max, Min
from django.utils import timezone

from accounts import audit
from graphml.history.events import Ints
from graphml.history.index import History
from graphml.history.queries import HistoryQueries
from graphml.rings.patterns import RingDescription, describe_ring
from graphml.rings.store import MemoryRingStore, RingChange
from graphml.rings.update import FEWEST_TRANSACTIONS, update_rings
from investigations.models import Alert, Policy, Ring, RingEvent, RingMember, RingParty
from investigations.rings.changeset import Changeset
from investigations.rings.late_events import suspects_of_late_events
from investigations.rings.store import DatabaseRingStore
from investigations.transactions import voided_among
from scoring.db.bulk_sql import among, update_each
from scoring.serving.batch import newest_scores

Kind = RingEvent.Kind
MOST_ON_ENTITY = 1000  # transactions


@dataclass
class RingUpdatePlan:
    """The changes to store, worked out before the database is locked. A ring yet to be opened has a provisional id."""

    changes: list[tuple[int, RingChange]]
    descriptions: dict[int, RingDescription | None]
    stored_rings: set[int]  # those of the changed rings that exist already
    moved: set[int]  # seqs that join, leave or change a ring, other than by a merge
    ringed: set[int]  # seqs that will be in a changed ring, and the newly suspicious that stay in another
    marked: set[int]  # seqs on an entity that became benign or ceased to be, and suspects that borrow from a late event


def plan_changes(queries: HistoryQueries, changeset: Changeset) -> RingUpdatePlan:
    history = queries.history
    on_marked = [queries.rows(each).newest(MOST_ON_ENTITY) for each in changeset.marked]
    marked = {seq for rows in on_marked for seq in history.seqs[rows].tolist()}
    marked_rings = set(RingMember.objects.filter(pk__in=among(marked)).values_list("ring", flat=True))
    store = DatabaseRingStore(changeset.last_score, reconsidered=marked_rings)
    marked |= suspects_of_late_events(history, changeset)
    amended = dict(RingMember.objects.filter(pk__in=among(changeset.amended.in_casework)).values_list("pk", "ring"))
    lost_members = {ring for seq, ring in amended.items() if seq in changeset.amended.voided}
    untied = marked | (changeset.amended.relinked & amended.keys())
    untied.update(seq for ring in lost_members for seq in store.newest_members(ring, 1))  # has the whole ring read
    high = {seq for seq, score in changeset.scores.items() if score >= changeset.threshold}
    seeds = high | changeset.labelled | untied
    low = changeset.scores.keys() - seeds
    changes = update_rings(history, store, seeds, changeset.threshold, changeset.now, low, untied)
    stored = {ring for each in changes for ring in (each.ring, *each.absorbed, *each.taken) if ring}
    stored.update(amended.values())
    changes = [*_without_voided(stored), *changes]
    draft = _draft_of(stored)
    rings = draft.apply(changes)
    descriptions = _descriptions(history, draft, changeset.now, changeset.threshold)
    moved = {seq for each in changes for seq in (*each.arrivals, *each.removed)}
    ringed = {*store.ringed(changeset.suspicious - moved), *draft.ring_of}
    return RingUpdatePlan(list(zip(rings, changes, strict=True)), descriptions, stored, moved, ringed, marked)


def describe_rings_of(queries: HistoryQueries, seqs: Collection[int], now: int) -> dict[int, RingDescription | None]:
    """The rings that these transactions are in."""
    rings = set(RingMember.objects.filter(pk__in=among(seqs)).values_list("ring", flat=True))
    draft = _draft_of(rings)
    draft.apply(_without_voided(rings))
    return _descriptions(queries.history, draft, now, Policy.current().threshold)


def _descriptions(
    history: History, draft: MemoryRingStore, now: int, threshold: float
) -> dict[int, RingDescription | None]:
    def rows(seqs: Collection[int]) -> Ints:
        return history.rows_of(np.array(sorted(seqs), np.int64))

    # A score may have risen since its transaction joined.
    scores = newest_scores(sorted(draft.implicated)) if draft.implicated else {}
    low = draft.implicated - {seq for seq, (_, score) in scores.items() if score >= threshold}
    return {
        ring: describe_ring(history, rows(seqs), now, rows(seqs & low).tolist()) if seqs else None
        for ring, seqs in draft.members.items()
    }


def _without_voided(rings: Collection[int]) -> list[RingChange]:
    """Changes that take the voided transactions out of these rings."""
    if not rings:
        return []
    gone = defaultdict(list)
    members = RingMember.objects.filter(ring__in=among(rings)).values_list("pk", "ring", "transaction__voided")
    for seq, ring, voided in members:
        if voided:
            gone[ring].append(seq)
    return [RingChange(ring, removed=tuple(seqs)) for ring, seqs in sorted(gone.items())]


def _draft_of(rings: Collection[int]) -> MemoryRingStore:
    stored = RingMember.objects.filter(ring__in=among(rings)).values_list("pk", "ring", "implicated") if rings else ()
    ring_of, implicated = {seq: ring for seq, ring, _ in stored}, {seq for seq, _, by_ties in stored if by_ties}
    members = defaultdict(set)
    for seq, ring in ring_of.items():
        members[ring].add(seq)
    return MemoryRingStore(
        ring_of=ring_of, implicated=implicated, members=dict(members), last_ring=max(rings, default=0)
    )


def store_plan(plan: RingUpdatePlan) -> set[int]:
    """Returns the rings that changed."""
    opened = {ring: Ring(split_from_id=_parent(change)) for ring, change in plan.changes if change.ring is None}
    Ring.objects.bulk_create(opened.values())
    ids = {ring: opened[ring].pk if ring in opened else ring for ring in plan.descriptions}
    members = (
        RingMember(transaction_id=seq, ring_id=ids[ring], implicated=implicated)
        for ring, change in plan.changes
        for implicated, seqs in ((False, change.added), (True, change.implicated))
        for seq in seqs
    )
    RingMember.objects.bulk_create(members, batch_size=1000)
    events = [event for ring, change in plan.changes for event in _move_members(ids[ring], change)]
    RingEvent.objects.bulk_create(events, batch_size=1000)
    # Last, so that what splits off a ring has left before the rest of it merges.
    for ring, change in plan.changes:
        if change.absorbed:
            _merge(Ring(pk=ids[ring]), change.absorbed)
    if ids:
        grown = {ids[ring] for ring, change in plan.changes if change.arrivals or change.absorbed}
        store_descriptions({ids[ring]: description for ring, description in plan.descriptions.items()}, grown)
    return set(ids.values())


def _parent(change: RingChange) -> int | None:
    return max(change.taken, key=lambda old: len(change.taken[old]), default=None)


def _move_members(ring: int, change: RingChange) -> Iterator[RingEvent]:
    """Those that were in a ring already. The events tell of the newcomers too."""
    seqs = sorted([*change.added, *change.implicated])
    if seqs or change.ring is None:
        yield RingEvent(ring_id=ring, kind=Kind.GREW if change.ring else Kind.OPENED, transactions=seqs)
    for old, taken in change.taken.items():
        if seqs := _undecided(taken):
            RingMember.objects.filter(pk__in=among(seqs)).update(ring=ring)
            audit.record(None, "ring.split", Ring(pk=old), into=ring, transactions=len(seqs))
            yield RingEvent(ring_id=old, kind=Kind.SPLIT, other_id=ring, transactions=seqs)
    if change.removed and (seqs := sorted({*_undecided(change.removed), *voided_among(change.removed)})):
        RingMember.objects.filter(pk__in=among(seqs)).delete()
        yield RingEvent(ring_id=ring, kind=Kind.SHRANK, transactions=seqs)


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
    Ring.objects.filter(merged_into__in=among(absorbed)).update(merged_into=ring)
    Ring.objects.filter(pk__in=among(absorbed)).update(merged_into=ring, merged_at=timezone.now())
    # One open alert carries on for the merged ring. The others fold into it as their transactions move.
    alerts = Alert.objects.filter(ring__in=among([ring.pk, *absorbed])).order_by("pk")
    open_alerts = [each for each in alerts if each.is_open]
    if open_alerts and all(alert.ring_id != ring.pk for alert in open_alerts):
        Alert.objects.filter(pk=open_alerts[0].pk).update(ring=ring)
    audit.record(None, "ring.merged", ring, absorbed=list(absorbed))


def store_descriptions(descriptions: dict[int, RingDescription | None], grown: Collection[int]) -> None:
    """A ring keeps the words for what it was if too little is left of it, or if it was decided and has not grown."""
    rings = among(descriptions)
    members = RingMember.objects.filter(ring__in=rings).values_list("ring")
    spans = members.annotate(size=Count("pk"), first=Min("transaction__time"), last=Max("transaction__time"))
    figures = {ring: {"size": size, "first_time": first, "last_time": last} for ring, size, first, last in spans}
    Ring.objects.filter(pk__in=among(descriptions.keys() - figures.keys())).update(size=0)
    update_each(Ring, figures)
    described = {ring: each for ring, each in descriptions.items() if each}
    remnants = {ring for ring, each in figures.items() if each["size"] < FEWEST_TRANSACTIONS}
    kept = (remnants | _settled(described)).difference(grown)
    renamed = {ring: each for ring, each in described.items() if ring not in kept}
    update_each(
        Ring, {ring: {"pattern": each.pattern, "pattern_reason": each.reason} for ring, each in renamed.items()}
    )

    # Few roles change when a large ring grows.
    roles = [(ring, entity, str(role)) for ring, each in described.items() for entity, role in each.roles.items()]
    parties = RingParty.objects.filter(ring__in=rings).values_list("ring", "entity", "role", "pk")
    stored = {(ring, entity, role): pk for ring, entity, role, pk in parties}
    RingParty.objects.filter(pk__in=among(stored[each] for each in stored.keys() - roles)).delete()
    new = (RingParty(ring_id=each[0], entity_id=each[1], role=each[2]) for each in roles if each not in stored)
    RingParty.objects.bulk_create(new, batch_size=1000)


def _settled(rings: Collection[int]) -> set[int]:
    """Those that were decided, and have no open alert."""
    alerts = list(Alert.objects.filter(ring__in=among(rings)).values_list("ring", "state"))
    decided = {ring for ring, state in alerts if state == Alert.State.DECIDED}
    return decided - {ring for ring, state in alerts if state == Alert.State.OPEN}
