"""Cutting a span of time into minutes, hours, days, weeks, months or years of the mapping's time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, pairwise
from zoneinfo import ZoneInfo

import numpy as np

from graphml.clock import DAY, HOUR, WEEK, to_datetime, to_micros
from graphml.expressions.values import Floats
from graphml.expressions.writing import literal
from graphml.history.events import Ints

MOST_PERIODS = 125
MINUTE, MONTH, YEAR = HOUR // 60, 31 * DAY, 366 * DAY
UNITS = {
    MINUTE: "minute",
    15 * MINUTE: "quarter of an hour",
    HOUR: "hour",
    DAY: "day",
    WEEK: "week",
    MONTH: "month",
    YEAR: "year",
    100 * YEAR: "century",
}


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # the first moment after it
    length: int  # one of UNITS

    @property
    def title(self) -> str:
        if self.length >= MONTH:
            return f"{self.start:%b %Y}" if self.length == MONTH else str(self.start.year)
        return f"{self.start.day} {self.start:%b %H:%M}" if self.length < DAY else f"{self.start.day} {self.start:%b}"

    @property
    def clause(self) -> str:
        if self.length == DAY:
            return f"time == {literal(self.start.date().isoformat())}"
        return f"{self._literal(self.start)} <= time < {self._literal(self.end)}"

    def _literal(self, moment: datetime) -> str:
        if self.length > DAY:
            return literal(moment.date().isoformat())
        # The second time that a clock shows an hour, only its offset tells which is meant.
        return literal((moment if moment.fold else moment.replace(tzinfo=None)).isoformat(" ", "minutes"))


def periods_of(times: Floats, zone: ZoneInfo) -> tuple[list[Period], Ints]:
    """The shortest periods of which few enough cover these times, which are in order, and each time's period."""
    span = times[-1] - times[0]
    return _cut(times, next((length for length in UNITS if span < length * MOST_PERIODS), max(UNITS)), zone)


def days_of(times: Floats, zone: ZoneInfo) -> Ints:
    return _cut(times, DAY, zone)[1]


def _cut(times: Floats, length: int, zone: ZoneInfo) -> tuple[list[Period], Ints]:
    edges = []
    for edge in _edges(to_datetime(int(times[0])).astimezone(zone), length):
        edges.append(edge)
        if to_micros(edge) > times[-1]:
            break
    sizes = np.diff(np.searchsorted(times, [to_micros(edge) for edge in edges[1:]]), prepend=0)
    return [Period(start, end, length) for start, end in pairwise(edges)], np.repeat(np.arange(len(sizes)), sizes)


def _edges(first: datetime, length: int) -> Iterator[datetime]:
    if length < DAY:
        minute = first.minute - first.minute % (length // MINUTE)
        start = first.replace(minute=minute, second=0, microsecond=0).astimezone(UTC)
        return ((start + timedelta(microseconds=length * step)).astimezone(first.tzinfo) for step in count())
    if length < MONTH:
        day = first.date() - timedelta(first.weekday() if length == WEEK else 0)
        days = (day + timedelta(length // DAY * step) for step in count())
    else:
        months = 1 if length == MONTH else 12 * length // YEAR
        since = (12 * first.year + first.month - 1) // months * months
        days = (date(month // 12, month % 12 + 1, 1) for month in count(since, months))
    return (datetime.combine(day, time(), first.tzinfo) for day in days)
