"""How the history kernels are compiled and run."""

import hashlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

SMALLEST_SHARE = 256  # rows; fewer are not worth a thread
# No kernel holds anything of these modules.
NOT_COMPILED = ("amendments", "first_known", "index", "listing", "log", "snapshot", "views")

# Numba's cache folder is one setting for the process, and a worker's threads import kernels at the same time.
_setting_folder = threading.Lock()


@cache
def _cache_folder() -> str | None:
    """Numba misses a change to a helper in another file, so every version of the kernels has its own folder."""
    paths = sorted(path for path in Path(__file__).parent.glob("*.py") if path.stem not in NOT_COMPILED)
    source = b"".join(path.read_bytes() for path in paths)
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
    folder = _cache_folder()
    with _setting_folder:
        others = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = folder or others
        try:
            compiled = numba.njit(cache=folder is not None, nogil=True, error_model="numpy", _nrt=False)(function)
        finally:
            numba.config.CACHE_DIR = others
    return cast(Function, compiled)


def _inner(function: Function, inline: bool) -> Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", forceinline=inline, **options)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _inner(function, inline=False)


def inlined(function: Function) -> Function:
    """Compile a helper so small that a call would cost more than its work."""
    return _inner(function, inline=True)


def uncompiled(function: Function) -> Function:
    """A helper as plain Python."""
    return cast(Function, getattr(function, "py_func", function))


def in_threads(work: Callable[[slice], None], rows: int) -> None:
    """Share `rows` among the cores. Numba's own threading compiles slowly and is not safe under Celery's threads."""
    threads = min(numba.config.NUMBA_NUM_THREADS, rows // SMALLEST_SHARE)
    if threads < 2:
        work(slice(0, rows))
        return
    parts = 4 * threads
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]))
