"""Facts in the event log: labels and outcomes, each with the time at which it became known."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from graphml.clock import DAY, wall_now
from scoring.db import bulk_sql
from scoring.events import precedence
from scoring.events.amendments import CORRECTION
from scoring.events.log import LockedLog
from scoring.events.precedence import KEY, MOMENT, UNDOING, WITHDRAWING, prevailing, statements
from scoring.models import LABEL, Fact

FACT_TYPES = {
    "transaction_id": pl.Int64,
    "entity_id": pl.Int64,
    "name": pl.String,
    "value": pl.String,
    "bad": pl.Boolean,
    "known_at": pl.Int64,
}
TARGETS = ("transaction_id", "entity_id")

_LOGGED_TYPES = {**FACT_TYPES, "source": pl.String, "seq": pl.Int64}
_CONTENT = [*FACT_TYPES, "source"]
_IDENTITY = [*_CONTENT, "occurrence"]  # by this a statement's copy on a namesake is known


class FactHistoryEntry(NamedTuple):
    """A label or outcome, as a page lists it."""

    name: str
    value: str
    bad: bool | None
    source: str
    known_at: datetime
    undone: bool
    overridden: bool  # another holds now, or none


def append_facts(log: LockedLog, facts: pl.DataFrame, source: str | pl.Expr) -> None:
    """Store rows that have the columns of FACT_TYPES, less `entity_id` or `transaction_id` where that is all null.

    Any restatements that they call for are stored after them.
    """
    if facts.is_empty():
        return
    absent = {target: pl.lit(None, pl.Int64) for target in TARGETS if target not in facts.columns}
    facts = facts.with_columns(**absent, source=pl.lit(source) if isinstance(source, str) else source)
    earlier = _facts_on(facts)
    everything = pl.concat([earlier, _insert(log, facts)], how="vertical_relaxed")
    _restate(log, precedence.contested(everything))


def stored_facts(target: str, ids: pl.Series) -> pl.DataFrame:
    """The facts on some transactions (target "transaction_id") or entities ("entity_id"), in log order."""
    condition, param = bulk_sql.in_condition(target, ids)
    return _select(condition, [param])


def fact_history(target: str, pk: int) -> list[FactHistoryEntry]:
    """What was said of one transaction or entity and is not withdrawn, newest first."""
    stated = statements(stored_facts(target, pl.Series([pk])))
    now = wall_now()
    in_force = prevailing(stated, stated.with_columns(known_at=pl.lit(now, pl.Int64)))["seq"].drop_nulls()
    newest_first = stated.sort("known_at", "seq", descending=True).select(
        *("name", "value", "bad", "source"),
        pl.col("known_at").cast(pl.Datetime("us", "UTC")),
        undone=pl.col("undone_at").is_not_null(),
        overridden=(pl.col("known_at") <= now) & ~pl.col("seq").is_in(in_force.implode()),
    )
    return [FactHistoryEntry(**each) for each in newest_first.iter_rows(named=True)]


def unseen_facts(facts: pl.DataFrame, target: str, stored_targets: pl.Series, replay: bool) -> pl.DataFrame:
    """The facts that the log lacks. Only `stored_targets` can have any there.

    Of facts with one time the last sent holds, so a value that was overruled counts as new, unless this is the
    `replay` of a file that was imported before.
    """
    moment = [target, "name", "known_at"]
    facts = facts.unique(moment, keep="last", maintain_order=True)
    if stored_targets.is_empty() or facts.is_empty():
        return facts
    seen = statements(stored_facts(target, stored_targets))
    seen = seen if replay else seen.unique(moment, keep="last")
    return facts.join(seen, on=[*moment, "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")


def undo_labels(log: LockedLog, seqs: Iterable[int], source: str, since: int) -> int:
    """From `since` on, the transactions read as if the source had not labelled them. Counts the labels that held."""
    facts = stored_facts("transaction_id", with_namesakes(seqs)).filter(name=LABEL)
    stated = statements(facts)
    is_theirs = (pl.col("source") == source) & pl.col("undone_at").is_null()
    # Also where a later label overrode theirs, since that one may be taken back.
    moments = stated.filter(is_theirs).with_columns(pl.col("known_at").clip(lower_bound=since))
    undoings = prevailing(stated.filter(~is_theirs), moments)
    append_facts(log, undoings, UNDOING + source)
    today = moments.with_columns(pl.col("known_at").clip(lower_bound=wall_now()))
    return prevailing(stated, today).filter(source=source).height


def retract_facts(log: LockedLog, span: tuple[int, int], source: str) -> int:
    """Have every target read, at every time, as if the facts in this inclusive span of seqs had never been stored.

    Returns how many were withdrawn. A cutoff from before this still sees them.
    """
    unwanted = _select("seq BETWEEN %s AND %s", list(span))
    if unwanted.is_empty():
        return 0
    namesakes = _namesakes(unwanted["transaction_id"].drop_nulls().unique())
    facts = _facts_on(pl.concat([unwanted, namesakes.select(transaction_id="namesake")], how="diagonal"))
    stated = _with_occurrence(statements(facts))
    originals = stated.join(unwanted, on="seq", how="semi")
    copied = originals.join(namesakes, on="transaction_id").with_columns(transaction_id="namesake")
    copies = stated.join(copied, on=_IDENTITY, how="semi", nulls_equal=True)
    withdrawn = pl.concat([originals, copies]).unique("seq").sort("seq")
    if withdrawn.is_empty():
        return 0
    instead = prevailing(stated.join(withdrawn, on="seq", how="anti"), withdrawn)
    withdrawals = withdrawn.select(*MOMENT, "entry").join(instead, on=MOMENT, nulls_equal=True, maintain_order="left")
    withdrawals = withdrawals.with_columns(source=WITHDRAWING + pl.col("entry").cast(pl.String) + f", by {source}")
    _restate(log, pl.concat([facts, _insert(log, withdrawals)]))
    return originals.height


def inherit_facts(log: LockedLog, successors: list[int]) -> None:
    """Give transactions that have taken a namesake's place its labels and outcomes.

    Each keeps its source, so that it can still be undone or withdrawn.
    """
    if not successors:
        return
    pairs = _namesakes(pl.Series(successors, dtype=pl.Int64))
    stated = _with_occurrence(statements(stored_facts("transaction_id", pl.concat(pairs.get_columns()).unique())))
    left = stated.filter(pl.col("undone_at").is_null()).rename({"transaction_id": "namesake"})
    offered = left.join(pairs, on="namesake").sort("seq").unique(_IDENTITY, keep="first", maintain_order=True)
    lacking = offered.join(stated, on=_IDENTITY, how="anti", nulls_equal=True, maintain_order="left")
    append_facts(log, lacking, pl.col("source"))


def with_namesakes(seqs: Iterable[int]) -> pl.Series:
    """The transactions, and the rows that were stored in their place or replaced by them."""
    given = pl.Series("transaction_id", list(seqs), dtype=pl.Int64)
    return pl.concat([given, _namesakes(given)["namesake"]]).unique(maintain_order=True)


def facts_in_force(facts: pl.DataFrame, at: int) -> pl.DataFrame:
    """Of facts in log order, the one that holds at a time for each target and name."""
    known = facts.filter(pl.col("known_at") <= at).sort("known_at", maintain_order=True)
    return known.unique(KEY, keep="last", maintain_order=True)


def _with_occurrence(stated: pl.DataFrame) -> pl.DataFrame:
    """With each one's `occurrence` among those that say just the same."""
    return stated.with_columns(occurrence=pl.int_range(pl.len()).over(_CONTENT))


