"""The stored measures as time series by day, and precision and recall by week."""

from datetime import date, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef
from django.utils import timezone
from rest_framework import serializers

from graphml.clock import DAY
from graphml.data.mapping import Mapping
from graphml.monitoring.measures import Measure, Values, parse_key
from graphml.monitoring.performance import ScoredWeek, weekly_performance
from investigations.models import Ring, RingMember
from monitoring.days import bounds
from monitoring.models import Day, Monitor
from scoring.models import Source, SourceRef, source_pk
from scoring.sources.mappings import current_mapping

OF_A_MODEL = (Measure.SCORE_DRIFT, Measure.FLAGGED)

Series = dict[Measure, dict[str, list[float | None]]]  # by measure and by link or feature, a value for each day


class PeriodSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=7, max_value=366, default=90, help_text="Up to the data's newest day.")


class Period:
    """Every measure on a source's last `length` days, for the monitoring page and its API."""

    def __init__(self, length: int, source: SourceRef = None) -> None:
        self.days: list[date] = []
        self.series: Series = {}
        self.weeks: list[ScoredWeek] = []
        if (mapping := current_mapping(source)) is None or (last := Monitor.current(source).newest) is None:
            return
        stored = stored_values(source_pk(source), last - timedelta(length - 1), last, mapping.timezone)
        first = min(stored, default=last)
        self.days = [first + timedelta(place) for place in range((last - first).days + 1)]
        for place, day in enumerate(self.days):
            for key, (value, _) in stored.get(day, {Measure.ROWS.of(): (0, 0)}).items():
                measure, subject = parse_key(key)
                lines = self.series.setdefault(measure, {})
                if (name := "" if measure in OF_A_MODEL else subject) not in lines:
                    lines[name] = [None] * len(self.days)
                lines[name][place] = value
        self.series.pop(Measure.LAST_HOUR, None)
        self.weeks = _weeks(source_pk(source), first, last, mapping)


def stored_values(source: int, first: date, last: date, zone: str) -> dict[date, Values]:
    """The values of the measured days. Rings grow and merge after their day, so they are counted afresh."""
    measured = Day.objects.filter(source=source, day__range=(first, last), measured_at__isnull=False)
    days: dict[date, Values] = {day: values for day, values in measured.values_list("day", "measures") if values}
    sizes: dict[date, list[int]] = {day: [] for day, values in days.items() if _is_scored(values)}
    spans = Ring.objects.filter(last_time__gte=bounds(first, zone)[0], first_time__lt=bounds(last, zone)[1])
    if Source.objects.count() > 1:
        spans = spans.filter(Exists(RingMember.objects.filter(ring=OuterRef("pk"), transaction__source=source)))
    for *span, size in spans.filter(merged_into=None, size__gt=0).values_list("first_time", "last_time", "size"):
        began, ended = (timezone.localdate(moment, ZoneInfo(zone)) for moment in span)
        for ordinal in range(max(began, first).toordinal(), min(ended, last).toordinal() + 1):
            sizes.get(date.fromordinal(ordinal), []).append(size)
    for day, active in sizes.items():
        days[day][Measure.RINGS.of()] = (len(active), days[day][Measure.ROWS.of()][1])
        if active:
            days[day][Measure.RING_SIZE.of()] = (sum(active) / len(active), len(active))
    return days


def _is_scored(values: Values) -> bool:
    return any(key.startswith(Measure.FLAGGED.of()) for key in values)


def _weeks(source: int, first: date, last: date, mapping: Mapping) -> list[ScoredWeek]:
    days = Day.objects.filter(source=source, day__range=(first - timedelta(first.weekday()), last))
    tallies = days.values_list("day", "tally")
    wait = mapping.graph_schema.legitimate_after
    return weekly_performance(dict(tallies), date.min if wait is None else last - timedelta(wait / DAY))
