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


def detect_drift(day: date) -> None:
    """`day` is the last one that is over."""
    if (start := _reference_start(day)) is None:
        return
    # A lasting shift was told of when it came, so only what has moved since then is new.
    shifts = Shift.objects.filter(drifted_from=None, last_day__gt=start).order_by("last_day")
    starts = {shift.key: shift.last_day for shift in shifts if len(shift.days) >= LASTING_DAYS}
    recent = _measured(day - timedelta(RECENT_DAYS - 1), day)
    for first in sorted({start, *starts.values()}):
        earlier = _measured(first, min(first + 3 * REFERENCE, day - REFERENCE))
        for shifted in find_drift(recent, earlier) if earlier else ():
            if starts.get(shifted.key, start) == first:
                _store(shifted, day, first)


def _reference_start(day: date) -> date | None:
    live = live_model()
    since = live.fit_until.date() - REFERENCE if live else day - FURTHEST_BACK
    return (
        Day.objects.filter(day__gte=since, rows__gte=FEWEST_ROWS).order_by("day").values_list("day", flat=True).first()
    )


def _measured(first: date, last: date) -> list[Measured]:
    return list(Day.objects.filter(day__range=(first, last)).order_by("day").values_list("measures", "sketches"))


@transaction.atomic
def _store(shifted: ShiftedMeasure, day: date, reference: date) -> None:
    """One that hovers about its limit stays the same drift, and is told once."""
    Monitor.lock()
    alike = Shift.objects.filter(key=shifted.key, rising=shifted.rising, drifted_from__isnull=False)
    shift = alike.filter(last_day__gte=day - REFERENCE).first()
    shift = shift or Shift(key=shifted.key, rising=shifted.rising, first_day=day, last_day=day, drifted_from=reference)
    shift.days[str(day)] = [shifted.value, shifted.usual]
    shift.last_day = max(shift.last_day, day)
    shift.save()
