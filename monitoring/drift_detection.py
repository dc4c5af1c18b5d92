"""The daily check for slow drift from the weeks that the live model last learnt from, stored as shifts."""

from datetime import date, timedelta

from django.db import transaction

from graphml.monitoring.drift_detection import RECENT_DAYS, REFERENCE_DAYS, Measured, find_drift
from graphml.monitoring.measures import FEWEST_ROWS
from graphml.monitoring.shift_detection import ShiftedMeasure
from monitoring.models import Day, Monitor, Shift
from scoring.registry.trained_models import live_model

REFERENCE = timedelta(REFERENCE_DAYS)
FURTHEST_BACK = timedelta(365)  # without a model
LASTING_DAYS = 7


def detect_drift(source: int, day: date) -> None:
    """`day` is the last one that is over."""
    if (start := _reference_start(source, day)) is None:
        return
    # A lasting shift was told of when it came, so only what has moved since then is new.
    shifts = Shift.objects.filter(source=source, drifted_from=None, last_day__gt=start).order_by("last_day")
    starts = {shift.key: shift.last_day for shift in shifts if len(shift.days) >= LASTING_DAYS}
    recent = _measured(source, day - timedelta(RECENT_DAYS - 1), day)
    for first in sorted({start, *starts.values()}):
        earlier = _measured(source, first, min(first + 3 * REFERENCE, day - REFERENCE))
        for shifted in find_drift(recent, earlier) if earlier else ():
            if starts.get(shifted.key, start) == first:
                _store(source, shifted, day, first)


def _reference_start(source: int, day: date) -> date | None:
    live = live_model(source)
    since = live.fit_until.date() - REFERENCE if live else day - FURTHEST_BACK
    days = Day.objects.filter(source=source, day__gte=since, rows__gte=FEWEST_ROWS)
    return days.order_by("day").values_list("day", flat=True).first()


def _measured(source: int, first: date, last: date) -> list[Measured]:
    days = Day.objects.filter(source=source, day__range=(first, last))
    return list(days.order_by("day").values_list("measures", "sketches"))


@transaction.atomic
def _store(source: int, shifted: ShiftedMeasure, day: date, reference: date) -> None:
    """One that hovers about its limit stays the same drift, and is told once."""
    Monitor.lock(source)
    alike = Shift.objects.filter(source=source, key=shifted.key, rising=shifted.rising, drifted_from__isnull=False)
    shift = alike.filter(last_day__gte=day - REFERENCE).first()
    shift = shift or Shift(
        source_id=source, key=shifted.key, rising=shifted.rising, first_day=day, last_day=day, drifted_from=reference
    )
    shift.days[str(day)] = [shifted.value, shifted.usual]
    shift.last_day = max(shift.last_day, day)
    shift.save()
