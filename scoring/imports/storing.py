"""Storing a staged file, a chunk to each database transaction. A chunk that is already stored adds nothing."""

import json
from dataclasses import dataclass

import polars as pl

from graphml.data.spelling import quoted
from graphml.progress import Progress
from scoring.entities import EntityIds
from scoring.imports.comparing import compare_matched, fill_in
from scoring.imports.identity import imported_before, stored_rows
from scoring.imports.staging import StagedFile
from scoring.log import append_facts, append_transactions, last_seq, locked_log, unseen_facts
from scoring.mappings import mapping_of
from scoring.models import MappingVersion

# Other writers wait for one chunk at most, and get their turn while the next is prepared.
ROWS_PER_CHUNK = 5_000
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
    lacking: dict[int, dict[str, str]]


class FileWriter:
    def __init__(self, version: MappingVersion) -> None:
        self._version = version
        self.mapping = mapping_of(version)
        self._entities = EntityIds()

    def store(self, file: StagedFile, progress: Progress) -> Counts:
        counts, done, replay = Counts(), 0, imported_before(file.digest)
        for rows, facts in file.batches():
            for chunk in rows.iter_slices(ROWS_PER_CHUNK):
                progress(f"Storing {file.name}", done / file.height)
                plan = self._plan(chunk, facts, replay)
                with locked_log() as log:
                    if log.last_seq != plan.cutoff:
                        plan = self._plan(chunk, facts, replay)
                    append_transactions(log, plan.transactions)
                    append_facts(log, plan.facts, SOURCE)
                    if plan.lacking:
                        fill_in(plan.lacking, {name: each.type for name, each in self.mapping.entities.items()})
                file.problems.add(plan.conflicts)
                counts.stored += plan.transactions.height
                counts.conflicts += plan.conflicts.height
                counts.facts += plan.facts.height
                counts.filled += len(plan.lacking)
                done += chunk.height
        counts.repeated = done - counts.stored - counts.conflicts
        return counts

    def _plan(self, rows: pl.DataFrame, facts: pl.DataFrame, replay: bool) -> _Plan:
        cutoff = last_seq()
        known = stored_rows(rows["id"])
        new = rows.join(known, on="id", how="anti", maintain_order="left").unique(
            "id", keep="first", maintain_order=True
        )
        seqs = pl.int_range(cutoff + 1, cutoff + 1 + new.height, dtype=pl.Int64, eager=True)
        targets = pl.concat([known, new.select("id", seq=seqs, stored_hash="content_hash")])
        matched = rows.select("id", "number", "line", "content_hash").join(targets, on="id", maintain_order="left")
        differing, lacking = compare_matched(rows.join(known, on="id"), self._version.loose_columns)
        equal = pl.col("content_hash") == pl.col("stored_hash")
        agrees = pl.when(pl.col("seq") > cutoff).then(equal).otherwise(~pl.col("number").is_in(differing))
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
        return _Plan(cutoff, self._table_rows(new), facts, conflicts, lacking)

    def _table_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        links = self.mapping.graph_schema.links
        ids = self._entities.resolve([(link.type, rows[f"entity:{link.name}"]) for link in links])
        pairs = [
            pl.lit(f"{json.dumps(link.name)}:") + pl.lit(column).cast(pl.String)
            for link, column in zip(links, ids, strict=True)
        ]
        features = [rows[name].alias(name.partition(":")[2]) for name in rows.columns if name.startswith("feature:")]
        inside = pl.concat_str(pairs, separator=",", ignore_nulls=True) if pairs else pl.lit("")
        return rows.select(
            "time",
            "amount",
            "currency",
            "base_amount",
            "completed",
            "content_hash",
            external_id="id",
            mapping_id=pl.lit(self._version.pk),
            entities=pl.lit("{") + inside + pl.lit("}"),
            features=pl.DataFrame(features).to_struct().struct.json_encode() if features else pl.lit("{}"),
        )
