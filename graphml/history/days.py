"""Local midnights, in microseconds since 1970."""

from datetime import date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from graphml.clock import DAY, to_micros
from graphml.history.events import Ints

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


@cache
def midnight(day: date, timezone: str) -> int:
    return to_micros(datetime.combine(day, time(), ZoneInfo(timezone)))


def day_starts(times: Ints, timezone: str) -> Ints:
    """The local midnight at or before each time."""
    days = np.unique(np.unique(times // DAY)[:, None] + np.arange(-1, 2))
    midnights = np.array([midnight(date.fromordinal(EPOCH_ORDINAL + day), timezone) for day in days.tolist()], np.int64)
    return midnights[np.searchsorted(midnights, times, side="right") - 1]
