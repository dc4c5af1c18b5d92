"""The "rings" job: new scores become rings and alerts."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Max, Min, Q
from django.utils import timezone

from accounts import audit
from graphml.progress import Progress, silent
from investigations.appraisal import appraise_open_alerts
from investigations.gathering import gather_alerts
from investigations.models import Alert, Policy, Ring, RingCursor, RingMember
from jobs.queue import enqueue
from scoring.clock import newest_time
from scoring.history import current_history
from scoring.log import last_seq
from scoring.models import Score
from scoring.registry import RECENT

if TYPE_CHECKING:
    from graphml.rings.update import RingChange

SCORES_PER_STEP = 200_000


def update_stored_rings(progress: Progress = silent) -> None:
    """Catch up with new scores, new labels and a changed threshold. Each step commits together with the cursor."""
    changed = False
    while True:
        start = _position()
        threshold = Policy.current().threshold
        last_score = Score.objects.aggregate(last=Max("pk"))["last"] or 0
        goal = (min(last_score, start[0] + SCORES_PER_STEP), last_seq(), threshold)
        now = newest_time()
        if start == goal or not last_score or now is None:
            break
        progress("Finding rings", start[0] / last_score)
        _advance(start, goal, now)
        changed = True
        if goal[0] == last_score:
            break
    if changed:
        enqueue("explain")


def _position() -> tuple[int, int, float | None]:
    return RingCursor.objects.values_list("last_score", "last_event", "threshold").first() or (0, 0, None)


def _advance(start: tuple[int, int, float | None], goal: tuple[int, int, float], now: datetime) -> None:
    last_score, last_event, threshold = goal
    due = Q(pk__gt=start[0])
    if start[2] not in (None, threshold):
        due |= Q(transaction__time__gte=now - RECENT)
    scores = Score.objects.filter(due, pk__lte=last_score)
    judged = dict(scores.order_by("pk").values_list("transaction_id", "probability"))
    earliest = scores.aggregate(earliest=Min("transaction__time"))["earliest"]
    changes = _find_changes(judged, earliest, last_score, threshold) if judged else []

    with transaction.atomic():
        Policy.lock()
        if _position() != start:
            return  # another run got here first
        joined = {seq for change in changes for seq in _store(change)}
        gather_alerts(judged, joined, threshold, recent_from=now - RECENT)
        appraise_open_alerts(now)
        RingCursor(pk=1, last_score=last_score, last_event=last_event, threshold=threshold).save()


def _find_changes(fresh: Iterable[int], earliest: datetime, last_score: int, threshold: float) -> list["RingChange"]:
    from graphml.rings.update import RING_MEMORY, update_rings

    since = earliest - timedelta(microseconds=RING_MEMORY)
    members = RingMember.objects.filter(transaction__time__gte=since)
    scores = Score.objects.filter(transaction__time__gte=since, pk__lte=last_score).order_by("pk")
    ring_of = dict(members.values_list("transaction_id", "ring_id"))
    score_of = dict(scores.values_list("transaction_id", "probability"))
    with current_history() as history:
        return update_rings(history, ring_of, score_of, sorted(fresh), threshold)


def _store(change: "RingChange") -> Iterable[int]:
    ring = Ring.objects.create() if change.ring is None else Ring.objects.get(pk=change.ring)
    if change.absorbed:
        _merge(ring, change.absorbed)
    # A member from before the engine's memory stays in the ring that has it.
    added = [RingMember(transaction_id=seq, ring=ring) for seq in change.added]
    RingMember.objects.bulk_create(added, batch_size=1000, ignore_conflicts=True)
    return change.added


def _merge(ring: Ring, absorbed: tuple[int, ...]) -> None:
    RingMember.objects.filter(ring__in=absorbed).update(ring=ring)
    Ring.objects.filter(merged_into__in=absorbed).update(merged_into=ring)
    Ring.objects.filter(pk__in=absorbed).update(merged_into=ring, merged_at=timezone.now())
    # One open alert carries on for the merged ring. The others fold into it as their transactions move.
    open_alerts = Alert.objects.filter(state=Alert.State.OPEN)
    if not open_alerts.filter(ring=ring).exists() and (heir := open_alerts.filter(ring__in=absorbed).first()):
        heir.ring = ring
        heir.save(update_fields=["ring"])
    audit.record(None, "ring.merged", ring, absorbed=list(absorbed))
