"""The transaction table. Rows are chosen and ordered in the index, and only one page is read from the database."""

from collections.abc import Sequence
from typing import overload

import numpy as np
import polars as pl

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.events import Ints
from investigations.activity import Entry, to_entries
from investigations.graph.asking import TableView
from investigations.graph.lists import EntityLists, entity_lists
from investigations.graph.subjects import find_subject, newest_scores
from investigations.models import Alert
from investigations.rows import among, load_rows

MOST_SORTED_BY_SCORE = 50_000


class Table(Sequence[Entry]):
    def __init__(self, actor: User | None, view: TableView) -> None:
        require(actor, Permission.READ_CASEWORK)
        self.subject = find_subject(view)
        with entity_lists() as lists:
            self.schema = lists.history.schema
            rows = self._chosen(lists, view)
            if view.sort.endswith("amount"):
                rows = rows[np.argsort(lists.amounts(rows), kind="stable")]
            self.seqs = lists.history.seqs[rows]
        if view.sort.endswith("score"):
            if len(self) > MOST_SORTED_BY_SCORE:
                raise InputError(f"These are {len(self):,} transactions, and {MOST_SORTED_BY_SCORE:,} sort by score.")
            scores = newest_scores(pl.Series(self.seqs)).fill_null(-1).to_numpy()
            self.seqs = self.seqs[np.argsort(scores, kind="stable")]
        elif view.sort == "review" and self.subject.to_review:
            self.seqs = self.seqs[np.argsort(np.isin(self.seqs, self.subject.to_review), kind="stable")]
        if view.sort == "review" or view.sort.startswith("-"):
            self.seqs = self.seqs[::-1]

    def _chosen(self, lists: EntityLists, view: TableView) -> Ints:
        if view.link and view.link not in (names := [link.name for link in lists.links]):
            raise InputError(f"The mapping has no link named {view.link!r}. Its links are: {', '.join(names)}.")
        span = (None if time is None else to_micros(time) for time in (view.since, view.before))
        rows = lists.between(self.subject.rows(lists, view.link), *span)
        return rows[np.isin(rows, lists.rows(view.other))] if view.other else rows

    def __len__(self) -> int:
        return len(self.seqs)

    @overload
    def __getitem__(self, place: int) -> Entry: ...
    @overload
    def __getitem__(self, place: slice) -> list[Entry]: ...
    def __getitem__(self, place: int | slice) -> Entry | list[Entry]:
        seqs = np.atleast_1d(self.seqs[place]).tolist()
        rows = load_rows(seqs)
        # Outside an alert or a case, whatever waits in any alert is to review.
        alerts = self.subject.alerts or Alert.objects.filter(pk__in=among({row.alert_id or 0 for row in rows}))
        by_seq = {entry.seq: entry for entry in to_entries(rows, self.schema, alerts)}
        return [by_seq[seq] for seq in seqs] if isinstance(place, slice) else by_seq[seqs[0]]
