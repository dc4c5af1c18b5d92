"""Stored shifts with their messages, for pages, notices and the API."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from graphml.monitoring.measures import Measure, parse_key
from graphml.monitoring.shift_detection import ShiftedMeasure
from graphml.monitoring.shift_messages import period_in_words, shift_message
from monitoring.models import Monitor, Shift
from scoring.models import Source, SourceRef, source_pk


@dataclass(frozen=True)
class DescribedShift:
    measure: Measure
    subject: str
    first_day: date
    last_day: date
    days: list[date]
    ongoing: bool
    value: float  # on the day when it lay farthest from the usual
    usual: float
    cause: str


def shifts_since(first: date, source: SourceRef = None) -> list[DescribedShift]:
    """The ongoing ones first, then the newest."""
    shifts = list(Shift.objects.filter(source=source_pk(source), last_day__gte=first).select_related("source"))
    found = describe_shifts(shifts[0].source, shifts, Monitor.current(source).newest or first) if shifts else []
    return sorted(found, key=lambda shift: date.max if shift.ongoing else shift.last_day, reverse=True)


def describe_shifts(source: Source, shifts: Iterable[Shift], newest: date) -> list[DescribedShift]:
    """The shifts with their messages, in the order of `Measure`: causes before their effects."""
    found = []
    for shift in shifts:
        value, usual = max(shift.days.values(), key=lambda figures: abs(figures[0] - figures[1]))
        ongoing = shift.last_day >= newest - timedelta(1)  # the newest day may have only begun
        when = period_in_words(shift.first_day, shift.last_day, ongoing)
        words = shift_message(ShiftedMeasure(shift.key, value, usual), when, shift.drifted_from, source.noun)
        days = sorted(map(date.fromisoformat, shift.days))
        found.append(
            DescribedShift(*parse_key(shift.key), shift.first_day, shift.last_day, days, ongoing, value, usual, words)
        )
    return sorted(found, key=lambda shift: (list(Measure).index(shift.measure), shift.subject))
