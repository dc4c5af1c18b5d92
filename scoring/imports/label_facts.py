"""Labels and outcomes that arrive after their transactions: what each is about, which are new, and storing those."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import polars as pl

from graphml.clock import SECOND, wall_now
from graphml.data.canonical_names import quoted
from graphml.data.label_columns import not_before
from graphml.humanize import count
from scoring.db import bulk_sql
from scoring.db.write_lock import give_way
from scoring.events.entities import find_entities, find_or_store_entities
from scoring.events.facts import FACT_TYPES, TARGETS, append_facts, facts_in_force, stored_facts, unseen_facts
from scoring.events.import_spans import recording_span
from scoring.events.log import locked_log
from scoring.events.precedence import AS_DATED, IS_FRAUD, IS_VERDICT, prevailing, statements
from scoring.imports.chunks import ROWS_PER_CHUNK
from scoring.models import LABEL, SourceRef, source_pk

_IS_LEGITIMATE = (pl.col("name") == LABEL) & ~pl.col("bad")


class FactOrigin(Enum):
    """How the facts came, which decides what is a repeat."""

    REQUEST = auto()
    FILE = auto()
    REPLAY = auto()  # a file that was imported before
    DISPUTES = auto()  # a file in which a payment's fraud counts once, however many lines and dates it has


@dataclass(frozen=True)
class FactCounts:
    fraud: int = 0
    legitimate: int = 0
    outcomes: int = 0

    @property
    def total(self) -> int:
        return self.fraud + self.legitimate + self.outcomes

    def plus(self, facts: pl.DataFrame) -> "FactCounts":
        fraud, legitimate = facts.filter(IS_FRAUD).height, facts.filter(_IS_LEGITIMATE).height
        outcomes = facts.height - fraud - legitimate
        return FactCounts(self.fraud + fraud, self.legitimate + legitimate, self.outcomes + outcomes)

    def __str__(self) -> str:
        """Such as "19 labels (17 fraud, 2 legitimate) and 1 outcome"."""
        labels, outcomes = count(self.fraud + self.legitimate, "label"), count(self.outcomes, "outcome")
        if not (self.fraud or self.legitimate):
            return outcomes if self.outcomes else "nothing"
        kinds = {"fraud": self.fraud, "legitimate": self.legitimate}
        labels += f" ({', '.join(f'{number:,} {kind}' for kind, number in kinds.items() if number)})"
        return f"{labels} and {outcomes}" if self.outcomes else labels


def stored_transactions(ids: pl.Series, source: SourceRef) -> pl.DataFrame:
    """The `id`, `transaction_id` and `time` of the source's rows that stand."""
    condition, param = bulk_sql.in_condition("external_id", ids.drop_nulls().unique(maintain_order=True))
    time = bulk_sql.micros("time")
    sql = (
        f"SELECT external_id, seq, {time} FROM scoring_transaction WHERE NOT voided AND {condition} AND source_id = %s"
    )
    return bulk_sql.select(
        sql, [param, source_pk(source)], {"id": pl.String, "transaction_id": pl.Int64, "time": pl.Int64}
    )


def match_targets(facts: pl.DataFrame, source: SourceRef) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts on stored transactions and on any entity, and the `line`, `column` and `reason` of the others."""
    facts = facts.join(stored_transactions(facts["id"], source), on="id", how="left", maintain_order="left")
    facts = facts.with_columns(known_at=not_before(pl.col("time"), pl.col("known_at")))
    found = pl.col("transaction_id").is_not_null() | pl.col("entity_value").is_not_null()
    missing = facts.filter(~found).unique("line", maintain_order=True)
    reasons = [f"no stored transaction has the id {quoted(name)}" for name in missing["id"]]
    problems = missing.select("line", column=pl.lit("id"), reason=pl.Series(reasons, dtype=pl.String))
    return facts.filter(found).drop("line", "id", "time"), problems


def count_unseen_entities(facts: pl.DataFrame) -> int:
    """How many of `match_targets`' facts are about an entity that is not stored."""
    return _with_entity_ids(facts.drop_nulls("entity_value"), find_entities)["entity_id"].null_count()


