"""The transaction table. Rows are chosen and ordered in the index, and only one page is read from the database."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.entity_rows import EntityRows
from graphml.history.events import Ints
from graphml.history.queries import HistoryQueries
from investigations.activity import ActivityRow, to_activity_rows
from investigations.graph.history_queries import history_queries
from investigations.graph.params import TableParams
from investigations.graph.scope import resolve_scope, risks
from investigations.models import Alert
from investigations.transactions import load_rows
from scoring.db.bulk_sql import among

MOST_SORTED_BY_SCORE = 50_000


class TransactionTable(Sequence[ActivityRow]):
    def __init__(self, actor: User | None, view: TableParams) -> None:
        require(actor, Permission.READ_CASEWORK)
        self.subject, self._view = resolve_scope(view), view
        self._span = [None if time is None else to_micros(time) for time in (view.since, view.before)]
        self._ascending: Ints | None = None  # seqs. An entity's, by time, are read a page at a time instead
        with history_queries() as queries:
            self.schema = queries.history.schema
            if view.link and view.link not in (names := [link.name for link in queries.links]):
                raise InputError(f"The mapping has no link named {view.link!r}. Its links are: {', '.join(names)}.")
            if self.subject.seqs is None and not view.other and view.sort in ("review", "time", "-time"):
                self._count = len(self._entitys(queries))
                return
            rows = self._chosen(queries)
            self._count, seqs = len(rows), queries.history.seqs[rows]
            keys: NDArray[Any] | None = queries.amounts(rows) if view.sort.endswith("amount") else None
        if view.sort.endswith("score"):
            if len(self) > MOST_SORTED_BY_SCORE:
                raise InputError(f"These are {len(self):,} transactions, and {MOST_SORTED_BY_SCORE:,} sort by score.")
            keys = risks(pl.Series(seqs)).fill_null(-1).to_numpy()
        elif view.sort == "review":
            keys = np.isin(seqs, self.subject.to_review)
        self._ascending = seqs if keys is None else seqs[np.argsort(keys, kind="stable")]

    def _entitys(self, queries: HistoryQueries) -> EntityRows:
        links = [self._view.link] if self._view.link else None
        return queries.rows(self.subject.entity or 0, links).between(*self._span)

    def _chosen(self, queries: HistoryQueries) -> Ints:
        other = self._view.other
        if self.subject.seqs is not None:
            rows = queries.between(queries.rows_of(self.subject.seqs), *self._span)
        elif other and queries.count(other) < queries.count(self.subject.entity or 0):
            own, rows = self._entitys(queries), queries.rows(other).between(*self._span).all()
            return rows[np.flatnonzero((queries.entities(rows, list(own.by_link)) == own.entity).any(axis=1))]
        else:
            rows = self._entitys(queries).all()
        return rows[(queries.entities(rows) == other).any(axis=1)] if other else rows

    def _seqs(self, start: int, stop: int) -> Ints:
        descends = self._view.sort == "review" or self._view.sort.startswith("-")
        if self._ascending is not None:
            return (self._ascending[::-1] if descends else self._ascending)[start:stop]
        with history_queries() as queries:
            rows = self._entitys(queries)
            return queries.history.seqs[(rows.newest(stop)[::-1] if descends else rows.oldest(stop))[start:]]

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, place: int) -> ActivityRow: ...
    @overload
    def __getitem__(self, place: slice) -> list[ActivityRow]: ...
    def __getitem__(self, place: int | slice) -> ActivityRow | list[ActivityRow]:
        if isinstance(place, int):
            return self[place : place + 1][0]
        seqs = self._seqs(*place.indices(len(self))[:2]).tolist()
        rows = load_rows(seqs)
        # Outside an alert or a case, whatever waits in any alert is to review.
        alerts = self.subject.alerts or Alert.objects.filter(pk__in=among({row.alert_id or 0 for row in rows}))
        by_seq = {entry.seq: entry for entry in to_activity_rows(rows, self.schema, alerts)}
        return [by_seq[seq] for seq in seqs]
