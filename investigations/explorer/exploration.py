"""One source's rows that meet a filter, with their figures, groups, periods and order. It works on whole columns."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.expressions.columns import AMOUNT, LABEL, RESULT, TIME, Column, Columns
from graphml.expressions.terms import Condition
from graphml.expressions.values import Floats, Texts, among
from graphml.history.events import Ints
from investigations.explorer.facets import Facet, cells_of, compacted, taken
from investigations.explorer.figures import Figures, Ledger
from investigations.explorer.periods import Period, periods_of
from investigations.explorer.query import Query
from scoring.conditions.parsing import current_columns
from scoring.conditions.rows import all_rows
from scoring.events.clock import newest_time
from scoring.models import FRAUD, LEGITIMATE, Result
from scoring.sources.mappings import mapping_of, required_version

MOST_GROUPS = 100


@dataclass(frozen=True)
class Group:
    title: str  # none for the blanks
    clause: str
    figures: Figures


@dataclass(frozen=True)
class Grouping:
    facet: Facet
    groups: list[Group]  # the first of them
    total: int
    rest: Figures

    @property
    def others(self) -> int:
        return self.total - len(self.groups)


class Exploration:
    """`condition` is the query's filter. Rows that were stored after the seq `upto` are only counted, as `newer`."""

    def __init__(self, actor: User, query: Query, condition: Condition | None, upto: int | None = None) -> None:
        require(actor, Permission.READ_CASEWORK)
        self.query, self.source = query, query.stored_source()
        self.schema = mapping_of(required_version(self.source)).graph_schema
        self.columns: Columns = current_columns(self.source)
        self._grouped, self._sorted = query.group_column(self.columns), query.sort_column(self.columns)
        self._rows = rows = all_rows(source=self.columns.source)
        hits = np.flatnonzero(condition.hits(rows)) if condition else np.arange(len(rows))
        self.upto = int(rows.seqs.max(initial=0)) if upto is None else upto
        self.places = hits[rows.seqs[hits] <= self.upto]  # among all rows, so oldest first
        self.newer = len(hits) - len(self.places)
        self._read: dict[Column, Floats | Texts] = {}

    def __len__(self) -> int:
        return len(self.places)

    def facet(self, column: Column) -> Facet:
        return Facet(column, self.columns, self.schema.timezone)

    def values(self, column: Column) -> Floats | Texts:
        """Of the rows that match, oldest first."""
        if column not in self._read:
            self._read[column] = self.facet(column).values(self._rows, self.places)
        return self._read[column]

    @cached_property
    def seqs(self) -> Ints:
        return self._rows.seqs[self.places]

    @cached_property
    def order(self) -> Ints:
        """Places among the rows that match, in the table's order. Among equals, the newest comes first."""
        places, descending = np.arange(len(self)), self.query.sort.startswith("-")
        if self._sorted == TIME:
            return places[::-1] if descending else places
        newest_first = taken(self.values(self._sorted), places[::-1])
        return places[::-1][self.facet(self._sorted).order(newest_first, descending)]

    def figures(self) -> Figures:
        return self._ledger.tally().of(0)

    def first_and_last_day(self) -> tuple[date, date]:
        times, facet = np.asarray(self.values(TIME)), self.facet(TIME)
        return facet.day(times[0]), facet.day(times[-1])

    def periods(self) -> list[tuple[Period, Figures]]:
        if not len(self):
            return []
        periods, codes = periods_of(np.asarray(self.values(TIME)), ZoneInfo(self.schema.timezone))
        tally = self._ledger.tally(codes, len(periods))
        return [(period, tally.of(at)) for at, period in enumerate(periods)]

    def grouping(self) -> Grouping | None:
        if self._grouped is None or not len(self):
            return None
        facet, values = self.facet(self._grouped), self.values(self._grouped)
        used, codes = compacted(facet.codes(values))
        examples = np.empty(len(used), np.int64)
        examples[codes] = np.arange(len(codes))
        tally, rank = self._ledger.tally(codes, len(used)), self.query.rank
        ranked = facet.order(taken(values, examples)) if rank == "value" else tally.ranked(rank)
        first = ranked[:MOST_GROUPS]
        groups = [
            Group(facet.title(cell), facet.clause(cell), tally.of(at))
            for at, cell in zip(first.tolist(), cells_of(taken(values, examples[first])), strict=True)
        ]
        return Grouping(facet, groups, len(used), tally.of(ranked[MOST_GROUPS:]))

    @cached_property
    def _ledger(self) -> Ledger:
        is_fraud, is_legitimate, is_declined = (
            among(self.values(column), {word})  # type: ignore[arg-type]
            for column, word in [(LABEL, FRAUD), (LABEL, LEGITIMATE), (RESULT, Result.DECLINED.value)]
        )
        if (wait := self.schema.legitimate_after) is not None and (now := newest_time()):
            is_legitimate = is_legitimate | (~is_fraud & (np.asarray(self.values(TIME)) <= to_micros(now) - wait))
        return Ledger(np.asarray(self.values(AMOUNT)), is_declined, is_fraud, is_legitimate)
