"""Each row's first and newest score, by its first line in a table."""

import threading

import numpy as np

from graphml.columnar.table import Table, with_room
from graphml.expressions.values import Floats
from graphml.history.events import Ints
from scoring.db import bulk_sql
from scoring.features.columns import ROWS_PER_READ

FEW_ROWS = 25_000  # are looked up, which spares reading all scores


class Scores:
    def __init__(self, table: Table) -> None:
        self._table, self._lock = table, threading.Lock()
        self._first, self._newest, self._is_scored = np.zeros(0), np.zeros(0), np.zeros(0, np.bool_)
        self._last_id = 0

    def of(self, lines: Ints, first: bool) -> Floats:
        if len(lines) <= FEW_ROWS:
            seqs, order = self._table.lines.seq[lines].tolist(), "ORDER BY id DESC" if first else "ORDER BY id"
            sql = "SELECT transaction_id, probability FROM scoring_score"
            found = dict(bulk_sql.fetch_in(sql, "transaction_id", seqs, order))
            return np.array([found.get(seq, np.nan) for seq in seqs], np.float64)
        with self._lock:
            self._catch_up()
            return np.where(self._is_scored[lines], (self._first if first else self._newest)[lines], np.nan)

    def _catch_up(self) -> None:
        """The next time, it starts from the first score of a row that the table still lacked."""
        table = self._table
        cutoff, count = table.cutoff, table.count
        self._first, self._newest, self._is_scored = (
            with_room(each, count) for each in (self._first, self._newest, self._is_scored)
        )
        sql = (
            f"SELECT id, transaction_id, probability FROM scoring_score WHERE id > %s ORDER BY id LIMIT {ROWS_PER_READ}"
        )
        after, is_whole = self._last_id, True
        while rows := bulk_sql.fetch(sql, [after]):
            ids, seqs, scores = map(np.array, bulk_sql.transposed(rows, 3))
            is_known, after = seqs <= cutoff, int(ids[-1])
            lines, scores = table.lines_of(seqs[is_known]), scores[is_known]
            is_new = ~self._is_scored[lines]
            self._first[lines[is_new][::-1]] = scores[is_new][::-1]  # of a line's several, the last assigned stays
            self._newest[lines], self._is_scored[lines] = scores, True
            if is_whole:
                is_whole = bool(is_known.all())
                self._last_id = after if is_whole else int(ids[is_known.argmin()]) - 1
