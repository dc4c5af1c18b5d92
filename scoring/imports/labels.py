"""Importing a file of labels and outcomes that arrive after their transactions."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import SECOND, to_micros
from graphml.data.cards import cards_cut
from graphml.data.facts import not_before
from graphml.data.label_layout import LabelLayout
from graphml.data.labels import read_labels
from graphml.data.spelling import quoted
from graphml.errors import InputError
from graphml.progress import Progress, part_of, silent
from jobs.queue import enqueue
from scoring.db import bulk_sql
from scoring.db.write_lock import give_way
from scoring.events.entities import find_entities, find_or_store_entities
from scoring.events.facts import FACT_TYPES, append_facts, standing, stored_facts, unseen_facts
from scoring.events.log import card_key, locked_log
from scoring.events.precedence import AS_DATED
from scoring.imports.chunks import ROWS_PER_CHUNK
from scoring.imports.identity import file_digest, imported_before
from scoring.imports.problems import Problems
from scoring.imports.records import keep_record
from scoring.imports.spool import Spool
from scoring.imports.take_back import refuse_while_undoing
from scoring.models import LABEL, Import
from scoring.sources.mappings import mapping_of, required_version

SOURCE = "labels file"
FACTS_IN_MEMORY = 2_000_000


@dataclass(frozen=True)
class LabelsImported:
    stored: int
    repeated: int
    unmatched: int
    rejected: int
    unseen: int  # labels on entities that were not stored before
    passed_over: int  # rows that the layout's `only` leaves out
    examples: list[str]
    problems_file: str  # in storage; blank if there is none


class StagedLabels:
    """A file's facts, matched to what is stored. Like a file of transactions, it is read to its end first."""

    def __init__(self) -> None:
        self.problems, self.facts = Problems(), Spool()
        self.rejected = self.bad = self.unseen = self.passed_over = 0

    @property
    def unmatched(self) -> int:
        return len(self.problems) - self.rejected

    def read(self, path: Path, layout: LabelLayout | None, progress: Progress) -> None:
        for batch in read_labels(path, mapping_of(required_version()), card_key(), layout, progress):
            matched, unmatched = match_targets(batch.facts)
            self.facts.append(matched)
            self.rejected += batch.rejected.height
            self.passed_over += batch.passed_over
            self.bad += int(matched["bad"].sum())
            self.unseen += _with_entity_ids(matched.drop_nulls("entity_value"), find_entities)["entity_id"].null_count()
            self.problems.add(batch.rejected)
            self.problems.add(
                unmatched.with_columns(column=pl.lit(layout.target)) if layout and layout.target else unmatched
            )
        if not (self.facts.height or len(self.problems) or self.passed_over):
            raise InputError(f"{path.name} holds no labels.")

    def shares(self) -> Iterator[pl.DataFrame]:
        """Parts that fit in memory, each with all the facts about its transactions and entities."""
        count = self.facts.height // FACTS_IN_MEMORY + 1
        for share in range(count):
            # Neighbours in the log stay together, since they share pages.
            target = pl.coalesce(
                pl.col("transaction_id") // ROWS_PER_CHUNK, pl.col("entity_value").hash().reinterpret(signed=True)
            )
            yield pl.concat(part.filter(target % count == share) for part in self.facts)

    def close(self) -> None:
        self.problems.close()
        self.facts.close()


def import_labels(
    actor: User | None, path: Path, progress: Progress, layout: LabelLayout | None = None, upload: Import | None = None
) -> LabelsImported:
    require(actor, Permission.SEND_DATA)
    refuse_while_undoing()
    with closing(StagedLabels()) as file:
        file.read(path, layout, part_of(progress, 0, 0.4))
        digest = file_digest(path, card_key())
        replay, stored, done = imported_before(digest), 0, 0.4
        for facts in file.shares():
            step = 0.6 * facts.height / max(file.facts.height, 1)
            stored += store_labels(facts, SOURCE, replay, part_of(progress, done, done + step))
            done += step
        repeated = file.facts.height - stored
        counts = {"stored": stored, "repeated": repeated, "unmatched": file.unmatched, "rejected": file.rejected}
        counts |= {"unseen": file.unseen, "passed_over": file.passed_over}
        record = upload or Import(kind=Import.Kind.LABELS, name=cards_cut(path.name), actor=actor)
        listed = file.problems.save(record.name)
        with transaction.atomic():
            audit.record(actor, "labels.imported", None, file=record.name, digest=digest, **counts)
            keep_record(record, counts, file.problems.examples(), listed)
            enqueue("rings")
        return LabelsImported(**counts, examples=record.examples, problems_file=listed)


