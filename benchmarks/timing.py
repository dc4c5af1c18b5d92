import time
from collections.abc import Callable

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
