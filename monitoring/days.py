"""Days of transaction time, which end in the mapping's time zone."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl
from django.utils import timezone

from graphml.clock import SECOND, to_datetime
from scoring.events.clock import newest_times
from scoring.models import Transaction

MINUTE = 60 * SECOND


def bounds(day: date, zone: str) -> tuple[datetime, datetime]:
    return datetime.combine(day, time(), ZoneInfo(zone)), datetime.combine(day + timedelta(1), time(), ZoneInfo(zone))


def days_of(micros: pl.Series, zone: str) -> pl.Series:
    """Each time's day, by the rules that `bounds` uses. Those of Polars know no summer time in the far future."""
    minutes, tz = micros // MINUTE, ZoneInfo(zone)
    days = {minute: to_datetime(minute * MINUTE).astimezone(tz).date() for minute in minutes.unique()}
    return minutes.replace_strict(days, return_dtype=pl.Date).cast(pl.Date).alias("day")


def wall_day(zone: str) -> date:
    return timezone.localdate(timezone=ZoneInfo(zone))


def newest_day(source: int, zone: str) -> date | None:
    """The source's days before this one are over. A few rows with a wrong or future date don't end a day."""
    times = newest_times(Transaction.objects.of_source(source))
    return min(timezone.localdate(times[-1], ZoneInfo(zone)), wall_day(zone)) if times else None
