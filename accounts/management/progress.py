"""A command's progress bar."""

import sys
import time
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 5


class TerminalProgress:
    """A `Progress` on standard error: a bar on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._step = ""
        self._shown_at = 0.0

    def __call__(self, step: str, done: float) -> None:
        percent = round(100 * min(max(done, 0), 1))
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(total=100, leave=False, bar_format="{percentage:3.0f}% |{bar:24}| {elapsed} {desc}")
            self._bar.n = percent
            self._bar.set_description_str(step)
        elif step != self._step or time.monotonic() - self._shown_at > SECONDS_BETWEEN_LINES:
            print(f"{percent:3d}% {step}", file=sys.stderr, flush=True)
            self._step, self._shown_at = step, time.monotonic()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