def match_targets(facts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts on stored transactions and on any entity, and the `line`, `column` and `reason` of the others."""
    condition, param = bulk_sql.among("external_id", facts["id"].drop_nulls().unique(maintain_order=True))
    sql = (
        f"SELECT external_id, seq, {bulk_sql.micros('time')} FROM scoring_transaction WHERE NOT voided AND {condition}"
    )
    transactions = bulk_sql.select(sql, [param], {"id": pl.String, "transaction_id": pl.Int64, "time": pl.Int64})
    facts = facts.join(transactions, on="id", how="left", maintain_order="left")
    facts = facts.with_columns(known_at=not_before(pl.col("time"), pl.col("known_at")))
    found = pl.col("transaction_id").is_not_null() | pl.col("entity_value").is_not_null()
    missing = facts.filter(~found).unique("line", maintain_order=True)
    reasons = [f"no stored transaction has the id {quoted(name)}" for name in missing["id"]]
    problems = missing.select("line", column=pl.lit("id"), reason=pl.Series(reasons, dtype=pl.String))
    return facts.filter(found).drop("line", "id", "time"), problems


def _with_entity_ids(facts: pl.DataFrame, ids_of: Callable[[str, pl.Series], pl.Series]) -> pl.DataFrame:
    ids = pl.repeat(None, facts.height, dtype=pl.Int64, eager=True)
    for entity_type in facts["entity_type"].drop_nulls().unique().sort():
        values = facts["entity_value"].set(facts["entity_type"].ne_missing(entity_type), None)
        ids = ids.fill_null(ids_of(entity_type, values))
    return facts.with_columns(entity_id=ids).select(list(FACT_TYPES))


def store_labels(facts: pl.DataFrame, source: str, replay: bool = False, progress: Progress = silent) -> int:
    """Store those of `match_targets`' facts that are new, and count them. One without a time is known from now."""
    now, stored = to_micros(timezone.now()), 0
    # An entity that no transaction has shown yet is stored too, so that its first one sees the label.
    facts = _with_entity_ids(facts, find_or_store_entities)
    dated = facts.drop_nulls("known_at")
    # Undated lines about one thing are all known at the same moment, so only the last has any effect.
    undated = facts.filter(pl.col("known_at").is_null()).with_columns(known_at=pl.lit(now, dtype=pl.Int64))
    undated = standing(undated, now)
    is_legitimate = (pl.col("name") == LABEL) & ~pl.col("bad")
    as_dated = pl.when(is_legitimate).then(pl.lit(source + AS_DATED)).otherwise(pl.lit(source))
    for rows, is_dated in ((dated, True), (undated, False)):
        for target in ("transaction_id", "entity_id"):
            # In the order of the index, so that a chunk changes few of its pages.
            for chunk in rows.drop_nulls(target).sort(target, maintain_order=True).iter_slices(ROWS_PER_CHUNK):
                progress("Storing labels", stored / facts.height)
                give_way()
                with locked_log() as log:
                    new = unseen_facts(chunk, target, chunk[target], replay) if is_dated else _changes(chunk, target)
                    append_facts(log, new, as_dated if is_dated else source)
                stored += new.height
    return stored


def _changes(facts: pl.DataFrame, target: str) -> pl.DataFrame:
    """The facts that say something other than what is known now, dated now."""
    now = to_micros(timezone.now())
    known = standing(stored_facts(target, facts[target]), now)
    new = facts.join(known, on=[target, "name", "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")
    # From the start of this second, for the next transaction's time may have no fraction; but after what it overrules.
    overruled = known.select(target, "name", overruled="known_at")
    new = new.join(overruled, on=[target, "name"], how="left", maintain_order="left")
    return new.with_columns(known_at=pl.max_horizontal("overruled", pl.lit(now - now % SECOND, dtype=pl.Int64)))
