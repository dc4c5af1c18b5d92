"""Stored transactions as the columns that conditions read.

A row's windows and facts are always those that it saw when it was decided. Its own columns are as they are now, unless
`as_decided` asks for its first values and its first score, which is how a rule sees them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np

from graphml.clock import to_micros, wall_now
from graphml.columnar.table import NEVER, NO_LINE, LineRows
from graphml.expressions import columns
from graphml.expressions.columns import Column
from graphml.expressions.terms import EntityFact, Window
from graphml.expressions.values import Bools, Codes, Dictionary, Floats, Texts
from graphml.history.events import PENDING, RESULTS, Ints
from scoring.conditions.arrival import Arrival
from scoring.conditions.named_lists import on_list
from scoring.conditions.store import Store, current_store
from scoring.models import FRAUD, LEGITIMATE

MOST_MEMBERS = 500
_BUILT_IN_CELLS = columns.ID.name, columns.CURRENCY.name
_RESULTS = Dictionary(sorted(RESULTS, key=RESULTS.__getitem__))
_LABELS = Dictionary((LEGITIMATE, FRAUD))  # by GOOD and BAD


@dataclass(eq=False)
class StoredRows(LineRows):
    store: Store
    firsts: Ints  # each row's first line
    as_decided: bool = False
    scores: dict[int, float] = field(default_factory=dict)  # by seq: those that are not stored yet
    pending: int = 0  # in a window, how many rows at the end ask for it. The others may then be any lines
    answers: dict[str, Floats] = field(default_factory=dict)  # of the windows that are known already, by their key
    arrival: Arrival | None = None  # of just these rows

    def __post_init__(self) -> None:
        self.table = self.store.table
        self.lines = self.firsts if self.as_decided else self.table.lines.latest[self.firsts].astype(np.int64)

    @cached_property
    def seqs(self) -> Ints:
        return self.table.lines.seq[self.firsts]

    def take(self, places: Ints | Bools | slice) -> Self:
        return replace(self, firsts=self.firsts[places], answers={}, arrival=None)

    def others(self, lines: Ints, are_pending: bool) -> "StoredRows":
        arrival = self.arrival if self.arrival and lines.tolist() == self.lines.tolist() else None
        return StoredRows(self.store, lines, as_decided=True, pending=are_pending * len(lines), arrival=arrival)

    def column(self, column: Column) -> Floats | Texts:
        stored, lines = self.table.lines, self.lines
        is_cell = column.origin == "feature" or (column.origin == "built-in" and column.name in _BUILT_IN_CELLS)
        if self.arrival and (is_cell or (column.origin == "entity" and not column.near)):
            return self.arrival.texts(column)
        if column.origin == "entity":
            return self.store.entity_values[column.entity_type].of(self.entity_ids(column))
        if is_cell:
            return self.store.cells.of(column, lines, often=bool(self.pending))
        if column == columns.AMOUNT:
            return stored.amount[lines]
        if column == columns.TIME:
            return stored.time[lines].astype(np.float64)
        if column == columns.RESULT:
            results = stored.result[lines]
            results[len(results) - self.pending :] = PENDING
            return Texts(results, _RESULTS)
        if column == columns.LABEL:
            return Texts(self.table.labels(self.firsts, wall_now()), _LABELS)
        if not self.scores:
            return self.store.scores.of(self.firsts, self.as_decided)
        scores = np.array([self.scores.get(seq, np.nan) for seq in self.seqs.tolist()])
        if len(lacking := np.flatnonzero(scores != scores)):
            scores[lacking] = self.store.scores.of(self.firsts[lacking], self.as_decided)
        return scores

    def entity_ids(self, column: Column) -> Codes:
        return self.table.lines.entities[:, self.store.links[column.link]][self.lines]

    def history(self, question: Window | EntityFact) -> Floats:
        if isinstance(question, Window) and question.key in self.answers:
            return self.answers[question.key]
        rows, places = self._in_time_order
        if not len(rows):
            return np.zeros(0)
        if isinstance(question, Window):
            from graphml.columnar.windows import window_values

            found = window_values(question, rows)
        else:
            sources = tuple(map(self.table.schema.source_number, question.sources))
            found = self.store.past.fact(question.function, rows.lines, self.store.links[question.entity.link], sources)
        return found if places is None else found[places]

    def window_members(self, window: Window) -> list[Ints]:
        """For each row, the seqs of the newest MOST_MEMBERS that its window counts, oldest first."""
        from graphml.columnar.windows import window_lines

        each = (StoredRows(self.store, self.firsts[at : at + 1], as_decided=True) for at in range(len(self)))
        members = [window_lines(window, row)[-MOST_MEMBERS:] for row in each]
        return [self.table.lines.seq[lines] for lines in members]

    def listed(self, name: str, values: Texts, hindsight: bool, near: str | None) -> Bools:
        return on_list(name, values, None if hindsight else self.seqs, near)

    def with_past(self, by: int, on: int, within: int, source: str | None) -> "StoredRows":
        past = self.table.of_source(self.store.past.lines_before(self.lines, by, on, within), source)
        return StoredRows(self.store, np.concatenate([past, self.lines]), as_decided=True, pending=len(self))

    @cached_property
    def _in_time_order(self) -> tuple["StoredRows", Ints | None]:
        """As decided, and each row's place among them if that is another."""
        firsts, places = self.firsts, None
        if len(firsts) > 1:
            times = self.table.lines.time[firsts]
            if ((times[1:] < times[:-1]) | ((times[1:] == times[:-1]) & (firsts[1:] < firsts[:-1]))).any():
                order, places = np.lexsort((firsts, times)), np.empty(len(firsts), np.int64)
                firsts, places[order] = firsts[order], np.arange(len(order))
        return StoredRows(self.store, firsts, as_decided=True), places


def all_rows(
    since: datetime | None = None, until: datetime | None = None, as_decided: bool = False, source: str | None = None
) -> StoredRows:
    """One source's, from `since` on and before `until`, oldest first. Their windows see earlier rows too."""
    store = current_store()
    lines = store.between(to_micros(since) if since else -NEVER, to_micros(until) if until else NEVER)
    firsts = lines[store.table.lines.previous[lines] == NO_LINE]
    return StoredRows(store, store.table.of_source(firsts, source), as_decided)


def rows_of(
    seqs: Iterable[int],
    scores: dict[int, float] | None = None,
    as_decided: bool = False,
    arrival: Arrival | None = None,
) -> StoredRows:
    """In the order asked for. `scores` has those of a live request, which are not stored yet."""
    store = current_store(arrival)
    wanted = seqs.astype(np.int64, copy=False) if isinstance(seqs, np.ndarray) else np.fromiter(seqs, np.int64)
    return StoredRows(store, store.table.lines_of(wanted), as_decided, scores or {}, arrival=arrival)
