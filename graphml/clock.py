"""The engine counts time in whole microseconds since 1970, UTC."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

STRAGGLERS = 20
STRAGGLER_GAP = 7 * DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(micros))


def data_now(newest_first: Sequence[int]) -> int:
    """The data's own "now", from the times of its newest STRAGGLERS + 1 transactions, or all if there are fewer.

    It is the newest, leaving out a few that lie far ahead of the rest: a mistyped year must not move "now" for good.
    """
    if len(newest_first) <= STRAGGLERS:
        return newest_first[0]
    now, *later = reversed(newest_first)
    for time in later:
        if time - now > STRAGGLER_GAP:
            break
        now = time
    return now
