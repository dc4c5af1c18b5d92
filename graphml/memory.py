"""The memory limit, and the refusal of work that can't fit in it. The system would end the process without a word."""

import ctypes
from contextlib import suppress
from pathlib import Path

from graphml.errors import InputError

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
USABLE_SHARE = 0.95


def memory_limit() -> int:
    """The memory limit in bytes: the machine's, or its container's."""
    import psutil

    limits = [psutil.virtual_memory().total + psutil.swap_memory().total]
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(path.read_text()))
    return min(limits)


def require_memory(work: str, more: float) -> None:
    """Refuse to go on if this many more bytes won't fit. Pages of mapped files don't count: they can be dropped."""
    import psutil

    used, limit = psutil.Process().memory_info(), memory_limit()
    needed = used.rss - getattr(used, "shared", 0) + more
    if needed > USABLE_SHARE * limit:
        raise InputError(
            f"{work} takes at least {needed / 1e9:.1f} GB of memory, and this machine has {limit / 1e9:.1f} GB. "
            "Give it more, or use fewer transactions, links or feature columns."
        )


def return_freed_memory() -> None:
    """Between the stages of a training. glibc keeps what was freed, and the next stage may not be able to use it."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
