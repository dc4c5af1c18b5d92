"""Facts in the event log: labels and outcomes, each with the time at which it became known."""

import polars as pl

from scoring.db import bulk_sql
from scoring.events.log import Log, numbered
from scoring.models import Fact

FACT_TYPES = {
    "transaction_id": pl.Int64,
    "entity_id": pl.Int64,
    "name": pl.String,
    "value": pl.String,
    "bad": pl.Boolean,
    "known_at": pl.Int64,
}


def append_facts(log: Log, facts: pl.DataFrame, source: str) -> None:
    """Store rows that have the columns of FACT_TYPES, less `entity_id` or `transaction_id` where that is all null."""
    columns = [name for name in FACT_TYPES if name in facts.columns]
    rows = numbered(log, facts.select(*columns, source=pl.lit(source)))
    bulk_sql.insert(Fact, rows.with_columns(bulk_sql.as_time("known_at")))


def stored_facts(target: str, ids: pl.Series) -> pl.DataFrame:
    """The facts on some transactions (target "transaction_id") or entities ("entity_id"), in log order."""
    condition, param = bulk_sql.among(target, ids)
    columns = f"transaction_id, entity_id, name, value, bad, {bulk_sql.micros('known_at')}"
    return bulk_sql.select(f"SELECT {columns} FROM scoring_fact WHERE {condition} ORDER BY seq", [param], FACT_TYPES)


def unseen_facts(facts: pl.DataFrame, target: str, stored_targets: pl.Series, replay: bool) -> pl.DataFrame:
    """The facts that the log lacks. Only `stored_targets` can have any there.

    Of facts with one time the last sent holds, so a value that was overruled counts as new, unless this is the
    `replay` of a file that was imported before.
    """
    moment = [target, "name", "known_at"]
    facts = facts.unique(moment, keep="last", maintain_order=True)
    if stored_targets.is_empty():
        return facts
    seen = stored_facts(target, stored_targets)
    seen = seen if replay else seen.unique(moment, keep="last")
    return facts.join(seen, on=[*moment, "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")


def standing(facts: pl.DataFrame, at: int) -> pl.DataFrame:
    """Of facts in log order, the one that holds at a time for each target and name."""
    known = facts.filter(pl.col("known_at") <= at).sort("known_at", maintain_order=True)
    return known.unique(["transaction_id", "entity_id", "name"], keep="last", maintain_order=True)
