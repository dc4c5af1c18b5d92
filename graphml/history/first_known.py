"""The history for training and evaluation: each row as it was first known.

An amendment changes a row for every read, also for those from times before it came. A model that was fitted so would
learn from reversals and blocked customers, which follow a fraud. So this view undoes all but corrections.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.clock import FUTURE_TOLERANCE, SECOND
from graphml.history.amendments import AmendmentLog, Values, by_row
from graphml.history.events import NO_ENTITY, REMAPPING, TAKE_BACK, Ints
from graphml.history.index import History
from graphml.history.kinds import NO_KIND
from graphml.history.overlays import rewritten

RESULT_DELAY = 900 * SECOND  # a result that came within this time of its row counts from the row's own time


@dataclass(frozen=True)
class Corrections:
    """The amendments that say what a row always was. Columns are "amount", "result", "entity:…" and "feature:…"."""

    remapped: frozenset[str] = frozenset()  # the columns that a changed mapping reads in another way
    loose: frozenset[str] = frozenset()  # the columns that the mapping gained while rows were stored

    def include(self, column: str, cause: Any, fills_blank: Any, replaces_known: Any) -> Any:
        """For one change to a column, or for arrays of them."""
        return (
            ((cause == REMAPPING) & (column in self.remapped))
            | (fills_blank & (column in self.loose))
            | ((cause == TAKE_BACK) & replaces_known)
        )


@contextmanager
def as_first_known(history: History, corrections: Corrections) -> Iterator[History]:
    """The history with its amendments undone. Voids stand, and so do corrections and prompt results."""
    lines = history.amendment_log[history.amendment_log["moves_reads"]]
    lines = lines[~history.voided[lines["row"]]]
    if not len(lines):
        yield history
        return
    with rewritten(history, *_first_known(history, lines, corrections)) as view:
        yield view


def _first_known(history: History, lines: AmendmentLog, corrections: Corrections) -> tuple[Ints, Values]:
    order, is_first = by_row(lines)
    lines, starts = lines[order], np.flatnonzero(is_first)
    rows, before = lines["row"][starts].astype(np.int64), lines["values"]
    after = np.roll(before, -1)
    after[np.roll(is_first, -1)] = history.values_of(rows)
    known, is_prompt = before[starts], _is_prompt(history, lines)

    # Each round takes the next amendment of every row that has one left.
    owners, at, ends = np.arange(len(rows)), starts, np.append(starts[1:], len(lines))
    while len(at):
        known[owners] = _amended(history, corrections, known[owners], lines[at], after[at], is_prompt[at])
        goes_on = at + 1 < ends[owners]
        owners, at = owners[goes_on], at[goes_on] + 1
    return rows, known


def _amended(
    history: History,
    corrections: Corrections,
    known: Values,
    lines: AmendmentLog,
    after: Values,
    is_prompt: NDArray[np.bool_],
) -> Values:
    """The known values, with those parts of one amendment each that count."""
    schema, before, causes = history.schema, lines["values"], lines["cause"]

    def counts(column: str, old: Ints, new: Ints, ours: Ints, fills_blank: Any = False) -> NDArray[np.bool_]:
        return np.asarray((old != new) & corrections.include(column, causes, fills_blank, ours == old))

    corrected = counts("amount", before["amount"], after["amount"], known["amount"])
    for name in ("amount", "size"):
        known[name][corrected] = after[name][corrected]

    corrected = counts("result", before["result"], after["result"], known["result"]) | is_prompt
    known["result"][corrected] = after["result"][corrected]

    for number, source in enumerate(schema.sources):
        if source.kind:
            old, new, ours = (values["kind"] for values in (before, after, known))
            corrected = counts(f"feature:{source.kind}", old, new, ours, old == NO_KIND)
            corrected &= history.sources[lines["row"]] == number
            ours[corrected] = new[corrected]

    stands = ~before["voided"] & ~after["voided"]  # a void only seems to blank the links
    for place, link in enumerate(schema.links):
        if link.near:
            continue
        old, new, ours = (values["entities"][:, place] for values in (before, after, known))
        corrected = stands & counts(f"entity:{link.name}", old, new, ours, old == NO_ENTITY)
        for each in (place, *(near for near, written in schema.near_links.items() if written == place)):
            known["entities"][corrected, each] = after["entities"][corrected, each]
    return known


def _is_prompt(history: History, lines: AmendmentLog) -> NDArray[np.bool_]:
    """An amendment's time is that of its source's newest row before it in the log, so that old exports work."""
    times = history.times
    tells_time = ~history.voided & (times <= history.now() + FUTURE_TOLERANCE)
    sources, came_at = history.sources[lines["row"]], np.empty(len(lines), np.int64)
    for source in np.unique(sources):
        clock = np.maximum.accumulate(np.where(tells_time & (history.sources == source), times, times.min()))
        came_at[sources == source] = clock[np.searchsorted(history.seqs, lines["seq"][sources == source]) - 1]
    return np.asarray(came_at <= times[lines["row"]] + RESULT_DELAY)
