"""The windows of the running rules, kept up as payments come, so that one at a hub costs no more than any other."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

import numpy as np

from graphml.clock import DAY
from graphml.columnar import running_sums
from graphml.columnar.running_sums import NO_INPUT, Sums, copy_slots, count_seen, read_sums
from graphml.columnar.table import NEVER, NO_LINE, LineRows, with_room
from graphml.columnar.windows import length_of
from graphml.expressions import values
from graphml.expressions.columns import RESULT, Kind
from graphml.expressions.terms import MOST_KEYS, Reading, Term, Window
from graphml.expressions.values import BLANK, Floats
from graphml.history.events import Ints

MOST_STEPS = 100_000  # to reach a request's rows, each of which adds STEPS_PER_VALUE for every window
STEPS_PER_VALUE = 20
LONGEST_GAP = 5_000  # lines of the log between a request's rows and those that were answered last
LINES_PER_STEP = 50_000
FEWEST_SLOTS = 1024
_FUNCTIONS = {"count": running_sums.COUNT, "total": running_sums.TOTAL, "distinct": running_sums.DISTINCT}


class RunningWindows:
    """It gives what `window_values` does, for live rows that are near the last one in time and in the log."""

    def __init__(self, windows: Iterable[Window], rows: LineRows, lock: AbstractContextManager[object]) -> None:
        """`rows` are any of the table's. Whoever appends to it holds the lock, which a build takes only briefly."""
        by_length = sorted(set(windows), key=length_of)
        self.table = table = rows.table
        self._lock = lock
        self._keys, self._longest = [window.key for window in by_length], length_of(by_length[-1])
        self._terms: dict[tuple[Term, bool], int] = {}  # with whether results are pending
        plan = np.array([self._planned(window) for window in by_length], np.int64)
        with lock:
            lines, count, self._rewrites = table.lines, table.count, table.rewrites
            viewer = int(np.flatnonzero(lines.previous[:count] == NO_LINE)[-1])
            time = int(lines.time[viewer])
            self._oldest = time - self._longest - DAY  # no term of a line up to this time is kept
            recent = table.between(self._oldest, NEVER)
        self._filled = first = int(recent.min(initial=viewer))
        self._worn_at = count + max(count - first, LINES_PER_STEP)
        terms, slots = np.zeros((0, len(self._terms)), np.int64), np.zeros((FEWEST_SLOTS, 3), np.int64)
        numbers, starts = terms.view(np.float64), np.zeros((len(plan), 2), np.int64)
        self._sums = Sums(plan, terms, numbers, first, slots, np.zeros(1, np.int64), np.array([viewer]), starts)
        self._fill_terms(rows, count)
        times = lines.time[recent]
        recent = recent[(times < time) | ((times == time) & (lines.seq[recent] < lines.seq[viewer]))]
        for place, window in enumerate(by_length):
            for start in range(times.searchsorted(time - length_of(window), "right"), len(recent), LINES_PER_STEP):
                some = recent[start : start + LINES_PER_STEP]
                self._make_room(int(self._sums.used[0]) + 2 * len(some))
                count_seen(lines, self._sums, place, some, viewer, 1)
        self.answered = self.missed = 0
        read_sums(lines, self._sums, recent, recent[:0], 0, np.empty((0, 0)))  # so that no payment waits for Numba

    @property
    def is_worn(self) -> bool:
        """Whether new ones would serve better, or take less memory."""
        return self.missed > self.answered or self.table.count > self._worn_at or self.table.rewrites != self._rewrites

    def values(self, rows: LineRows) -> dict[str, Floats]:
        """By each window's key, for some first lines. It is empty if they are out of reach."""
        out = np.empty((len(self._keys), len(rows)))
        with self._lock:
            if self._is_near(rows.lines) and self._answer(rows, out):
                self.answered += 1
                return dict(zip(self._keys, out, strict=True))
            self.missed += 1
            return {}

    def _is_near(self, rows: Ints) -> bool:
        table, first = self.table, min(rows.tolist())
        if table.rewrites != self._rewrites or table.count - min(first, self._sums.viewer[0]) > LONGEST_GAP + len(rows):
            return False
        if first <= table.last_imported:  # a row also sees those of a later file, which the sums leave out
            return False
        earliest: int = min(table.lines.time[rows].tolist())
        return bool(first >= self._sums.first and earliest - self._longest >= self._oldest)

    def _answer(self, rows: LineRows, out: Floats) -> bool:
        self._fill_terms(rows, self.table.count)
        lines, order, most_steps = self.table.lines, self.table.in_time_order(), MOST_STEPS + STEPS_PER_VALUE * out.size
        while (needed := read_sums(lines, self._sums, order, rows.lines, most_steps, out)) > 0:
            self._make_room(needed)
        return needed == running_sums.DONE

    def _planned(self, window: Window) -> list[int]:
        def input_of(term: Term | None, is_own: bool = False) -> int:
            if term is None:
                return NO_INPUT
            if (link := self.table.link_of(term)) is not None:
                return link
            place = self._terms.setdefault((term, is_own and RESULT in term.reads), len(self._terms))
            return len(self.table.schema.links) + 1 + place

        unused = [None] * (MOST_KEYS - len(window.by))
        wheres = input_of(window.where), input_of(window.where, is_own=True)
        others = map(input_of, [window.value, *window.by, *unused, *window.on, *unused])
        source = self.table.schema.source_number(window.source)
        return [_FUNCTIONS[window.function], length_of(window), source, *wheres, *others]

    def _make_room(self, needed: int) -> None:
        if 4 * needed > 3 * len(self._sums.slots):
            larger = np.zeros((1 << (4 * needed // 3).bit_length(), 3), np.int64)
            copy_slots(self._sums.slots, larger)
            self._sums = self._sums._replace(slots=larger)

    def _fill_terms(self, rows: LineRows, count: int) -> None:
        first = self._sums.first
        if count - first > len(self._sums.terms):
            terms = with_room(self._sums.terms, count - first)
            self._sums = self._sums._replace(terms=terms, numbers=terms.view(np.float64))
        for start in range(self._filled, count, LINES_PER_STEP):
            lines = np.arange(start, min(start + LINES_PER_STEP, count))
            readings = Reading(rows.others(lines, False)), Reading(rows.others(lines, True))
            places = start - first if len(lines) == 1 else lines - first
            with np.errstate(all="ignore"):
                for (term, is_pending), column in self._terms.items():
                    self._store(term, readings[is_pending], (places, column))
        self._filled = count

    def _store(self, term: Term, reading: Reading, places: tuple[int | Ints, int]) -> None:
        found = term.run(reading)
        if term.kind in (Kind.TEXT, Kind.CELL):
            self._sums.terms[places] = values.apply(found, hash, BLANK, np.int64)  # no hash is BLANK
        elif term.kind is Kind.TRUTH:
            self._sums.numbers[places] = found
        else:
            self._sums.numbers[places] = found + 0.0  # as -0.0 has other bits
            if isinstance(found, np.ndarray) or found != found:
                self._sums.terms[places] = np.where(found == found, self._sums.terms[places], BLANK)
