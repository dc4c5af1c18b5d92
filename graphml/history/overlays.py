"""Overlays: temporary views of the history as it was at a cutoff, or as it would be without some links.

A view costs what it changes: it rewrites the lists concerned in place, and puts them back when its block ends. So
nothing may read or append to the history itself meanwhile. Views nest.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from graphml.history.amendments import Values, values_before
from graphml.history.events import BENIGN, NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.layout import AMOUNT
from graphml.history.queries import HistoryQueries

REBUILT_FROM = 0.25  # with this share of the log late, indexing the rest again is quicker than taking that out


@contextmanager
def _relinked(history: History, rows: Ints, links: Ints, entities: Ints | int) -> Iterator[None]:
    before = history.entities[rows, links]
    history.relink(rows, links, entities)
    try:
        yield
    finally:
        history.relink(rows, links, before)


@contextmanager
def rewritten(history: History, rows: Ints, values: Values) -> Iterator[History]:
    """It reads like the same log with those values on some distinct, ascending rows."""
    before = history.values_of(rows)
    history.rewrite(rows, values)
    try:
        yield history.alias()
    finally:
        history.rewrite(rows, before)


@contextmanager
def without(history: History, rows: Ints, links: Ints) -> Iterator[History]:
    """It reads like the same log with those cells blank, and so without the near links that they give."""
    with _relinked(history, *_near_cells(history, rows, links), NO_ENTITY), _relinked(history, rows, links, NO_ENTITY):
        yield history.alias()


def _near_cells(history: History, rows: Ints, links: Ints) -> tuple[Ints, Ints]:
    near, written = np.array(list(history.schema.near_links.items()), np.int64).reshape(-1, 2).T
    places, which = np.nonzero(links[:, None] == written)
    return rows[places], near[which]


@contextmanager
def without_entities(history: History, entities: Iterable[int]) -> Iterator[History]:
    """It scores like the same log with those entities blank. Their lists stay, since no cell leads to them any more."""
    queries, entities = HistoryQueries(history), list(entities)
    with ExitStack() as undo:
        # Other spellings lead to a key's lists, so these have to change. That comes first, while all cells are there.
        for entity in entities if history.schema.near_links else ():
            undo.enter_context(_relinked(history, *_near_cells(history, *history.cells_of(entity)), NO_ENTITY))
        for entity in entities:
            for link, rows in queries.rows_by_link(entity).items():
                column = history.entities[:, link]
                column[rows] = NO_ENTITY
                undo.callback(column.__setitem__, rows, entity)
        yield history.alias()


@contextmanager
def with_amount(history: History, row: int, of_row: int) -> Iterator[History]:
    """For the reads of one row alone, it has the amount of another."""
    amounts = history.index.rows[:, AMOUNT:]
    before, amounts[row] = amounts[row].copy(), amounts[of_row]
    try:
        yield history.alias()
    finally:
        amounts[row] = before


@contextmanager
def as_of(history: History, cutoff: int, until: int) -> Iterator[History]:
    """For transactions up to the time `until`, it reads like the log cut off after the seq `cutoff`."""
    first_row, facts = history.since(cutoff)
    late_rows = first_row + np.flatnonzero(history.times[first_row:] < until)
    marks = facts["channel"] <= BENIGN
    late_facts = np.flatnonzero(~marks & (facts["time"] <= until)) + history.fact_count - len(facts)
    amended = history.amendments_since(cutoff)
    amended = amended[(amended["row"] < first_row) & (history.times[amended["row"]] <= until)]
    late_events = len(late_rows) + len(late_facts) + len(amended)
    if not (late_events or marks.any()):
        yield history
        return
    if late_events > REBUILT_FROM * history.cutoff:
        yield history.at(cutoff)
        return
    with ExitStack() as undo:
        undo.enter_context(rewritten(history, *values_before(amended)))
        if marks.any():
            rows, entities = history.under(history.marks_at(cutoff))
            places, links = np.nonzero(entities != history.entities[rows])
            undo.enter_context(_relinked(history, rows[places], links, entities[places, links]))
        # No read can reach a transaction that has no links.
        places, links = np.nonzero(history.entities[late_rows] != NO_ENTITY)
        undo.enter_context(_relinked(history, late_rows[places], links, NO_ENTITY))
        history.post_facts(late_facts, sign=-1)
        undo.callback(history.post_facts, late_facts)
        yield history.alias()
