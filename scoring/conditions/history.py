"""What a table's rows saw when they were decided: the lines before them, and the facts of their entities."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string
from numpy.typing import NDArray

from graphml.columnar import marks
from graphml.columnar.chains import Chains, LinkedLines, gather
from graphml.columnar.entity_facts import KNOWN_HUB, KNOWN_HUBS, Graph, new_graph, read_days, read_ties, source_mask
from graphml.columnar.marks import Marks
from graphml.columnar.table import Table, with_room
from graphml.errors import InputError
from graphml.expressions.values import Floats
from graphml.history.events import BAD, LABEL, LOGGED_FACT, NO_ENTITY, UNKNOWN, Ints
from scoring import models
from scoring.db import bulk_sql
from scoring.events.precedence import UNDOING, VERDICT_SOURCE

ROWS_PER_TURN = 500  # a payment waits for no more of a backtest than this
MOST_STEPS = 1_000_000_000
MOST_GATHERED = 1 / 16  # of all lines. For more rows, reading all of their period is quicker than following chains
_NO_HUBS = np.zeros(0, KNOWN_HUB)


class PastReader:
    def __init__(self, table: Table, lock: AbstractContextManager[object]) -> None:
        """Whoever appends to the table holds the lock."""
        self._table, self._lock, self._linked = table, lock, LinkedLines(table)
        self._found = np.zeros(0, np.int64)
        self._marks: dict[tuple[object, ...], tuple[int, Marks]] = {}
        self._graph: Graph | None = None
        self._verdicts: list[tuple[int, int, int, str]] = []
        self._verdicts_to = 0

    def lines_before(self, asked: Ints, by: int, on: int, within: int) -> Ints:
        """For first lines by time and seq, as `chains.gather`, but by time and seq. For several it may give more."""
        table, lines = self._table, self._table.lines
        if len(asked) > max(table.count * MOST_GATHERED, 1):
            with self._lock:
                return table.between(int(lines.time[asked[0]]) - within + 1, int(lines.time[asked[-1]]) + 1)
        if len(asked) > 1:
            asked = asked[np.argsort(lines.entities[asked, by], kind="stable")[::-1]]
        with self._lock:
            chains, self._found = self._linked.current(), with_room(self._found, table.count)
            found = self._found[: gather(table.lines, chains, asked, by, on, within, self._found)][::-1].copy()
        return found if len(asked) == 1 else found[np.lexsort((table.lines.seq[found], table.lines.time[found]))]

    def fact(self, function: str, asked: Ints, link: int, sources: tuple[int, ...]) -> Floats:
        """For first lines by time and seq, from the rows of some sources."""
        if function == "known_fraud":
            entities = self._table.lines.entities[:, link][asked].astype(np.int64)
            found = marks.counts(self._marked(marks.fraud_marks, sources), self._table, asked, entities)
            return np.where(entities == NO_ENTITY, np.nan, found)
        if function in ("age", "idle"):
            return self._in_turns(function, asked, partial(self._days, function, link, sources))
        if len(asked) == 1:
            return self._in_turns(function, asked, partial(self._ties, function, link, sources, _NO_HUBS))
        # One entity's rows walk much the same lines, which are then still in the processor's cache.
        order, out = np.argsort(self._table.lines.entities[asked, link], kind="stable"), np.empty(len(asked))
        read = partial(self._ties, function, link, sources, np.zeros(min(len(asked), KNOWN_HUBS), KNOWN_HUB))
        out[order] = self._in_turns(function, asked[order], read)
        return out

    def _in_turns(self, function: str, asked: Ints, read: Callable[[Chains, Ints, Floats], int]) -> Floats:
        out, steps = np.empty(len(asked)), 0
        for first in range(0, len(asked), ROWS_PER_TURN):
            if first:
                time.sleep(0)  # or this thread would take the lock again before a waiting one
            turn = slice(first, first + ROWS_PER_TURN)
            with self._lock:
                steps += read(self._linked.current(), asked[turn], out[turn])
            if steps > MOST_STEPS:
                raise InputError(f"{function} takes too long for {len(asked):,} transactions. Choose a shorter period.")
        return out

    def _days(self, function: str, link: int, sources: tuple[int, ...], chains: Chains, rows: Ints, out: Floats) -> int:
        mask = source_mask(self._table.schema, sources)
        return read_days(self._table.lines, chains, mask, rows, link, function == "age", out)

    def _ties(
        self,
        function: str,
        link: int,
        sources: tuple[int, ...],
        hubs: NDArray[np.void],
        chains: Chains,
        rows: Ints,
        out: Floats,
    ) -> int:
        table, benign = self._table, self._marked(marks.benign_marks)
        if self._graph is None or len(self._graph.met) < len(chains.newest) or self._graph.benign is not benign:
            self._graph = new_graph(table.schema, benign, len(chains.newest))
        of_rows = of_entities = marks.NO_MARKS
        if function == "tied_to_fraud":
            of_rows, of_entities = self._marked(marks.fraud_marks, sources), self._marked(marks.entity_marks)
        elif function == "tied_to_ring":
            of_rows = self._marked(self._ring_marks, sources)
        graph = self._graph._replace(sources=source_mask(table.schema, sources), hubs=hubs)
        return read_ties(table.lines, chains, graph, rows, link, of_rows, of_entities, function == "cluster_size", out)

    def _marked(self, make: Callable[..., Marks], *arguments: object) -> Marks:
        key = make, *arguments
        with self._lock:
            if key not in self._marks or self._marks[key][0] != self._table.fraud_changes:
                self._marks[key] = self._table.fraud_changes, make(self._table, *arguments)
            return self._marks[key][1]

    def _ring_marks(self, table: Table, sources: tuple[int, ...]) -> Marks:
        """A row is in a confirmed ring from a verdict of fraud on that ring, until the verdict is undone."""
        self._verdicts += bulk_sql.fetch(
            f"SELECT {bulk_sql.micros('known_at')}, seq, transaction_id, source FROM scoring_fact "
            "WHERE seq > %s AND seq <= %s AND name = %s AND (source LIKE %s OR source LIKE %s)",
            [self._verdicts_to, table.cutoff, models.LABEL, f"{VERDICT_SOURCE}%", f"{UNDOING}{VERDICT_SOURCE}%"],
        )
        self._verdicts_to = table.cutoff
        verdicts = import_string(settings.RING_VERDICTS)()
        values = dict.fromkeys(verdicts, BAD) | {UNDOING + verdict: UNKNOWN for verdict in verdicts}
        chosen = [fact for fact in self._verdicts if fact[3] in values]
        facts = np.array(
            [(known_at, seq, 0, LABEL, values[source]) for known_at, seq, _, source in chosen], LOGGED_FACT
        )
        facts["target"] = table.lines_of(np.array([fact[2] for fact in chosen], np.int64))
        return marks.row_marks(table, facts, sources)
