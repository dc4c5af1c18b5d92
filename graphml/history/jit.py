"""Numba decorators for kernels and their helpers, the cache of compiled code, and the threads that run it.

Helpers stay plain functions, which `queries` calls too. Numba is loaded with the first kernel, so pages do without it.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

SMALLEST_SHARE = 256  # rows; fewer are not worth a thread

# Numba's cache folder is one setting for the process, and a worker's threads import kernels at the same time.
_setting_folder = threading.Lock()
_new_helpers: list[tuple[Callable[..., Any], bool]] = []  # yet unknown to Numba, each with whether it is inlined


@cache
def _cache_folder() -> str | None:
    """Numba misses a change to a helper in another file, so every version of the kernels has its own folder."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    folder = (
        Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "ringtrace") / hashlib.sha256(source).hexdigest()[:16]
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It can't allocate: without reference counts, passing arrays is free."""
    import numba.extending

    folder, options = _cache_folder(), {"error_model": "numpy", "_nrt": False}
    with _setting_folder:
        while _new_helpers:
            each, inline = _new_helpers.pop()
            numba.extending.register_jitable(forceinline=inline, no_cfunc_wrapper=True, **options)(each)
        others = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = folder or others
        try:
            compiled = numba.njit(cache=folder is not None, nogil=True, **options)(function)
        finally:
            numba.config.CACHE_DIR = others
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Let the kernels that are defined after it call a function."""
    _new_helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """A helper so small that a call would cost more than its work."""
    _new_helpers.append((function, True))
    return function


def in_threads(work: Callable[[slice], None], rows: int) -> None:
    """Share `rows` among the cores. Numba's own threading compiles slowly and is not safe under Celery's threads."""
    import numba

    threads = min(numba.config.NUMBA_NUM_THREADS, rows // SMALLEST_SHARE)
    if threads < 2:
        work(slice(0, rows))
        return
    parts = 4 * threads
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]))
