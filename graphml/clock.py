"""Time in the engine, which is whole microseconds since 1970 in UTC, and the data's own "now"."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK, MONTH = 7 * DAY, 30 * DAY

STRAGGLERS = 20
STRAGGLER_GAP = 7 * DAY
FUTURE_TOLERANCE = DAY  # a wrong time zone or a fast clock puts a row no further ahead of the wall clock

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(micros))


def wall_now() -> int:
    return to_micros(datetime.now(UTC))


def data_now(newest_first: Sequence[int], wall: int) -> int:
    """The data's own "now", which is never after the wall clock's.

    `newest_first` has the times of the newest STRAGGLERS + 1 transactions, or of all if there are fewer, without those
    that lie over FUTURE_TOLERANCE ahead. A few far ahead of the rest don't count: a mistyped year must not move "now".
    """
    if len(newest_first) <= STRAGGLERS:
        return min(newest_first[0], wall)
    now, *later = reversed(newest_first)
    for time in later:
        if time - now > STRAGGLER_GAP:
            break
        now = time
    return min(now, wall)
