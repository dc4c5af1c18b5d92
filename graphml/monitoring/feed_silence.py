"""The test of whether a feed has stopped, by its usual gaps. All times here are the wall clock's."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

SHORTEST = timedelta(hours=2)
WEEK = timedelta(days=7)
WEEKS_COMPARED = 4
FEWEST_ARRIVALS = 3
SHORTEST_RECORD = timedelta(hours=20)
NIGHT = timedelta(hours=6)
LONG_WEEKEND = timedelta(days=4)
MISSED_ROWS = 12  # a lull that usually holds so many is no chance

Arrivals = Sequence[tuple[datetime, int]]  # when rows came and how many, oldest first


def is_regular(arrivals: Arrivals) -> bool:
    """Files that were loaded in one sitting or two make no feed."""
    return len(arrivals) >= FEWEST_ARRIVALS and arrivals[-1][0] - arrivals[0][0] >= SHORTEST_RECORD


def has_stopped(arrivals: Arrivals, now: datetime) -> bool:
    if not is_regular(arrivals) or now - arrivals[-1][0] < SHORTEST:
        return False
    return _is_longest_by_far(arrivals, now) or _was_busy_in_other_weeks(arrivals, now)


def _is_longest_by_far(arrivals: Arrivals, now: datetime) -> bool:
    times = [time for time, _ in arrivals]
    longest = max(later - earlier for earlier, later in pairwise(times))
    may_rest_at_weekends = times[-1] - times[0] < WEEK and longest > NIGHT
    return now - times[-1] > max(2 * longest, LONG_WEEKEND * may_rest_at_weekends)


def _was_busy_in_other_weeks(arrivals: Arrivals, now: datetime) -> bool:
    """Only the middle half of the silence is compared, so that a delivery may come somewhat early or late."""
    first, last = arrivals[0][0], arrivals[-1][0]
    start, end = last + (now - last) / 4, now - (now - last) / 4
    weeks = [WEEK * ago for ago in range(1, WEEKS_COMPARED + 1) if end - WEEK * ago >= first]
    # The first arrival is left out: it is the stored past, and no delivery.
    rows = [sum(count for time, count in arrivals[1:] if start - ago <= time <= end - ago) for ago in weeks]
    quiet = sum(count < MISSED_ROWS for count in rows)
    return len(weeks) >= 2 and quiet <= (len(weeks) == WEEKS_COMPARED)
