"""Keeps the running rules' windows ready for live rows. They are built in the background, and no request waits."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphml.expressions.terms import Condition, EntityFact, Window
from scoring.conditions.rows import StoredRows
from scoring.conditions.store import Store

if TYPE_CHECKING:
    from graphml.columnar.running_windows import RunningWindows

REST_FACTOR = 10  # times as long as a build took, before the next


class LiveWindows:
    def __init__(self, conditions: Sequence[Condition]) -> None:
        self._questions = list({each for condition in conditions for each in condition.questions})
        self._windows = [each for each in self._questions if isinstance(each, Window)]
        facts = [each for each in self._questions if isinstance(each, EntityFact)]
        self._refreshing: list[Window | EntityFact] = [*facts, *self._windows[:1]]
        self._running: RunningWindows | None = None
        self._rested_at = 0.0

    def answer(self, rows: StoredRows) -> None:
        """Give the rows their windows' values if those are at hand. Otherwise the rows work each out when asked."""
        if (running := self._running) and running.table is rows.table:
            rows.answers = running.values(rows)

    def prepare(self, store: Store) -> None:
        if not store.table.count:
            return
        first_row = StoredRows(store, np.zeros(1, np.int64), as_decided=True)
        for question in self._refreshing:  # this links new lines, and takes in new labels
            first_row.history(question)
        if self._windows and time.monotonic() >= self._rested_at:
            self._renew(first_row)

    def _renew(self, rows: StoredRows) -> None:
        if (running := self._running) and running.table is rows.table and not running.is_worn:
            running.answered = running.missed = 0
            return
        from graphml.columnar.running_windows import RunningWindows

        start = time.monotonic()
        self._running = RunningWindows(self._windows, rows, rows.store.lock)
        for question in self._questions:  # loads what only a list or a miss would
            rows.take(np.zeros(2, np.int64)).history(question)
        self._rested_at = time.monotonic() + REST_FACTOR * (time.monotonic() - start)
