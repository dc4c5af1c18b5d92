"""The event log in memory: its transactions, facts and amendments as arrays that grow."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from graphml.history import amendments
from graphml.history.amendments import AmendmentLog, Values
from graphml.history.days import day_starts
from graphml.history.events import (
    DECLINED,
    ENTITY_LABEL,
    FIRST_OUTCOME,
    LABEL,
    LOGGED_FACT,
    REJECTED,
    UNKNOWN,
    Amendments,
    Events,
    FactLog,
    Facts,
    Ints,
    Transactions,
)
from graphml.history.kinds import KindNames
from graphml.history.layout import AMOUNT, DAY_START, SIZE, marks_of
from graphml.history.ledger import TIME
from graphml.history.ledger_writer import with_room
from graphml.history.schema import Schema

MOST_ENTITIES = 2**31


class Log:
    """The events in log order, with each row's present values. Times are microseconds since 1970."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._count = self.fact_count = self._amendment_count = self.cutoff = 0
        self._seqs = np.zeros(0, np.int64)
        self._rows = np.zeros((0, SIZE + 1), np.int64)
        self._entities = np.zeros((0, len(schema.links)), np.int32)
        self._results, self._voided = np.zeros(0, np.int8), np.zeros(0, np.bool_)
        self.kind_names = KindNames()
        self._fact_log = np.zeros(0, LOGGED_FACT)
        self._amendment_log = np.zeros(0, amendments.line_type(len(schema.links)))

    def __len__(self) -> int:
        return self._count

    @property
    def seqs(self) -> Ints:
        return self._seqs[: self._count]

    @property
    def times(self) -> Ints:
        return self._rows[: self._count, TIME]

    @property
    def days(self) -> Ints:
        """The local midnight that starts each row's day."""
        return self._rows[: self._count, DAY_START]

    @property
    def entities(self) -> Ints:
        """[rows, links] in 32 bits: each cell's entity, or NO_ENTITY."""
        return self._entities[: self._count]  # type: ignore[return-value]

    @property
    def results(self) -> NDArray[np.int8]:
        """Each row's DECLINED, COMPLETED or PENDING."""
        return self._results[: self._count]

    @property
    def sources(self) -> NDArray[np.int16]:
        """Each row's place in the schema's sources, or NO_SOURCE."""
        return marks_of(self._rows[: self._count])["source"]

    @property
    def kinds(self) -> NDArray[np.int32]:
        """Each row's `kind_code`, or NO_KIND."""
        return marks_of(self._rows[: self._count])["kind"]

    @property
    def voided(self) -> NDArray[np.bool_]:
        return self._voided[: self._count]

    @property
    def amendment_log(self) -> AmendmentLog:
        return self._amendment_log[: self._amendment_count]

    @property
    def fact_log(self) -> FactLog:
        return self._fact_log[: self.fact_count]

    def is_of(self, source: str | None, rows: Ints | slice = slice(None)) -> NDArray[np.bool_]:
        """Which of the rows are of a source. None is the schema's first."""
        return np.asarray(self.sources[rows] == self.schema.source_number(self.schema.source(source).name))

    def rows_of(self, seqs: Ints) -> Ints:
        """Kernels address a transaction by its row: its place among the transactions of the log."""
        rows = np.searchsorted(self.seqs, seqs)
        if len(rows) and (rows.max() >= self._count or (self._seqs[rows] != seqs).any()):
            raise KeyError("the history holds no transaction with this seq")
        return rows

    def label_events(self, known_by: int) -> tuple[Ints, Ints, Ints]:
        """The time, the row and the new value of each change in an unvoided transaction's label, in log order."""
        log = self.fact_log
        labels = log[(log["channel"] == LABEL) & (log["time"] <= known_by)]
        labels = labels[~self._voided[labels["target"]]]
        labels = labels[_changes_among(labels)]
        return labels["time"], labels["target"], labels["value"]

    def since(self, cutoff: int) -> tuple[int, FactLog]:
        """The first row after a cutoff, and the part of the fact log after it."""
        facts = bisect_right(self.fact_log["seq"], cutoff)
        return int(np.searchsorted(self.seqs, cutoff, side="right")), self.fact_log[facts:]

    def amendments_since(self, cutoff: int) -> AmendmentLog:
        return self.amendment_log[bisect_right(self.amendment_log["seq"], cutoff) :]

    @property
    def _channels(self) -> range:
        return range(ENTITY_LABEL, FIRST_OUTCOME + len(self.schema.outcomes))

    def _last_seq(self) -> int:
        return int(max([0, *self.seqs[-1:], *self.fact_log["seq"][-1:], *self.amendment_log["seq"][-1:]]))

    def _log_events(self, events: Events) -> None:
        transactions, facts, amended = events
        if transactions is not None and len(transactions.seq):
            self._follow(self.seqs, transactions.seq)
            self._log_rows(transactions)
        if facts is not None and len(facts.seq):
            self._follow(self.fact_log["seq"], facts.seq)
            self._log_facts(facts)
        if amended is not None and len(amended.seq):
            self._follow(self.amendment_log["seq"], amended.seq)
            self._log_amendments(amended)

    def _follow(self, logged: Ints, seqs: Ints) -> None:
        if (len(logged) and seqs[0] <= logged[-1]) or (seqs[1:] <= seqs[:-1]).any():
            raise ValueError("events must be appended once each, in log order")
        self.cutoff = max(self.cutoff, int(seqs[-1]))

    def _log_rows(self, transactions: Transactions) -> None:
        _check_numbers(transactions.entities)
        first, end = self._count, self._count + len(transactions.seq)
        self._seqs, self._rows = with_room(self._seqs, end), with_room(self._rows, end)
        self._results, self._voided = with_room(self._results, end), with_room(self._voided, end)
        self._entities, self._count = with_room(self._entities, end), end
        self._seqs[first:end], self._entities[first:end] = transactions.seq, transactions.entities
        self._results[first:end] = transactions.result
        rows = self._rows[first:end]
        rows[:, TIME] = transactions.time
        rows[:, DAY_START] = day_starts(transactions.time, self.schema.timezone)
        marks = marks_of(rows)
        marks["attempt"], marks["source"] = transactions.result == DECLINED, transactions.source
        marks["kind"] = self.kind_names.encode(transactions.kind)
        rows[:, AMOUNT], rows[:, SIZE] = amendments.in_units(transactions.amount)

    def _log_amendments(self, amended: Amendments) -> None:
        _check_numbers(amended.entities)
        first, end = self._amendment_count, self._amendment_count + len(amended.seq)
        self._amendment_log, self._amendment_count = with_room(self._amendment_log, end), end
        amendments.write_lines(self._amendment_log[first:end], amended, self.rows_of(amended.target))
        self._amendment_log["values"]["kind"][first:end] = self.kind_names.encode(amended.kind)

    def _log_facts(self, facts: Facts) -> None:
        if facts.channel.min() < REJECTED or facts.channel.max() >= self._channels.stop:
            raise ValueError("a fact names an outcome that the schema lacks")
        first, end = self.fact_count, self.fact_count + len(facts.seq)
        self._fact_log, self.fact_count = with_room(self._fact_log, end), end
        log, on_rows = self._fact_log[first:end], facts.channel >= LABEL
        log["seq"], log["channel"], log["value"] = facts.seq, facts.channel, facts.value
        log["time"], log["target"] = facts.known_at, facts.target
        log["target"][on_rows] = rows = self.rows_of(facts.target[on_rows])
        # However it is dated, a fact is never known to its own transaction, or to one at the same time.
        log["time"][on_rows] = np.maximum(facts.known_at[on_rows], self.times[rows] + 1)

    def _set_values(self, rows: Ints, values: Values) -> None:
        self._rows[rows, AMOUNT], self._rows[rows, SIZE] = values["amount"], values["size"]
        marks = marks_of(self._rows)
        marks["attempt"][rows], marks["kind"][rows] = values["result"] == DECLINED, values["kind"]
        self._results[rows], self._voided[rows] = values["result"], values["voided"]
        self._entities[rows] = values["entities"]


def _changes_among(labels: FactLog) -> Ints:
    """The ascending places of those that no later one with their time hides, and that differ from the one before."""
    order = np.lexsort((labels["time"], labels["target"]))
    is_last = (np.diff(labels["target"][order], append=-1) != 0) | (np.diff(labels["time"][order], append=0) != 0)
    order = order[is_last]
    values = labels["value"][order]
    is_first = np.diff(labels["target"][order], prepend=-1) != 0
    before = np.where(is_first, UNKNOWN, np.roll(values, 1))
    return np.sort(order[values != before])


def _check_numbers(entities: NDArray[np.integer]) -> None:
    if entities.max(initial=0) >= MOST_ENTITIES:
        raise ValueError("an entity's number is too large")
