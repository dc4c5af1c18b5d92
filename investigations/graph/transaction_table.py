"""The transaction table. Rows are chosen and ordered in the index, and only one page is read from the database."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.events import Ints
from graphml.history.queries import EntityRows, HistoryQueries
from investigations.activity import ActivityRow, to_activity_rows
from investigations.graph.history_queries import history_queries
from investigations.graph.params import TableParams
from investigations.graph.scope import resolve_scope, risks
from investigations.models import Alert
from investigations.sources import TRANSACTION, counted, current_sources
from investigations.transactions import load_rows
from scoring.db.bulk_sql import among

MOST_SORTED_BY_SCORE = 50_000


class TransactionTable(Sequence[ActivityRow]):
    def __init__(self, actor: User | None, params: TableParams) -> None:
        require(actor, Permission.READ_CASEWORK)
        self.scope, self._params = resolve_scope(params), params
        self._span = [None if time is None else to_micros(time) for time in (params.since, params.before)]
        self._ascending: Ints | None = None  # seqs. An entity's, by time, are read a page at a time instead
        with history_queries() as queries:
            self.schema = queries.history.schema
            names = [link.name for link in self.schema.written_links]
            if params.link and params.link not in names:
                raise InputError(f"The mapping has no link named {params.link!r}. Its links are: {', '.join(names)}.")
            if self.scope.seqs is None and not params.other and params.sort in ("review", "time", "-time"):
                self._nouns = _count_by_noun(self._entity_rows(queries))
                return
            rows = self._chosen(queries)
            seqs, sources = queries.history.seqs[rows], current_sources()
            numbers = np.bincount(queries.history.sources[rows], minlength=len(self.schema.sources)).tolist()
            self._nouns = Counter[str]()
            for source, number in zip(self.schema.sources, numbers, strict=True):
                self._nouns[sources.named(source.name).noun] += number
            keys: NDArray[Any] | None = queries.amounts(rows) if params.sort.endswith("amount") else None
        if params.sort.endswith("score"):
            if len(self) > MOST_SORTED_BY_SCORE:
                raise InputError(f"These are {len(self):,} transactions, and {MOST_SORTED_BY_SCORE:,} sort by score.")
            keys = risks(pl.Series(seqs)).fill_null(-1).to_numpy()
        elif params.sort == "review":
            keys = np.isin(seqs, self.scope.to_review)
        self._ascending = seqs if keys is None else seqs[np.argsort(keys, kind="stable")]

    def _entity_rows(self, queries: HistoryQueries) -> EntityRows:
        links = [self._params.link] if self._params.link else None
        return queries.rows(self.scope.entity or 0, links).between(*self._span)

    def _chosen(self, queries: HistoryQueries) -> Ints:
        other = self._params.other
        if self.scope.seqs is not None:
            rows = queries.between(queries.rows_of(self.scope.seqs), *self._span)
        elif other and queries.count(other) < queries.count(self.scope.entity or 0):
            own, rows = self._entity_rows(queries), queries.rows(other).between(*self._span).all()
            return rows[np.flatnonzero((queries.entities(rows, list(own.by_link)) == own.entity).any(axis=1))]
        else:
            rows = self._entity_rows(queries).all()
        return rows[(queries.entities(rows) == other).any(axis=1)] if other else rows

    def _seqs(self, start: int, stop: int) -> Ints:
        descends = self._params.sort == "review" or self._params.sort.startswith("-")
        if self._ascending is not None:
            return (self._ascending[::-1] if descends else self._ascending)[start:stop]
        with history_queries() as queries:
            rows = self._entity_rows(queries)
            return queries.history.seqs[(rows.newest(stop)[::-1] if descends else rows.oldest(stop))[start:]]

    def __len__(self) -> int:
        return self._nouns.total()

    @property
    def size_in_words(self) -> str:
        return counted(self._nouns)

    @property
    def has_events(self) -> bool:
        return len(self) > self._nouns[TRANSACTION]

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
        alerts = self.scope.alerts or Alert.objects.filter(pk__in=among({row.alert_id or 0 for row in rows}))
        by_seq = {entry.seq: entry for entry in to_activity_rows(rows, self.schema, alerts)}
        return [by_seq[seq] for seq in seqs]


def _count_by_noun(rows: EntityRows) -> Counter[str]:
    schema, sources, nouns = rows.source.history.schema, current_sources(), Counter[str]()
    for source in schema.sources:
        own = {link: rows.by_link[link] for link in schema.link_numbers(source.name) if link in rows.by_link}
        nouns[sources.named(source.name).noun] += len(replace(rows, by_link=own))
    return nouns
