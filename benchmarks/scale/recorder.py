"""Wall time and peak memory of a step, and the file that keeps them."""

import json
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.timing import each_in_seconds

SECONDS_BETWEEN_SAMPLES = 0.1


@dataclass(frozen=True)
class Figure:
    scenario: str
    setup: str
    interface: str
    step: str
    value: float
    unit: str  # "s", or "" for a count
    peak_bytes: int | None = None


def resident_bytes(pid: int, shared_once: bool = False) -> int:
    """Of a process and its descendants, mapped files included. `shared_once` is slow, and only Linux can tell it."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss if shared_once and psutil.LINUX else process.memory_info().rss
    return total


class Recorder:
    def __init__(self, results: Path, scenario: str, setup: str) -> None:
        self._results, self._place = results, (scenario, setup)

    def note(self, interface: str, step: str, value: float, unit: str = "", peak_bytes: int | None = None) -> None:
        figure = Figure(*self._place, interface, step, value, unit, peak_bytes)
        with self._results.open("a") as file:
            print(json.dumps(asdict(figure)), file=file)
        memory = f"{peak_bytes / 1e9:.2f} GB" if peak_bytes else ""
        print(*self._place, interface, f"{step}: {value:,.{4 if unit else 0}f} {unit}", memory, file=sys.stderr)

    @contextmanager
    def once(self, interface: str, step: str, pid: int) -> Iterator[None]:
        """Times the block, and watches the memory of the process that does its work."""
        seen, done = [0], threading.Event()

        def watch() -> None:
            while not done.wait(SECONDS_BETWEEN_SAMPLES):
                seen.append(resident_bytes(pid))

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        try:
            yield
        finally:
            done.set()
        self.note(interface, step, time.perf_counter() - start, "s", max(*seen, resident_bytes(pid)))

    def median(self, interface: str, step: str, work: Callable[[Any], object], items: Iterable[Any]) -> list[float]:
        seconds = each_in_seconds(work, items)
        self.note(interface, step, statistics.median(seconds), "s")
        return seconds


def read_figures(results: Path) -> list[Figure]:
    return [Figure(**json.loads(line)) for line in results.read_text().splitlines()]
