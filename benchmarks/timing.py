import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any

REPEATS = 3
BATCH = 1024


def rate(work: Callable[[], object], items: int, repeats: int = REPEATS) -> float:
    """Items a second in the best of a few runs. The first also pays for compiling and warming caches."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return items / min(seconds)


def each_in_seconds(work: Callable[[Any], object], items: Iterable[Any]) -> list[float]:
    """Each item is done once, so that none finds its own data in a cache."""
    seconds = []
    for item in items:
        start = time.perf_counter()
        work(item)
        seconds.append(time.perf_counter() - start)
    return seconds


def each_in_ms(work: Callable[[Any], object], items: Iterable[Any]) -> float:
    """The median time for one item."""
    return 1000 * statistics.median(each_in_seconds(work, items))
