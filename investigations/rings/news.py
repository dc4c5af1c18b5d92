"""What has happened since rings and alerts were last brought up to date."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from investigations.models import AwaitedLabel, RingCursor
from investigations.rows import among
from scoring.benign import BENIGN
from scoring.models import LABEL, Fact, Score
from scoring.registry import RECENT


class Position(NamedTuple):
    last_score: int = 0
    last_event: int = 0
    threshold: float | None = None
    now: datetime | None = None

    @classmethod
    def stored(cls) -> "Position":
        return cls(*RingCursor.objects.values_list(*cls._fields).first() or ())


@dataclass(frozen=True)
class News:
    scores: dict[int, float]  # by seq, to be compared with the threshold anew
    labelled: set[int]  # seqs whose label may have changed, where that matters to a ring or an alert
    frauds: set[int]  # seqs with a new fraud label
    marked: set[int]  # entities that became benign, or ceased to be


def read_news(start: Position, last_score: int, last_event: int, threshold: float, now: datetime) -> News:
    new_scores = Score.objects.filter(pk__gt=start.last_score, pk__lte=last_score)
    scores = list(new_scores.values_list("pk", "transaction", "probability"))
    if start.threshold not in (None, threshold):
        recent = Score.objects.filter(transaction__time__gte=now - RECENT, pk__lte=start.last_score)
        scores += recent.values_list("pk", "transaction", "probability")
    score_of = {seq: probability for _, seq, probability in sorted(scores)}
    if start.now is None:
        return News(score_of, set(), set(), set())

    facts = Fact.objects.filter(seq__gt=start.last_event, seq__lte=last_event)
    in_casework = Q(transaction__ring_member__isnull=False) | Q(transaction__alert_item__isnull=False)
    labelled = set(facts.filter(in_casework, name=LABEL).values_list("transaction", flat=True))
    labelled.update(AwaitedLabel.objects.filter(known_at__lte=now).values_list("fact__transaction", flat=True))
    # A label counts from the time at which it became known, which may have lain ahead when it was stored.
    frauds = set()
    for due in (facts, Fact.objects.filter(known_at__gt=start.now, known_at__lte=now)):
        found = due.filter(bad=True, name=LABEL, transaction__isnull=False)
        scored = Exists(Score.objects.filter(transaction=OuterRef("transaction")))
        for seq, known_at, has_score in found.annotate(scored=scored).values_list("transaction", "known_at", "scored"):
            if known_at <= now:
                frauds.add(seq)
                labelled.update([seq] if has_score else [])
    return News(
        score_of,
        labelled,
        frauds,
        set(facts.filter(name=BENIGN, entity__isnull=False).values_list("entity", flat=True)),
    )


def await_labels(seqs: Collection[int], now: datetime) -> None:
    """The log has an index for fraud labels that lie ahead. This keeps one for the few others that matter."""
    AwaitedLabel.objects.filter(known_at__lte=now).delete()
    if seqs:
        ahead = Fact.objects.filter(transaction__in=among(seqs), name=LABEL, known_at__gt=now).exclude(bad=True)
        awaited = [AwaitedLabel(fact_id=seq, known_at=time) for seq, time in ahead.values_list("seq", "known_at")]
        AwaitedLabel.objects.bulk_create(awaited, batch_size=1000, ignore_conflicts=True)