def new_facts(facts: pl.DataFrame, origin: FactOrigin) -> Iterator[pl.DataFrame]:
    """What `store_facts` would store now."""
    facts = facts.with_columns(entity_id=_with_entity_ids(facts, find_entities)["entity_id"])
    stand_in = -pl.concat_str("entity_type", "entity_value", separator=":").rank("dense").cast(pl.Int64)
    facts = facts.with_columns(pl.col("entity_id").fill_null(stand_in)).select(list(FACT_TYPES))
    for target, chunk in _chunks(facts, origin):
        yield _unseen(chunk, target, origin)


def store_facts(
    facts: pl.DataFrame, source: str, origin: FactOrigin, digest: str | None = None
) -> Iterator[pl.DataFrame]:
    """Store those of `match_targets`' facts that are new, and give them. `digest` is that of their file."""
    # An entity that no transaction has shown yet is stored too, so that its first one sees the label.
    facts = _with_entity_ids(facts, find_or_store_entities)
    as_dated = pl.when(_IS_LEGITIMATE).then(pl.lit(source + AS_DATED)).otherwise(pl.lit(source))
    for target, chunk in _chunks(facts, origin):
        give_way()
        with locked_log() as log, recording_span(log, digest):
            new = _unseen(chunk, target, origin)
            append_facts(log, new, source if chunk["known_at"].has_nulls() else as_dated)
        yield new


def _with_entity_ids(facts: pl.DataFrame, ids_of: Callable[[str, pl.Series], pl.Series]) -> pl.DataFrame:
    ids = pl.repeat(None, facts.height, dtype=pl.Int64, eager=True)
    for entity_type in facts["entity_type"].drop_nulls().unique().sort():
        values = facts["entity_value"].set(facts["entity_type"].ne_missing(entity_type), None)
        ids = ids.fill_null(ids_of(entity_type, values))
    return facts.with_columns(entity_id=ids).select(list(FACT_TYPES))


def _chunks(facts: pl.DataFrame, origin: FactOrigin) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each is about one kind of target, and is all dated or all undated."""
    if origin is FactOrigin.DISPUTES:
        facts = facts.sort("known_at", nulls_last=True).unique(TARGETS, keep="first", maintain_order=True)
    dated = facts.drop_nulls("known_at").unique([*TARGETS, "name", "known_at"], keep="last", maintain_order=True)
    # Undated lines about one thing are all known at the same moment, so only the last has any effect.
    undated = facts.filter(pl.col("known_at").is_null()).unique([*TARGETS, "name"], keep="last", maintain_order=True)
    for rows in (dated, undated):
        for target in TARGETS:
            # In the order of the index, so that a chunk changes few of its pages.
            for chunk in rows.drop_nulls(target).sort(target, maintain_order=True).iter_slices(ROWS_PER_CHUNK):
                yield target, chunk


def _unseen(chunk: pl.DataFrame, target: str, origin: FactOrigin) -> pl.DataFrame:
    if origin is FactOrigin.DISPUTES:
        reported = statements(stored_facts(target, chunk[target])).filter(IS_FRAUD, ~IS_VERDICT)
        chunk = chunk.join(reported, on=target, how="anti", maintain_order="left")
    if chunk["known_at"].has_nulls():
        return _changes(chunk, target, origin)
    return unseen_facts(chunk, target, chunk[target], replay=origin is FactOrigin.REPLAY)


def _changes(facts: pl.DataFrame, target: str, origin: FactOrigin) -> pl.DataFrame:
    """The undated facts that say something other than what is known now, dated now."""
    now, logged = wall_now(), stored_facts(target, facts[target])
    known, content = facts_in_force(logged, now), [target, "name", "value", "bad"]
    # Verdicts aside: one that agrees may be undone, and a list that still has its old line is no answer to one.
    reported = prevailing(statements(logged).filter(~IS_VERDICT), facts.with_columns(known_at=pl.lit(now, pl.Int64)))
    if origin is FactOrigin.REQUEST:
        reported = reported.join(known, on=content, how="semi")
    new = facts.join(reported, on=content, how="anti", maintain_order="left")
    # From the start of this second, for the next transaction's time may have no fraction; but after what it overrules.
    overruled = known.select(target, "name", overruled="known_at")
    new = new.join(overruled, on=[target, "name"], how="left", maintain_order="left")
    return new.with_columns(known_at=pl.max_horizontal("overruled", pl.lit(now - now % SECOND, dtype=pl.Int64)))
