"""The comparison of sent rows with the log: each is new, known, an amendment or a conflict. Nothing here writes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum, auto
from itertools import groupby
from typing import Any, NamedTuple

import polars as pl

from graphml.data import mapping as mappings
from graphml.data.canonical_names import quoted
from scoring.db import bulk_sql
from scoring.events.amendments import DERIVED, TAKEN_BACK, Values, versions_of
from scoring.events.differences import Difference, by_link_key, describe, name_entities
from scoring.models import Result, SourceRef, source_pk

# By column, a cell for each row: id, time, amount, currency, base_amount, result, content_hash, features (as JSON),
# entity:<link's key>, and clashes (see `clashing`).
Rows = Mapping[str, Sequence[Any]]

DIFFERENCES_LISTED = 3
_RESULT_AND_MONEY = ("result", "amount", "currency")


class WriteStatus(IntEnum):
    """What one sent row is to the log."""

    NEW = auto()
    KNOWN = auto()
    AMENDS = auto()
    CONFLICTS = auto()  # it has another time, payer or payee than the stored row
    CORRECTS = auto()  # such a row, which an admin has accepted
    CLASHES = auto()  # with an earlier row of the same file or request
    WITHHELD = auto()  # an admin took it back


class StoredRow(NamedTuple):
    """What a comparison first reads of a stored transaction. A `withheld` one was taken back by an admin."""

    seq: int
    content_hash: str
    result: str
    withheld: bool = False


@dataclass
class WritePlan:
    """What some rows add to the log as it stood at `cutoff`. Rows are named by their place."""

    cutoff: int
    statuses: list[WriteStatus] = field(default_factory=list)
    seqs: list[int] = field(default_factory=list)  # of the transaction that each row is, or is at odds with
    added: list[int] = field(default_factory=list)  # the rows that take the next seqs
    amendments: dict[int, Values] = field(default_factory=dict)  # with entities by value
    replaced: dict[int, int] = field(default_factory=dict)  # the seq that each correction voids
    successors: set[int] = field(default_factory=set)  # the new seqs whose id a voided row has
    differences: dict[int, list[Difference]] = field(default_factory=dict)

    @property
    def refused(self) -> list[int]:
        return self._places_of(WriteStatus.CONFLICTS, WriteStatus.CLASHES)

    @property
    def left_out(self) -> list[int]:
        return self._places_of(WriteStatus.CONFLICTS, WriteStatus.CLASHES, WriteStatus.WITHHELD)

    def _places_of(self, *statuses: WriteStatus) -> list[int]:
        return [place for place, status in enumerate(self.statuses) if status in statuses]

    def why_refused(self, place: int, name: str) -> str:
        listed = ", and ".join(map(str, self.differences.get(place, [])[:DIFFERENCES_LISTED]))
        if self.statuses[place] is WriteStatus.CONFLICTS:
            return f"conflict: {quoted(name)} is stored with another time, payer or payee. It would change {listed}"
        return f"conflict: an earlier row has the id {quoted(name)} and other content" + (listed and f" ({listed})")

    def add(self, place: int) -> int:
        self.added.append(place)
        return self.cutoff + len(self.added)


def clashing() -> pl.Expr:
    """Whether a row repeats the id of an earlier one in its file or request, and is no later stage of that payment.

    Without a new result, nothing tells which of the two holds, or whether they are two items of one order.
    """
    content, result, time = (pl.col(name) != pl.col(name).shift() for name in ("content_hash", "result", "time"))
    return (time | (content & ~result)).over("id").fill_null(False)


def find_stored(ids: Sequence[str], source: SourceRef) -> dict[str, StoredRow]:
    """By id, the source's row that is not voided, or else one that an admin chose to take back."""
    return _look_up(ids, source)[0]


def _look_up(ids: Sequence[str], source: SourceRef) -> tuple[dict[str, StoredRow], set[str]]:
    """As `find_stored`, and the ids that any voided row has."""
    condition, param = bulk_sql.in_condition("external_id", ids)
    columns = "external_id, seq, content_hash, result, voided"
    table = f"scoring_transaction t WHERE {condition} AND source_id = {source_pk(source):d}"
    last_void = "SELECT source FROM scoring_amendment WHERE transaction_id = t.seq AND NOT voided ORDER BY seq DESC"
    rows = bulk_sql.fetch(
        f"SELECT {columns}, ({last_void} LIMIT 1) FROM {table} AND voided UNION ALL "
        f"SELECT {columns}, NULL FROM {table} AND NOT voided ORDER BY 5 DESC, 2",
        [param, param],
    )
    stored = {name: StoredRow(*row) for name, *row, voided_by in rows if voided_by in (None, TAKEN_BACK)}
    return stored, {name for name, *_, voided_by in rows if voided_by}


