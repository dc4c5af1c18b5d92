"""A condition's numbers and times. Each function takes one float or an array of them, with NaN for a blank."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from graphml.clock import DAY, HOUR, SECOND, to_datetime, to_micros
from graphml.expressions.columns import WEEKDAYS
from graphml.expressions.values import BLANK, NAN, Dictionary, Text, Texts, Value

_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?")
DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_QUARTER = HOUR // 4  # clocks change only on one of these
_WEEKDAYS = Dictionary(WEEKDAYS)
_THURSDAY = 3  # the first day of 1970


def where(truth: Value, then: Value, otherwise: Value) -> Value:
    if isinstance(truth, np.ndarray):
        return np.where(truth, then, otherwise)
    return then if truth else otherwise


def is_filled(number: Value) -> Value:
    return number == number


def tidy(number: Value) -> Value:
    """Rounded as far as floats err, so that 4.35 * 100 is 435. What isn't finite is blank."""
    size = abs(number)
    scale = where(size < 1e6, 1e9, where(size < 1e9, 1e6, 1e3))
    return where(size < 1e12, np.rint(number * scale) / scale, where(size < np.inf, number, NAN))


def calculate(operation: Callable[[Any, Any], Any], left: Value, right: Value) -> Value:
    if operation is operator.floordiv:
        return np.floor(tidy(left / right))
    if operation is operator.mod:
        return tidy(left - right * calculate(operator.floordiv, left, right))
    return tidy(operation(left, right))


def differ(left: Value, right: Value) -> Value:
    return (left < right) | (left > right)


def rounded(number: Value, places: int) -> Value:
    scale = 10.0 ** min(places, 9)
    return np.copysign(np.floor(tidy(abs(number) * scale) + 0.5), number) / scale


def read_number(text: str) -> float:
    """Stored numbers have this one spelling."""
    return float(text) if _NUMBER.fullmatch(text) else NAN


@lru_cache(maxsize=100)
def time_reader(zone: str) -> Callable[[str], float]:
    """A reader of ISO 8601. A time that names no zone is in the given one."""

    def read(text: str) -> float:
        if DATE.match(text):
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(text)
                return float(to_micros(moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))))
        return NAN

    return read


def hour_of(time: Value, zone: str) -> Value:
    hours = np.floor(_local(time, zone) / HOUR)
    return hours - 24 * np.floor(hours / 24)  # far quicker than % on floats


def weekday_of(time: Value, zone: str) -> Text:
    day = where(is_filled(time), (np.floor(_local(time, zone) / DAY).astype(np.int64) + _THURSDAY) % 7, BLANK)
    return Texts(day, _WEEKDAYS) if isinstance(day, np.ndarray) else None if day == BLANK else WEEKDAYS[day]


def _local(time: Value, zone: str) -> Value:
    if zone == "UTC":
        return time
    quarter = where(is_filled(time), time, np.float64(0)).astype(np.int64) // _QUARTER
    if not isinstance(quarter, np.ndarray):
        return time + _offset(int(quarter), zone)
    quarters, places = np.unique(quarter, return_inverse=True)
    return time + np.array([_offset(quarter, zone) for quarter in quarters.tolist()], np.float64)[places]


@lru_cache(maxsize=100_000)
def _offset(quarter: int, zone: str) -> float:
    offset = to_datetime(quarter * _QUARTER).astimezone(ZoneInfo(zone)).utcoffset()
    return offset.total_seconds() * SECOND if offset else 0.0
