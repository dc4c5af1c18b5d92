"""Storing a staged file, a chunk to each database transaction. A chunk that is already stored adds nothing."""

from dataclasses import dataclass

import polars as pl

from graphml.data.spelling import quoted
from graphml.progress import Progress
from scoring.db.write_lock import give_way
from scoring.events.facts import append_facts, unseen_facts
from scoring.events.log import append_transactions, last_seq, locked_log
from scoring.imports.comparing import Comparison, compare_matched, fill_in
from scoring.imports.identity import imported_before, stored_rows
from scoring.imports.links import stored_links
from scoring.imports.staging import StagedFile
from scoring.models import MappingVersion
from scoring.sources.mappings import mapping_of

# Other writers wait for one chunk at most.
ROWS_PER_CHUNK = 5_000
CELLS_PER_CHUNK = 500_000
SOURCE = "import"


@dataclass
class Counts:
    stored: int = 0
    repeated: int = 0
    conflicts: int = 0
    facts: int = 0
    filled: int = 0  # of the repeated rows: those that gained a column's value


@dataclass
class _Plan:
    """What a chunk adds to the log as it stood at `cutoff`."""

    cutoff: int
    transactions: pl.DataFrame
    facts: pl.DataFrame
    conflicts: pl.DataFrame
    compared: Comparison


class FileWriter:
    def __init__(self, version: MappingVersion) -> None:
        self._version = version
        self.mapping = mapping_of(version)

    def store(self, file: StagedFile, progress: Progress) -> Counts:
        counts, done, replay = Counts(), 0, imported_before(file.digest)

        def report() -> None:
            progress(f"Storing {file.name}", done / file.height)

        links = stored_links(file, self.mapping.graph_schema.links, report)
        for (rows, facts), entities in zip(file.batches(), links, strict=True):
            rows = rows.with_columns(entities=entities)
            for chunk in rows.iter_slices(min(ROWS_PER_CHUNK, CELLS_PER_CHUNK // rows.width)):
                report()
                plan = self._plan(chunk, facts, replay)
                give_way()
                with locked_log() as log:
                    if log.last_seq != plan.cutoff:
                        plan = self._plan(chunk, facts, replay)
                    append_transactions(log, plan.transactions)
                    append_facts(log, plan.facts, SOURCE)
                    if lacking := plan.compared.lacking:
                        fill_in(lacking, {name: each.type for name, each in self.mapping.entities.items()})
                file.problems.add(plan.conflicts)
                counts.stored += plan.transactions.height
                counts.conflicts += plan.conflicts.height
                counts.facts += plan.facts.height + len(plan.compared.completed)
                counts.filled += len(lacking)
                done += chunk.height
        counts.repeated = done - counts.stored - counts.conflicts
        return counts

    def _plan(self, rows: pl.DataFrame, facts: pl.DataFrame, replay: bool) -> _Plan:
        cutoff = last_seq()
        known = stored_rows(rows["id"])
        new = rows.filter(pl.col("id").is_first_distinct(), ~pl.col("id").is_in(known["id"].implode()))
        seqs = pl.int_range(cutoff + 1, cutoff + 1 + new.height, dtype=pl.Int64, eager=True)
        targets = pl.concat([known, new.select("id", seq=seqs, stored_hash="content_hash")])
        matched = rows.select("id", "number", "line", "content_hash").join(targets, on="id", maintain_order="left")
        loose = self._version.loose_columns
        compared = compare_matched(rows.join(known, on="id"), loose) if known.height else Comparison()
        equal = pl.col("content_hash") == pl.col("stored_hash")
        agrees = pl.when(pl.col("seq") > cutoff).then(equal).otherwise(~pl.col("number").is_in(compared.conflicts))
        owners = matched.filter(agrees).select("number", transaction_id="seq")
        facts = facts.join(owners, on="number", maintain_order="left")
        facts = unseen_facts(facts, "transaction_id", known["seq"], replay)
        conflicts = matched.filter(~agrees)
        reasons = [f"conflict: {quoted(name)} is stored with other content, which is kept" for name in conflicts["id"]]
        conflicts = conflicts.select(
            "line",
            column=pl.lit(self.mapping.id, dtype=pl.String),
            reason=pl.Series(reasons, dtype=pl.String),
        )
        return _Plan(cutoff, self._table_rows(new), facts, conflicts, compared)

    def _table_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        features = [rows[name].alias(name.partition(":")[2]) for name in rows.columns if name.startswith("feature:")]
        return rows.select(
            "time",
            "amount",
            "currency",
            "base_amount",
            "content_hash",
            "entities",
            external_id="id",
            result=pl.when("completed").then(pl.lit("completed")).otherwise(pl.lit("declined")),
            mapping_id=pl.lit(self._version.pk),
            features=pl.DataFrame(features).to_struct().struct.json_encode() if features else pl.lit("{}"),
        )
