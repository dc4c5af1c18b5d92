"""Importing a file of labels and outcomes that arrive after their transactions."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import SECOND, to_micros
from graphml.data.entities import display_value
from graphml.data.labels import read_labels
from graphml.data.spelling import quoted
from graphml.errors import InputError
from graphml.progress import Progress, silent
from jobs.queue import enqueue
from scoring.entities import find_entities
from scoring.imports.identity import file_digest, imported_before, stored_rows
from scoring.imports.problems import Problems
from scoring.imports.storing import ROWS_PER_CHUNK
from scoring.labels import standing
from scoring.log import FACT_TYPES, append_facts, card_key, locked_log, stored_facts, unseen_facts
from scoring.mappings import mapping_of, required_version

SOURCE = "labels file"


@dataclass(frozen=True)
class LabelsImported:
    stored: int
    repeated: int
    unmatched: int
    rejected: int
    examples: list[str]
    problems_file: Path | None


def import_labels(actor: User | None, path: Path, progress: Progress) -> LabelsImported:
    require(actor, Permission.SEND_DATA)
    mapping, key = mapping_of(required_version()), card_key()
    with closing(Problems()) as problems:
        parts, rejected = [pl.DataFrame(schema=FACT_TYPES)], 0
        for batch in read_labels(path, mapping, key):
            progress(f"Reading {path.name}", 0)
            rejected += batch.rejected.height
            problems.add(batch.rejected)
            matched, unmatched = match_targets(batch.facts)
            parts.append(matched)
            problems.add(unmatched)
        facts = pl.concat(parts)
        if facts.is_empty() and not len(problems):
            raise InputError(f"{path.name} holds no labels.")
        digest = file_digest(path, key)
        stored = store_labels(facts, SOURCE, imported_before(digest), progress)
        counts = {
            "stored": stored,
            "repeated": facts.height - stored,
            "unmatched": len(problems) - rejected,
            "rejected": rejected,
        }
        audit.record(actor, "labels.imported", None, file=path.name, digest=digest, **counts)
        enqueue("rings")
        return LabelsImported(**counts, examples=problems.examples(), problems_file=problems.write(path))


def match_targets(facts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts whose transaction or entity is stored, and the `line`, `column` and `reason` of the others."""
    transactions = stored_rows(facts["id"].drop_nulls()).select("id", transaction_id="seq")
    entities = pl.DataFrame(
        [
            (entity_type, value, entity_id)
            for (entity_type,), group in facts.drop_nulls("entity_value").group_by("entity_type")
            for value, entity_id in find_entities(str(entity_type), group["entity_value"].to_list()).items()
        ],
        schema={"entity_type": pl.String, "entity_value": pl.String, "entity_id": pl.Int64},
        orient="row",
    )
    facts = facts.join(transactions, on="id", how="left", maintain_order="left")
    facts = facts.join(entities, on=["entity_type", "entity_value"], how="left", maintain_order="left")
    found = pl.coalesce("transaction_id", "entity_id").is_not_null()
    missing = facts.filter(~found).unique("line", maintain_order=True)
    unmatched = [
        (line, "id", f"unmatched: no stored transaction has the id {quoted(name)}")
        if name is not None
        else (line, "value", f"unmatched: no stored {entity_type} is {quoted(display_value(value))}")
        for line, name, entity_type, value in missing.select("line", "id", "entity_type", "entity_value").iter_rows()
    ]
    problems = pl.DataFrame(unmatched, schema=["line", "column", "reason"], orient="row")
    return facts.filter(found).select(list(FACT_TYPES)), problems


def store_labels(facts: pl.DataFrame, source: str, replay: bool = False, progress: Progress = silent) -> int:
    """Store the facts that are new, and count them. One without a time is known from now."""
    now, stored = to_micros(timezone.now()), 0
    dated = facts.drop_nulls("known_at")
    # Undated lines about one thing are all known at the same moment, so only the last has any effect.
    undated = facts.filter(pl.col("known_at").is_null()).with_columns(known_at=pl.lit(now, dtype=pl.Int64))
    undated = standing(undated, now)
    for rows, is_dated in ((dated, True), (undated, False)):
        for target in ("transaction_id", "entity_id"):
            for chunk in rows.drop_nulls(target).iter_slices(ROWS_PER_CHUNK):
                progress("Storing labels", stored / facts.height)
                with locked_log() as log:
                    new = unseen_facts(chunk, target, chunk[target], replay) if is_dated else _changes(chunk, target)
                    append_facts(log, new, source)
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