def _restate(log: LockedLog, facts: pl.DataFrame) -> None:
    if facts.height:
        _insert(log, precedence.restatements(facts))


def _insert(log: LockedLog, facts: pl.DataFrame) -> pl.DataFrame:
    seqs = log.take(facts.height)
    rows = facts.select(_CONTENT).with_columns(seq=pl.int_range(seqs.start, seqs.stop, dtype=pl.Int64, eager=True))
    unused = [target for target in TARGETS if rows[target].null_count() == rows.height]
    bulk_sql.insert(Fact, rows.drop(unused).with_columns(bulk_sql.as_time("known_at")))
    return rows


def _facts_on(facts: pl.DataFrame) -> pl.DataFrame:
    """All that is logged about the targets of some facts."""
    ids = {target: facts[target].drop_nulls().unique() for target in TARGETS}
    return pl.concat(stored_facts(target, ids[target]) for target in TARGETS if len(ids[target]))


def _select(condition: str, params: list[Any]) -> pl.DataFrame:
    columns = ", ".join(bulk_sql.micros(name) if name == "known_at" else name for name in _LOGGED_TYPES)
    return bulk_sql.select(f"SELECT {columns} FROM scoring_fact WHERE {condition} ORDER BY seq", params, _LOGGED_TYPES)


def _namesakes(seqs: pl.Series) -> pl.DataFrame:
    """Each transaction with every other row of its source that has its id and is the same payment.

    An admin's correction says that they are. Otherwise the time or the links must agree, since an import that was
    taken back may have been of other payments that were numbered alike.
    """
    condition, param = bulk_sql.in_condition("given.seq", seqs)
    is_corrected = "EXISTS (SELECT 1 FROM scoring_amendment WHERE transaction_id = t.seq AND source = %s)"
    gap = f"({bulk_sql.micros('t.time')}) - ({bulk_sql.micros('given.time')})"
    agrees = f"abs({gap}) <= {DAY} OR (t.entities = given.entities AND t.entities != '{{}}')"
    # One query for each of the two partial indexes on the id.
    queries = [
        f"SELECT given.seq, t.seq, {is_corrected}, {agrees} FROM scoring_transaction given JOIN scoring_transaction t "
        f"ON t.external_id = given.external_id AND t.source_id = given.source_id AND {state} WHERE {condition}"
        for state in ("t.voided", "NOT t.voided")
    ]
    types = {"transaction_id": pl.Int64, "namesake": pl.Int64, "corrected": pl.Boolean, "agrees": pl.Boolean}
    rows = bulk_sql.select(" UNION ALL ".join(queries), [CORRECTION, param] * 2, types)
    is_same = pl.col("agrees") | pl.col("corrected").any().over("transaction_id")
    return rows.filter(is_same, pl.col("namesake") != pl.col("transaction_id")).select("transaction_id", "namesake")
