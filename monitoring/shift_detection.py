"""The stored shifts: each day whose measures or baseline changed is tested, and shifted days form runs."""

from collections.abc import Iterator
from datetime import date, timedelta
from statistics import median_low

from django.db import transaction

from graphml.monitoring.shift_detection import BASELINE_DAYS, ShiftedMeasure, find_shifts, reaches_its_end
from graphml.monitoring.sketches import drifts
from graphml.progress import Progress
from monitoring.drift_detection import detect_drift
from monitoring.models import Day, Monitor, Shift
from monitoring.series import stored_values

BASELINE = timedelta(BASELINE_DAYS)
DAYS_PER_STEP = timedelta(30)
LONGEST_LULL = timedelta(3)  # within one shift: from a Friday to a Monday
LATEST_ROWS = 7  # days for which the size of a day waits for rows that usually come late


def detect_shifts(source: int, newest: date, zone: str, progress: Progress) -> None:
    before, own = Monitor.current(source).newest, Day.objects.filter(source=source)
    if before and before != newest:
        # These were judged as unfinished, and the days after them may be empty.
        since = min(before, newest) - timedelta(LATEST_ROWS)
        own.filter(day__range=(since, max(before, newest))).update(judged=False)
    if before and before > newest:
        _forget_shifts_after(source, newest)
    waiting = own.filter(judged=False, day__lte=newest).order_by("day").values_list("day", flat=True)
    days = list(waiting)
    for first, last in _spans(days, newest):
        progress("Looking for shifts", (first - days[0]) / (newest - days[0] + DAYS_PER_STEP))
        _store_drifts(source, first, last)
        _store_shifts(source, first, last, _shifted_days(source, first, last, newest, zone))
    waiting.update(judged=True)
    if before != newest:
        detect_drift(source, newest - timedelta(1))


def clear_shifts(source: int) -> None:
    """None of its rows stands any more, so there is no day to show."""
    if Monitor.current(source).newest:
        _forget_shifts_after(source, date.min)
        Monitor.objects.filter(pk=source).update(newest=None)


@transaction.atomic
def _forget_shifts_after(source: int, newest: date) -> None:
    """The data's "now" has moved back, so the days after it never ended and lack no rows."""
    Monitor.lock(source)
    for shift in Shift.objects.filter(source=source, last_day__gt=newest):
        shift.days = {day: found for day, found in shift.days.items() if day <= str(newest)}
        _save_or_delete(shift)


def _spans(days: list[date], newest: date) -> Iterator[tuple[date, date]]:
    """Those days and the ones that they are a baseline of, a few weeks at a time."""
    following = {day + timedelta(n) for day in days for n in range(BASELINE_DAYS + 1)}
    affected = sorted(day for day in following if day <= newest)
    while affected:
        span = [day for day in affected if day < affected[0] + DAYS_PER_STEP]
        yield span[0], span[-1]
        affected = affected[len(span) :]


def _store_drifts(source: int, first: date, last: date) -> None:
    measured = Day.objects.filter(source=source, day__range=(first - BASELINE, last), measured_at__isnull=False)
    days = list(measured.order_by("day"))
    for day in days:
        if day.day >= first:
            earlier = [each.sketches for each in days if day.day - BASELINE <= each.day < day.day]
            day.measures = {key: value for key, value in day.measures.items() if key not in day.sketches}
            day.measures |= drifts(day.sketches, earlier)
    Day.objects.bulk_update([day for day in days if day.day >= first], ["measures"])


def _shifted_days(source: int, first: date, last: date, newest: date, zone: str) -> list[tuple[date, ShiftedMeasure]]:
    days = stored_values(source, first - BASELINE, last, zone)
    # The newest day is whole if it was loaded after it had ended, and wasn't cut short.
    own = Day.objects.filter(source=source)
    ended = own.filter(day=newest, grew_on__gt=newest).exists() and reaches_its_end(days, newest)
    recent = own.filter(day__lt=newest - timedelta(1)).order_by("-day").values_list("late_by", flat=True)
    late_by = timedelta(min(median_low(list(recent[:7]) or [0]), LATEST_ROWS))
    found = []
    for day in (first + timedelta(n) for n in range((last - first).days + 1)):
        whole, all_rows_in = day < newest or ended, not late_by or day < newest - late_by
        found += [(day, shifted) for shifted in find_shifts(days, day, whole=whole, all_rows_in=all_rows_in)]
    return found


@transaction.atomic
def _store_shifts(source: int, first: date, last: date, shifted_days: list[tuple[date, ShiftedMeasure]]) -> None:
    """Replace what was found on those days. A shift that goes on stays the same shift, and is told once."""
    Monitor.lock(source)
    sudden = Shift.objects.filter(source=source, drifted_from=None)
    shifts = list(sudden.filter(last_day__gte=first - LONGEST_LULL, first_day__lte=last + LONGEST_LULL))
    for shift in shifts:
        shift.days = {day: found for day, found in shift.days.items() if not str(first) <= day <= str(last)}
    for day, shifted in shifted_days:
        alike = (each for each in shifts if (each.key, each.rising) == (shifted.key, shifted.rising))
        near = [each for each in alike if each.first_day - LONGEST_LULL <= day <= each.last_day + LONGEST_LULL]
        shift = (
            near[0]
            if near
            else Shift(source_id=source, key=shifted.key, rising=shifted.rising, first_day=day, last_day=day)
        )
        shifts += [] if near else [shift]
        shift.days[str(day)] = [shifted.value, shifted.usual]
        shift.last_day = max(shift.last_day, day)
    for shift in shifts:
        _save_or_delete(shift)


def _save_or_delete(shift: Shift) -> None:
    if shift.days:
        shift.first_day, shift.last_day = (date.fromisoformat(end(shift.days)) for end in (min, max))
        shift.save()
    else:
        shift.delete()
