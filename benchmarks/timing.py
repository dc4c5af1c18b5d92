"""Timers that the benchmarks share. The peers' environment imports this too, so it needs nothing of Ringtrace."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

REPEATS = 3
BATCH = 1024


def rate(work: Callable[[], object], items: int, repeats: int = REPEATS) -> float:
    """Items a second in the best of a few runs. The first also pays for compiling and warming caches."""
    return items / min(each_in_seconds(lambda _: work(), range(repeats)))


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
    return 1000 * float(np.median(each_in_seconds(work, items)))


def p50_p99_ms(seconds: Sequence[float]) -> np.ndarray:
    return 1000 * np.percentile(seconds, [50, 99])
