"""The chart of a rule's hits by day."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple, Protocol

from django.utils import timezone

from graphml.charts import Chart, stacked_bars
from scoring.events.clock import newest_time

MOST_DAYS = 366


class Counts(Protocol):
    @property
    def hits(self) -> int: ...
    @property
    def frauds(self) -> int: ...
    @property
    def suspicious(self) -> int: ...
    @property
    def legitimate(self) -> int: ...


class HitsChart(NamedTuple):
    chart: Chart
    first: date
    last: date


def hits_chart(days: Mapping[date, Counts]) -> HitsChart | None:
    """Of the year up to the data's "now", from the first of those days on."""
    last = timezone.localdate(newest_time())
    if not (shown := [day for day in days if 0 <= (last - day).days < MOST_DAYS]):
        return None
    first = min(shown)
    calendar = (first + timedelta(at) for at in range((last - first).days + 1))
    return HitsChart(stacked_bars({day: _by_label(days[day]) if day in days else {} for day in calendar}), first, last)


def _by_label(counts: Counts) -> dict[str, int]:
    judged = {"fraud": counts.frauds, "suspicious": counts.suspicious, "legitimate": counts.legitimate}
    return judged | {"unlabelled": counts.hits - sum(judged.values())}
