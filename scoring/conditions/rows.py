"""Stored transactions as the columns that conditions read."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from graphml.clock import to_micros
from graphml.expressions import columns
from graphml.expressions.columns import Column
from graphml.expressions.terms import EntityFact, Rows, Window
from graphml.expressions.values import Bools, Floats, Texts
from scoring.conditions.named_lists import on_list
from scoring.conditions.plain_history import answers
from scoring.db import bulk_sql
from scoring.models import FRAUD, LABEL, Entity, Fact, Score, Transaction

_FIELDS = ("seq", "external_id", "time", "base_amount", "currency", "result", "entities", "features")


class StoredRows(Rows):
    def __init__(self, stored: QuerySet[Transaction], order: list[int] | None = None) -> None:
        self._rows = list(stored.order_by("time", "seq").values(*_FIELDS))
        if order is not None:
            by_seq = {row["seq"]: row for row in self._rows}
            self._rows = [by_seq[seq] for seq in order]
        self.seqs = np.array([row["seq"] for row in self._rows], np.int64)
        self.scores: dict[int, float] = {}  # by seq: those that are not stored yet

    def __len__(self) -> int:
        return len(self.seqs)

    def column(self, column: Column) -> Floats | Texts:
        rows, seqs = self._rows, self.seqs.tolist()
        if column.origin == "feature":
            return Texts.of(row["features"].get(column.name) for row in rows)
        if column.origin == "entity":
            ids = [row["entities"].get(column.name) for row in rows]
            named = dict(Entity.objects.filter(pk__in=bulk_sql.among(filter(None, ids))).values_list("pk", "value"))
            return Texts.of(map(named.get, ids))
        if column == columns.TIME:
            return np.array([to_micros(row["time"]) for row in rows], np.float64)
        if column == columns.AMOUNT:
            return np.array([row["base_amount"] for row in rows], np.float64)
        if column == columns.SCORE:
            scored = Score.objects.filter(transaction__in=bulk_sql.among(seqs)).order_by("pk")
            scores = dict(scored.values_list("transaction", "probability")) | self.scores
            return np.array([scores.get(seq, np.nan) for seq in seqs], np.float64)
        if column == columns.LABEL:
            facts = Fact.objects.filter(transaction__in=bulk_sql.among(seqs), name=LABEL, known_at__lte=timezone.now())
            bad = dict(facts.order_by("known_at", "seq").values_list("transaction", "bad"))
            return Texts.of({True: FRAUD, False: "legitimate", None: None}[bad.get(seq)] for seq in seqs)
        return Texts.of(row["external_id" if column == columns.ID else column.name] for row in rows)

    def history(self, question: Window | EntityFact) -> Floats:
        everything = all_rows()
        by_seq = dict(zip(everything.seqs.tolist(), answers(question, everything).tolist(), strict=True))
        return np.array([by_seq.get(seq, np.nan) for seq in self.seqs.tolist()], np.float64)

    def listed(self, name: str, values: Texts, hindsight: bool) -> Bools:
        return on_list(name, values, None if hindsight else self.seqs)


def all_rows(since: datetime | None = None, until: datetime | None = None) -> StoredRows:
    """Those from `since` on and before `until`, oldest first. Their windows see earlier rows too."""
    bounds = {"time__gte": since, "time__lt": until}
    return StoredRows(Transaction.objects.filter(**{name: time for name, time in bounds.items() if time}))


def rows_of(seqs: Iterable[int], scores: dict[int, float] | None = None) -> StoredRows:
    """In the order asked for. `scores` has those of a live request, which are not stored yet."""
    order = list(map(int, seqs))
    rows = StoredRows(Transaction.with_voided.filter(seq__in=bulk_sql.among(order)), order)
    rows.scores = scores or {}
    return rows
