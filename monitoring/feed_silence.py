"""The record of arrivals by the wall clock, and whether the feed has stopped, which rows' own times can't show."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from graphml.monitoring.feed_silence import has_stopped, is_regular
from monitoring.models import Arrival, Options
from scoring.models import Transaction

SLOT_MINUTES = 15
SLOTS_KEPT = 3000  # over four weeks of a feed that never rests


@dataclass(frozen=True)
class FeedState:
    last_arrival: datetime | None
    watched: bool  # whether a silence would be noticed
    stopped: bool


def record_arrival() -> None:
    last, now = Arrival.objects.order_by("at").last(), timezone.now()
    new = Transaction.objects.filter(seq__gt=last.last_seq if last else 0).aggregate(rows=Count("pk"), to=Max("pk"))
    if not new["rows"]:
        return
    slot = now.replace(minute=now.minute // SLOT_MINUTES * SLOT_MINUTES, second=0, microsecond=0)
    if last and last.at >= slot:
        Arrival(last.at, last.rows + new["rows"], new["to"], now).save()
    else:
        Arrival(slot, new["rows"], new["to"], now).save()
        for oldest in Arrival.objects.order_by("-at").values_list("at", flat=True)[SLOTS_KEPT:][:1]:
            Arrival.objects.filter(at__lte=oldest).delete()


def current_feed() -> FeedState:
    arrivals = list(Arrival.objects.order_by("at").values_list("at", "rows"))
    options, last = Options.current(), Arrival.objects.aggregate(last=Max(Coalesce("last_at", "at")))["last"]
    if last is None or not options.watch_feed:
        return FeedState(last, watched=False, stopped=False)
    now = timezone.now()
    if options.silence_hours:
        return FeedState(last, watched=True, stopped=now - last > timedelta(hours=options.silence_hours))
    slack = timedelta(minutes=SLOT_MINUTES)  # the last rows may have come at the end of their slot
    return FeedState(last, is_regular(arrivals), has_stopped(arrivals, now - slack))
