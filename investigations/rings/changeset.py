"""The changeset of the rings job: the scores, labels and amendments since its cursor, in steps of bounded work."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from graphml.clock import to_micros
from investigations.models import AlertItem, AwaitedLabel, RingCursor, RingMember
from investigations.rings.amendments import AmendedRows, amendments_between, needs_a_write, read_amendments
from investigations.transactions import voided_among
from scoring.db.bulk_sql import among
from scoring.decisions.amount_limit import OVER_LIMIT
from scoring.events import marks as mark_facts
from scoring.events.clock import newest_time_of
from scoring.models import LABEL, Answer, Fact, Score, Source, Transaction
from scoring.registry.trained_models import RECENT

SCORES_PER_STEP = 100_000
AMENDMENTS_PER_STEP = 25_000
_VOIDED = "transaction__voided"


class CursorPosition(NamedTuple):
    last_score: int
    last_event: int
    threshold: float
    now: datetime  # the data's own

    @classmethod
    def stored(cls) -> "CursorPosition | None":
        found = RingCursor.objects.values_list(*cls._fields).first()
        return cls(*found) if found else None


@dataclass(frozen=True)
class Changeset:
    """All that happened between two positions of the cursor. Sets of transactions hold seqs."""

    last_score: int
    threshold: float
    now: int  # in microseconds, like the next
    recent_from: int
    is_partial: bool  # more scores are waiting
    scores: dict[int, float]  # by seq, to be compared with the threshold anew
    suspicious: set[int]  # of those, the high ones, those that the API held and those over the amount limit
    first_scored: set[int]  # of those, the ones that were in an alert before they had a score
    labelled: set[int]  # seqs whose label may have changed, where that matters to a ring or an alert
    affected: set[int]  # the suspicious, the labelled, and those in an alert that were scored again or amended
    frauds: set[int]  # seqs that may have gained or lost a fraud label
    marked: set[int]  # entities that became benign, or ceased to be
    amended: AmendedRows
    seqs: range  # of the log's events


def next_position(start: CursorPosition, goal: CursorPosition, most: int) -> CursorPosition:
    """So far toward the goal that about `most` scores or events need a write. Live requests wait for those."""

    def last_of(ordered: QuerySet[Any], name: str, count: int = most) -> Any:
        return next(iter(ordered.values_list(name, flat=True)[count - 1 : count]), None)

    if start.threshold != goal.threshold:
        order = "probability" if goal.threshold > start.threshold else "-probability"
        crossing = _crossing(start, goal).exclude(probability=start.threshold).order_by(order)
        if (threshold := last_of(crossing, "probability")) is not None:
            return start._replace(threshold=threshold, now=goal.now)
    last_score = min(goal.last_score, start.last_score + SCORES_PER_STEP)
    scores = Score.objects.filter(pk__gt=start.last_score, pk__lte=last_score)
    scores = scores.filter(Q(probability__gte=goal.threshold) | OVER_LIMIT | _has(AlertItem)).order_by("pk")
    matters = Q(bad=True) | _has(Fact, name=LABEL, bad=True) | _has(AlertItem) | _has(RingMember) | _undone()
    labels = _facts(start, goal).filter(matters, name=LABEL).order_by("pk")
    last_event = last_of(labels, "pk") or goal.last_event
    amendments = amendments_between(start.last_event, last_event).order_by("pk")
    last_event = last_of(amendments, "pk", AMENDMENTS_PER_STEP) or last_event
    last_event = last_of(amendments.filter(needs_a_write(goal.threshold), pk__lte=last_event), "pk") or last_event
    return goal._replace(last_score=last_of(scores, "pk") or last_score, last_event=last_event)


def read_changeset(start: CursorPosition, stop: CursorPosition, is_partial: bool) -> Changeset:
    sources = [Score.objects.filter(pk__gt=start.last_score, pk__lte=stop.last_score)]
    if start.threshold != stop.threshold:
        crossed = among(_crossing(start, stop).values_list("transaction", flat=True))
        sources.insert(0, Score.objects.filter(transaction__in=crossed))
    amended = read_amendments(start.last_event, stop.last_event)
    if reread := amended.relinked | amended.over_limit:
        sources.insert(0, Score.objects.filter(transaction__in=among(reread)))
    score_of, held, in_alerts = {}, set(), set(amended.in_casework)
    for scores in sources:
        over_limit = set(scores.filter(OVER_LIMIT).values_list("pk", flat=True))
        columns = ("pk", "transaction", "probability", _has(Answer, held=True), _has(AlertItem))
        for pk, seq, probability, is_held, has_alert, voided in sorted(scores.values_list(*columns, _VOIDED)):
            if pk <= stop.last_score and not voided:
                score_of[seq] = probability
                if is_held or pk in over_limit:
                    held.add(seq)
                if has_alert:
                    in_alerts.add(seq)
    suspicious = held | {seq for seq, probability in score_of.items() if probability >= stop.threshold}
    labelled, frauds = _labels(start, stop)
    marks = _facts(start, stop).filter(name__in=mark_facts.CHANNELS).values_list("entity", flat=True)
    return Changeset(
        *(stop.last_score, stop.threshold, to_micros(stop.now), to_micros(stop.now - RECENT), is_partial),
        scores=score_of,
        suspicious=suspicious,
        first_scored=_without_score(in_alerts & score_of.keys(), start.last_score),
        labelled=labelled,
        affected=suspicious | labelled | in_alerts,
        frauds=frauds,
        marked=set(filter(None, marks)),
        amended=amended,
        seqs=range(start.last_event + 1, stop.last_event + 1),
    )


def _without_score(seqs: set[int], last_score: int) -> set[int]:
    scores = Score.objects.filter(transaction__in=among(seqs)).values_list("pk", "transaction") if seqs else ()
    return seqs - {seq for pk, seq in scores if pk <= last_score}


def _labels(start: CursorPosition, stop: CursorPosition) -> tuple[set[int], set[int]]:
    labels = _facts(start, stop).filter(name=LABEL)
    labelled = set(labels.filter(_has(RingMember) | _has(AlertItem) | _undone()).values_list("transaction", flat=True))
    labelled.update(AwaitedLabel.objects.filter(known_at__lte=stop.now).values_list("fact__transaction", flat=True))
    # A label counts from the time at which it became known, which may have lain ahead when it was stored.
    come_due = Fact.objects.filter(known_at__gt=start.now, known_at__lte=stop.now, name=LABEL)
    frauds = set()
    for due in (labels, come_due):
        columns = ("pk", "transaction", "known_at", _has(Score, pk__lte=stop.last_score))
        for pk, seq, known_at, is_scored in due.filter(bad=True).values_list(*columns):
            if seq and pk <= stop.last_event:
                frauds.add(seq)  # alerts show a verdict or a chargeback at once
                labelled.update([seq] if is_scored and known_at <= stop.now else [])
    lifted = labels.exclude(bad=True).filter(_has(Fact, name=LABEL, bad=True))
    frauds.update(lifted.values_list("transaction", flat=True))
    voided = voided_among(labelled | frauds)
    return labelled - voided, frauds - voided


def _undone() -> Q:
    """Of facts: a scored row has no label any more. One of legitimate may have taken it out of its alert."""
    return Q(bad=None) & Q(_has(Score))


def _has(model: Any, **conditions: Any) -> Exists:
    return Exists(model.objects.filter(transaction=OuterRef("transaction"), **conditions))


def _facts(start: CursorPosition, stop: CursorPosition) -> QuerySet[Fact]:
    return Fact.objects.filter(seq__gt=start.last_event, seq__lte=stop.last_event)


def _crossing(start: CursorPosition, stop: CursorPosition) -> QuerySet[Score]:
    """The recent scores that lie between the two thresholds."""
    low, high = sorted((start.threshold, stop.threshold))
    # Each source has its own last days, so that one that runs ahead hides no other's scores.
    starts = {each.pk: min(stop.now, newest_time_of(each) or stop.now) - RECENT for each in Source.objects.all()}
    is_recent = reduce(or_, (Q(source=pk, time__gte=start) for pk, start in starts.items()), Q())
    recent = Transaction.objects.filter(is_recent, time__gte=min(starts.values(), default=stop.now))
    return Score.objects.filter(transaction__in=recent, probability__gte=low, probability__lt=high)


def await_labels(seqs: Collection[int], now: datetime) -> None:
    """The log has an index for fraud labels that lie ahead. This keeps one for the few others that matter."""
    AwaitedLabel.objects.filter(known_at__lte=now).delete()
    if seqs:
        ahead = Fact.objects.filter(transaction__in=among(seqs), name=LABEL, known_at__gt=now).exclude(bad=True)
        awaited = [AwaitedLabel(fact_id=seq, known_at=time) for seq, time in ahead.values_list("seq", "known_at")]
        AwaitedLabel.objects.bulk_create(awaited, batch_size=1000, ignore_conflicts=True)
