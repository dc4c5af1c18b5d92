"""The record of arrivals by the wall clock, and whether a feed has stopped, which rows' own times can't show."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from graphml.monitoring.feed_silence import has_stopped, is_regular
from monitoring.models import Arrival, Options
from scoring.models import FIRST_SOURCE, SourceRef, Transaction, source_pk

SLOT_MINUTES = 15
SLOTS_KEPT = 3000  # over four weeks of a feed that never rests


@dataclass(frozen=True)
class FeedState:
    last_arrival: datetime | None
    watched: bool  # whether a silence would be noticed
    stopped: bool


def record_arrivals() -> None:
    seen = Arrival.objects.aggregate(seq=Max("last_seq", default=0))["seq"]
    new = Transaction.objects.filter(seq__gt=seen).values_list("source").annotate(Count("pk"), Max("pk"))
    if found := list(new):
        with transaction.atomic():
            for source, rows, last_seq in found:
                _record(source, rows, last_seq)


def _record(source: int, rows: int, last_seq: int) -> None:
    arrivals, now = Arrival.objects.filter(source=source), timezone.now()
    last = arrivals.order_by("at").last()
    slot = now.replace(minute=now.minute // SLOT_MINUTES * SLOT_MINUTES, second=0, microsecond=0)
    if last and last.at >= slot:
        arrivals.filter(pk=last.pk).update(rows=last.rows + rows, last_seq=last_seq, last_at=now)
    else:
        arrivals.update_or_create(
            source_id=source, at=slot, defaults={"rows": rows, "last_seq": last_seq, "last_at": now}
        )
        for oldest in arrivals.order_by("-at").values_list("at", flat=True)[SLOTS_KEPT:][:1]:
            arrivals.filter(at__lte=oldest).delete()


def current_feed(source: SourceRef = None) -> FeedState:
    own = Arrival.objects.filter(source=source_pk(source))
    arrivals = list(own.order_by("at").values_list("at", "rows"))
    options, last = Options.current(), own.aggregate(last=Max(Coalesce("last_at", "at")))["last"]
    if last is None or not options.watch_feed:
        return FeedState(last, watched=False, stopped=False)
    now = timezone.now()
    if options.silence_hours and source_pk(source) == FIRST_SOURCE:
        return FeedState(last, watched=True, stopped=now - last > timedelta(hours=options.silence_hours))
    slack = timedelta(minutes=SLOT_MINUTES)  # the last rows may have come at the end of their slot
    return FeedState(last, is_regular(arrivals), has_stopped(arrivals, now - slack))
