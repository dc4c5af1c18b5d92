"""Child processes that don't outlive their parent, however it ends."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn


def start_child(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    # -P keeps the user's current folder off the import path.
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], stdin=subprocess.PIPE, **options)


def when_parent_ends(react: Callable[[], object]) -> None:
    """In a process from `start_child`: its standard input is a pipe that closes when the parent is gone."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        react()

    threading.Thread(target=watch, daemon=True).start()


def leave_jobs_and_exit(**signal_arguments: Any) -> NoReturn:
    """Stop at once. Jobs are safe to cut short, and waiting for a training could take hours."""
    from jobs.leases import hand_back

    try:
        hand_back()
    finally:
        os._exit(0)