class RowComparison:
    """The comparison of sent rows with stored ones, which plans the write. A blank never erases a value."""

    def __init__(
        self, mapping: mappings.Mapping, source: SourceRef, accept_corrections: bool = False, is_replay: bool = False
    ) -> None:
        """`is_replay`: the rows are those of a file that was imported before, so they are older than any amendment."""
        self._mapping, self._accept_corrections, self._is_replay = mapping, accept_corrections, is_replay
        self._source = source
        self._links = [f"entity:{name}" for name in mapping.entities]
        self._parties = [f"entity:{name}" for name, entity in mapping.entities.items() if entity.role != "identifier"]
        self._ignored = (*DERIVED, "time") if mapping.lines == "steps" else DERIVED  # each step has a time of its own

    def plan(self, rows: Rows, cutoff: int) -> WritePlan:
        stored, once_voided = _look_up(rows["id"], self._source)
        count = len(rows["id"])
        has_repeats = any(rows["clashes"]) or len(set(rows["id"])) < count
        if not (stored or once_voided or has_repeats):  # the usual case
            seqs = list(range(cutoff + 1, cutoff + 1 + count))
            return WritePlan(cutoff, [WriteStatus.NEW] * count, seqs, added=list(range(count)))
        plan = WritePlan(cutoff)
        versions_by_seq = _versions_to_compare(rows, stored, self._mapping)
        for place, (name, clashes) in enumerate(zip(rows["id"], rows["clashes"], strict=True)):
            row = stored.get(name)
            if row and row.seq > cutoff and row.seq not in versions_by_seq:  # it came earlier among these rows
                versions_by_seq[row.seq] = [self._values(rows, plan.added[row.seq - cutoff - 1])]
            if row and row.seq in versions_by_seq:
                status = self._compare(plan, place, self._values(rows, place), row, versions_by_seq[row.seq], clashes)
            elif row:
                status = WriteStatus.WITHHELD if row.withheld else WriteStatus.KNOWN
            else:
                status = WriteStatus.CLASHES if clashes else WriteStatus.NEW
            if row and status is WriteStatus.CORRECTS:
                plan.replaced[place] = row.seq
            if status is WriteStatus.NEW or status is WriteStatus.CORRECTS:
                row = stored[name] = StoredRow(plan.add(place), "", "")
                if status is WriteStatus.CORRECTS or name in once_voided:
                    plan.successors.add(row.seq)
            plan.statuses.append(status)
            plan.seqs.append(row.seq if row else 0)
        return plan

    def _compare(
        self, plan: WritePlan, place: int, sent: Values, row: StoredRow, versions: list[Values], clashes: bool
    ) -> WriteStatus:
        """`versions` are the stored row's, and gain one if this row amends it."""
        present = versions[-1]
        changed = self._changed(sent, present)
        conflicts = {name: changed[name] for name in ("time", *self._parties) if name in changed and name in present}
        if conflicts or (clashes and changed):
            plan.differences[place] = describe(present, conflicts or changed, self._mapping)
            if clashes or row.seq > plan.cutoff:
                return WriteStatus.CLASHES
            if row.withheld:
                return WriteStatus.NEW
            return WriteStatus.CORRECTS if self._accept_corrections else WriteStatus.CONFLICTS
        if row.withheld:
            return WriteStatus.WITHHELD

        # A result never goes back to pending, and a step never to an earlier one: such a row was on its way too long.
        still_pending = sent["result"] == Result.PENDING and present["result"] != Result.PENDING
        is_behind = still_pending or sent["time"] < present["time"]
        if self._is_replay or self._is_retry(sent, versions, still_pending):
            return WriteStatus.KNOWN
        if is_behind:
            changed = {name: value for name, value in changed.items() if name not in _RESULT_AND_MONEY}
        if not changed:
            return WriteStatus.KNOWN
        plan.differences[place] = describe(present, changed, self._mapping)
        if "amount" in changed or "currency" in changed:
            changed["base_amount"] = sent["base_amount"]
        plan.amendments[place] = changed | {"content_hash": "" if is_behind else sent["content_hash"]}
        versions.append(present | changed)
        return WriteStatus.AMENDS

    def _is_retry(self, sent: Values, versions: list[Values], still_pending: bool) -> bool:
        """Whether the row says what an earlier version did, where a payment's course can't lead back to that."""
        results = [result for result, _ in groupby(each["result"] for each in versions) if result != Result.PENDING]
        undoes_reversal = results == [Result.COMPLETED, Result.DECLINED] and sent["result"] == Result.COMPLETED
        if not (still_pending or undoes_reversal or self._mapping.lines == "steps"):
            return False
        passed_over = {"result"} if still_pending else set()
        return any(self._changed(sent, earlier).keys() <= passed_over for earlier in versions)

    def _changed(self, sent: Values, stored: Values) -> Values:
        return {name: value for name, value in sent.items() if value != stored.get(name) and name not in self._ignored}

    def _values(self, rows: Rows, place: int) -> Values:
        names = ("time", "currency", "base_amount", "result", "content_hash", *self._links)
        values = {"amount": Decimal(rows["amount"][place])} | {name: rows[name][place] for name in names}
        values |= {f"feature:{name}": text for name, text in json.loads(rows["features"][place]).items()}
        return {name: value for name, value in values.items() if value is not None}


def _versions_to_compare(
    rows: Rows, stored: dict[str, StoredRow], mapping: mappings.Mapping
) -> dict[int, list[Values]]:
    """By seq, the versions of the stored rows that a glance at the hash doesn't settle, with entities by value."""
    if not stored:
        return {}
    sent = zip(map(stored.get, rows["id"]), rows["content_hash"], rows["result"], strict=True)
    seqs = {row.seq for row, content, result in sent if row and (row.content_hash, row.result) != (content, result)}
    if not seqs:
        return {}
    times = dict(bulk_sql.fetch_in(f"SELECT seq, {bulk_sql.micros('time')} FROM scoring_transaction", "seq", seqs))
    versions_by_seq = {
        seq: [by_link_key(each.values, mapping) for each in versions] for seq, versions in versions_of(seqs).items()
    }
    for seq, versions in versions_by_seq.items():
        for values in versions:
            values |= {"time": times[seq], "currency": values["currency"] or mapping.base_currency}
    name_entities([values for versions in versions_by_seq.values() for values in versions])
    return versions_by_seq
