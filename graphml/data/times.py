"""Time columns of any type or spelling, as microseconds since 1970 in UTC."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl

from graphml.clock import DAY, HOUR, SECOND, to_micros
from graphml.data.cells import VALUE, apply, as_text, without_blanks
from graphml.data.conventions import Convention
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import TimeColumn
from graphml.data.numbers import read_numbers
from graphml.data.rejections import NO_TIME, Rejections
from graphml.data.spelling import quoted
from graphml.errors import InputError

_EARLIEST = to_micros(datetime(1900, 1, 1, tzinfo=UTC))
_LATEST = to_micros(datetime(2200, 1, 1, tzinfo=UTC))
_UNITS = {"d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND, "ms": 1000, "us": 1, "ns": 0.001}


class TimeReader:
    def __init__(self, mapping: Mapping, date_order: Convention, decimal_mark: Convention) -> None:
        self._mapping = mapping
        self._date_order = date_order
        self._decimal_mark = decimal_mark

    def read(self, column: pl.Series, spec: TimeColumn, rejections: Rejections, *, required: bool) -> pl.Series:
        times = self.parse(column, spec)
        unread = times.is_null()
        if not required and unread.any():
            unread &= without_blanks(as_text(column)).is_not_null()
        rejections.add(unread, column, _problem(spec))
        return times

    def parse(self, column: pl.Series, spec: TimeColumn) -> pl.Series:
        if isinstance(column.dtype, pl.Datetime | pl.Date):
            micros = column.dt.epoch("us")
            times = micros if getattr(column.dtype, "time_zone", None) else self._from_wall_clock(micros)
        elif spec.unit or spec.format:
            times = self._as_stated(column, spec)
        elif self._mapping.time.unit or self._mapping.time.format:
            # A label's or an outcome's time is probably written as the transaction's is.
            times = self._as_stated(column, self._mapping.time)
            times = times.fill_null(self._as_usual(as_text(column).set(times.is_not_null(), None)))
        else:
            times = self._as_usual(column)
        return apply(times, pl.when(VALUE.is_between(_EARLIEST, _LATEST)).then(VALUE))

    def _as_usual(self, column: pl.Series) -> pl.Series:
        stamps = self._date_order.read(as_text(column))
        micros = stamps // 2
        return micros.zip_with(stamps % 2 == 1, self._from_wall_clock(micros))

    def _as_stated(self, column: pl.Series, spec: TimeColumn) -> pl.Series:
        if spec.unit:
            return self._from_count(read_numbers(column, self._decimal_mark), spec.unit, spec.origin)
        # Python's %f is a fraction of a second, where Polars' counts nanoseconds.
        pattern = (spec.format or "").replace(".%f", "%.f")
        try:
            if "%Z" in pattern:
                raise pl.exceptions.ComputeError("%Z would be skipped, as zone names are ambiguous; use %z")
            parsed = as_text(column).str.to_datetime(pattern, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The `format` of {quoted(spec.column)} can't be used: {error}") from None
        return parsed.dt.epoch("us") if "%s" in pattern else self.parse(parsed, spec)

    def _from_count(self, count: pl.Series, unit: str, origin: datetime | None) -> pl.Series:
        size, number = _UNITS[unit], VALUE.cast(pl.Float64)
        if unit == "ns":
            micros = VALUE.str.replace(r"\..*", "").cast(pl.Int64, strict=False) // 1000
        else:
            # A fraction of a day has too few digits for microseconds: 10:00 would read as 09:59:59.999997.
            micros = (number * (size / SECOND)).round() * SECOND if size > SECOND else (number * size).round()
        elapsed = apply(count, pl.when((number * size).abs() < 1e17).then(micros.cast(pl.Int64, strict=False)))
        if origin is None:
            return elapsed
        if unit == "d" and not origin.tzinfo:  # calendar days, some of which have 23 or 25 hours
            return self._from_wall_clock(elapsed + to_micros(origin.replace(tzinfo=UTC)))
        return elapsed + to_micros(origin if origin.tzinfo else origin.replace(tzinfo=ZoneInfo(self._mapping.timezone)))

    def _from_wall_clock(self, micros: pl.Series) -> pl.Series:
        """A time that daylight saving repeats or skips takes the offset from before the change, as `zoneinfo` does."""
        zone = self._mapping.timezone
        if zone == "UTC":
            return micros

        def in_zone(wall: pl.Expr) -> pl.Expr:
            local = wall.cast(pl.Datetime("us")).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            return local.dt.epoch("us")

        wall = pl.when(VALUE.is_between(_EARLIEST, _LATEST)).then(VALUE)
        try:
            return apply(micros, in_zone(wall).fill_null(in_zone(wall - DAY) + DAY))
        except pl.exceptions.PolarsError:
            raise InputError(f'`timezone`: {zone!r} can\'t be used; name a place, such as "Europe/Berlin".') from None


def _problem(spec: TimeColumn) -> str:
    if spec.format:
        return f"does not fit the format {spec.format!r}"
    if spec.unit:
        return f"is not a count of {spec.unit!r} that gives a time between 1900 and 2200"
    return NO_TIME
