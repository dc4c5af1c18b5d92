"""Importing a file of labels and outcomes that arrive after their transactions."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.data.entities import display_value
from graphml.data.labels import read_labels
from graphml.data.spelling import quoted
from graphml.errors import InputError
from graphml.progress import Progress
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
            parts.append(_matched(batch.facts, problems))
        facts = pl.concat(parts)
        if facts.is_empty() and not len(problems):
            raise InputError(f"{path.name} holds no labels.")
        digest = file_digest(path, key)
        stored = _store(facts, imported_before(digest), progress)
        counts = {
            "stored": stored,
            "repeated": facts.height - stored,
            "unmatched": len(problems) - rejected,
            "rejected": rejected,
        }
        audit.record(actor, "labels.imported", None, file=path.name, digest=digest, **counts)
        enqueue("rings")
        return LabelsImported(**counts, examples=problems.examples(), problems_file=problems.write(path))


def _matched(facts: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """The facts whose transaction or entity is stored. The others go to `problems`."""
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
    problems.add(pl.DataFrame(unmatched, schema=["line", "column", "reason"], orient="row"))
    return facts.filter(found).select(list(FACT_TYPES))


def _store(facts: pl.DataFrame, replay: bool, progress: Progress) -> int:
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
                    if is_dated:
                        new = unseen_facts(chunk, target, chunk[target], replay)
                    else:
                        new = _changes(chunk, target, now)
                    append_facts(log, new, SOURCE)
                stored += new.height
    return stored


def _changes(facts: pl.DataFrame, target: str, now: int) -> pl.DataFrame:
    """The facts that say something other than what is known now."""
    known = standing(stored_facts(target, facts[target]), now)
    return facts.join(known, on=[target, "name", "value", "bad"], how="anti", nulls_equal=True, maintain_order="left")
