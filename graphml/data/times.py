"""Time columns of any type or spelling, as microseconds since 1970 in UTC.

A time is first read as a stamp (see `dates.stamp`), and a wall clock's is then placed in its zone.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl

from graphml.clock import DAY, FUTURE_TOLERANCE, HOUR, SECOND, to_micros, wall_now
from graphml.data.canonical_names import quoted
from graphml.data.cells import VALUE, apply, as_text, is_filled, without_blanks
from graphml.data.conventions import Convention
from graphml.data.dates import DATE_ORDER, read_clocks
from graphml.data.formats.base import Table
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import TimeColumn
from graphml.data.numbers import DECIMAL_MARK, read_numbers
from graphml.data.rejections import NO_TIME, Rejections
from graphml.data.zones import Zone, find_zone, split_zones
from graphml.errors import InputError

EARLIEST = to_micros(datetime(1900, 1, 1, tzinfo=UTC))
LATEST = to_micros(datetime(2200, 1, 1, tzinfo=UTC))
UNITS = {"d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND, "ms": 1000, "us": 1, "ns": 0.001}
_IN_RANGE = pl.when(VALUE.is_between(EARLIEST, LATEST)).then(VALUE)

Stamps = tuple[pl.Series, pl.Series | None]  # and the names of zones that were written with them


class TimeReader:
    def __init__(self, mapping: Mapping, date_order: Convention, decimal_mark: Convention) -> None:
        self._mapping = mapping
        self._date_order = date_order
        self._decimal_mark = decimal_mark

    def read(
        self, columns: dict[str, pl.Series], spec: TimeColumn, rejections: Rejections, *, required: bool
    ) -> pl.Series:
        """`columns` has the spec's column by name, and its `clock` and `zone_column` as far as the table has them."""
        column = columns[spec.column]
        clock, zone_column = columns.get(spec.clock or ""), columns.get(spec.zone_column or "")
        if clock is None:
            stamps, names = self._stamps(column, spec)
        else:
            stamps, names = self._with_clock(column, clock, spec, rejections)
        if zone_column is not None:
            stated = without_blanks(as_text(zone_column))
            names = stated if names is None else names.fill_null(stated)
        times = self._placed(stamps, names, spec)
        unread = times.is_null()
        if zone_column is not None and unread.any():
            in_default_zone = self._placed(stamps, None, spec)
            rejections.add(unread & in_default_zone.is_not_null(), zone_column, "is not a known time zone")
        if not required and unread.any():
            unread &= is_filled(column)
        rejections.add(unread, column, _problem(spec))
        return times

    def parse(self, column: pl.Series, spec: TimeColumn) -> pl.Series:
        return self._placed(*self._stamps(column, spec), spec)

    def _with_clock(self, dates: pl.Series, clock: pl.Series, spec: TimeColumn, rejections: Rejections) -> Stamps:
        if dates.dtype.is_temporal():
            dates = dates.cast(pl.Date) if dates.dtype == pl.Date else dates.dt.date()
        elif spec.format and re.search(r"%-?[HIklRTXr]", spec.format):
            return self._stamps((as_text(dates) + " " + as_text(clock)).alias(dates.name), spec)
        elif not spec.unit:
            dates = as_text(dates).str.replace(r"[T ]+\d\d?:\d\d.*$", "")  # a program's way to write a bare date
        days, _ = self._stamps(dates, spec)
        of_day, names = read_clocks(clock)
        rejections.add(days.is_not_null() & of_day.is_null(), clock, "is not a time of day")
        return days // (2 * DAY) * (2 * DAY) + of_day, names

    def _stamps(self, column: pl.Series, spec: TimeColumn) -> Stamps:
        if isinstance(column.dtype, pl.Datetime | pl.Date):
            return 2 * column.dt.epoch("us") + int(bool(getattr(column.dtype, "time_zone", None))), None
        if spec.unit or spec.format:
            return self._as_stated(column, spec)
        if not (self._mapping.time.unit or self._mapping.time.format):
            return self._as_usual(column)
        # A label's or an outcome's time is probably written as the transaction's is.
        stamps, names = self._as_stated(column, self._mapping.time)
        others, other_names = self._as_usual(as_text(column).set(stamps.is_not_null(), None))
        return stamps.fill_null(others), other_names if names is None else names

    def _as_usual(self, column: pl.Series) -> Stamps:
        text, names = split_zones(as_text(column))
        return self._date_order.read(text), names

    def _as_stated(self, column: pl.Series, spec: TimeColumn) -> Stamps:
        if spec.unit:
            return self._from_count(read_numbers(column, self._decimal_mark), spec.unit, spec), None
        # Python's %f is a fraction of a second, where Polars' counts nanoseconds.
        pattern, text, names = (spec.format or "").replace(".%f", "%.f"), as_text(column), None
        try:
            if "%Z" in pattern:  # Polars would skip the name
                pattern = re.sub(r" ?%Z$", "", pattern)
                if "%Z" in pattern:
                    raise pl.exceptions.ComputeError("%Z must come last")
                text, names = split_zones(text.str.replace(r"(?i)utc$", "GMT"))
            parsed = text.str.to_datetime(pattern, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The `format` of {quoted(spec.column)} can't be used: {error}") from None
        return 2 * parsed.dt.epoch("us") + 1 if "%s" in pattern else self._stamps(parsed, spec)[0], names

    def _from_count(self, count: pl.Series, unit: str, spec: TimeColumn) -> pl.Series:
        size, number, origin = UNITS[unit], VALUE.cast(pl.Float64), spec.origin
        if unit == "ns":
            micros = VALUE.str.replace(r"\..*", "").cast(pl.Int64, strict=False) // 1000
        else:
            # A fraction of a day has too few digits for microseconds: 10:00 would read as 09:59:59.999997.
            micros = (number * (size / SECOND)).round() * SECOND if size > SECOND else (number * size).round()
        elapsed = apply(count, pl.when((number * size).abs() < 1e17).then(micros.cast(pl.Int64, strict=False)))
        if origin is None:
            return 2 * elapsed + 1
        if unit == "d" and not origin.tzinfo:  # calendar days, some of which have 23 or 25 hours
            return 2 * (elapsed + to_micros(origin.replace(tzinfo=UTC)))
        origin = origin if origin.tzinfo else origin.replace(tzinfo=ZoneInfo(self._mapping.zone_of(spec)))
        return 2 * (elapsed + to_micros(origin)) + 1

    def _placed(self, stamps: pl.Series, names: pl.Series | None, spec: TimeColumn) -> pl.Series:
        """Null where the zone's name is unknown. An offset in the time itself overrules any name."""
        micros, is_utc, home = stamps // 2, stamps % 2 == 1, self._mapping.zone_of(spec)
        times = _from_wall_clock(micros, home)
        if names is not None:
            names = names.set(is_utc.fill_null(True), None)
            times = times.set(names.is_not_null(), None)
            for name in names.drop_nulls().unique().sort():
                if (zone := find_zone(name, home)) is not None:
                    rows = (names == name).arg_true()
                    times = times.scatter(rows, _from_wall_clock(micros.gather(rows), zone))
        return apply(micros.zip_with(is_utc, times), _IN_RANGE)


def time_reader(mapping: Mapping, table: Table, positions: Sequence[int]) -> TimeReader:
    """A reader with the date order and decimal mark that the mapping states, or else that these columns show."""
    date_order = Convention(DATE_ORDER, mapping.date_order, table, positions)
    return TimeReader(mapping, date_order, Convention(DECIMAL_MARK, mapping.decimal, table, positions))


def _from_wall_clock(micros: pl.Series, zone: Zone) -> pl.Series:
    """A time that daylight saving repeats or skips takes the offset from before the change, as `zoneinfo` does."""
    if isinstance(zone, int):
        return micros - zone
    if zone == "UTC":
        return micros

    def in_zone(wall: pl.Expr) -> pl.Expr:
        local = wall.cast(pl.Datetime("us")).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return local.dt.epoch("us")

    try:
        return apply(micros, in_zone(_IN_RANGE).fill_null(in_zone(_IN_RANGE - DAY) + DAY))
    except pl.exceptions.PolarsError:
        raise InputError(f'`timezone`: {zone!r} can\'t be used; name a place, such as "Europe/Berlin".') from None


def _problem(spec: TimeColumn) -> str:
    if spec.format:
        return f"does not fit the format {spec.format!r}"
    if spec.unit:
        return f"is not a count of {spec.unit!r} that gives a time between 1900 and 2200"
    return NO_TIME


def reject_future(times: pl.Series, column: pl.Series, rejections: Rejections) -> None:
    rejections.add(times > wall_now() + FUTURE_TOLERANCE, column, "is over a day in the future")
