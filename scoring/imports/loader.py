"""The loader, which hands a staged file to the writer in chunks. A chunk that is already stored adds nothing."""

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.progress import Progress
from scoring.db.write_lock import give_way
from scoring.events.amendments import REMAPPING
from scoring.events.comparison import RowComparison
from scoring.events.entity_details import store_details
from scoring.events.facts import inherit_facts
from scoring.events.import_spans import recording_span
from scoring.events.log import last_seq, locked_log
from scoring.events.precedence import EXPORT_SOURCE
from scoring.events.writer import UNKNOWN_SEQUEL, TransactionWriter
from scoring.imports.chunks import Chunk, write_chunks
from scoring.imports.counts import ImportCounts
from scoring.imports.duplicates import imported_before
from scoring.imports.links import stored_links
from scoring.imports.staging import StagedFile
from scoring.models import Import, MappingVersion
from scoring.sources.mappings import mapping_of


class FileLoader:
    def __init__(self, version: MappingVersion, accept_corrections: bool) -> None:
        self._version, self._accept_corrections = version, accept_corrections
        self.mapping, self.source_id = mapping_of(version), version.source_id
        self._is_new_mapping = _is_unused(version)

    def store(self, file: StagedFile, progress: Progress) -> ImportCounts:
        counts, done = ImportCounts(), 0
        came_before = imported_before(file.digest)
        comparison = RowComparison(self.mapping, self.source_id, self._accept_corrections, file.is_replay())
        # A file that came before can only say something new if it is read in a new way.
        amends_as = REMAPPING if self._is_new_mapping or came_before else EXPORT_SOURCE
        writer = TransactionWriter(self._version, EXPORT_SOURCE, amends_as)

        def report() -> None:
            progress(f"Storing {file.name}", done / file.height)

        links = stored_links(file, self.mapping.graph_schema.written_links, writer.keyed_types, report)
        for (batch, facts), entities in zip(file.batches(), links, strict=True):
            left_out: list[int] = []
            for rows in write_chunks(batch.with_columns(entities=entities)):
                report()
                chunk, places = Chunk(rows), rows.select("number").with_row_index("place")
                own_facts = facts.join(places, on="number", maintain_order="left")
                listed_facts = own_facts.select("place", "name", "value", "bad", "known_at").rows()
                plan = comparison.plan(chunk, last_seq())
                give_way()
                with locked_log() as log:
                    if log.last_seq != plan.cutoff:
                        plan = comparison.plan(chunk, log.last_seq)
                    with recording_span(log, file.digest):
                        writer.write(log, chunk, plan)
                    # What a row inherits is not this import's to take back.
                    inherit_facts(log, sorted(plan.successors))
                    with recording_span(log, file.digest):
                        counts.facts += writer.write_facts(log, listed_facts, plan, came_before)
                left_out += rows["number"].gather(plan.left_out).to_list()
                file.left_out.add(file.conflicts_in(chunk, plan))
                counts.add(plan, self._version.loose_columns)
                done += rows.height
            if self.mapping.subjects:
                store_details(batch.filter(~pl.col("number").is_in(left_out)), self.mapping)
        for sequels in file.sequels:
            self._store_sequels(writer, file, sequels, counts, came_before)
        return counts

    def _store_sequels(
        self,
        writer: TransactionWriter,
        file: StagedFile,
        sequels: pl.DataFrame,
        counts: ImportCounts,
        came_before: bool,
    ) -> None:
        stored: set[str] = set()
        for chunk in write_chunks(sequels):
            give_way()
            with locked_log() as log, recording_span(log, file.digest):
                seqs, facts = writer.write_sequels(log, chunk.rows(), came_before)
            stored.update(seqs)
            counts.facts += facts
        unknown = sequels.filter(~pl.col("id").is_in(stored)).unique("id", maintain_order=True)
        reasons = pl.Series([f"{quoted(name)} {UNKNOWN_SEQUEL}" for name in unknown["id"]], dtype=pl.String)
        file.left_out.add(unknown.select("line", column=pl.lit(self.mapping.id), reason=reasons))
        counts.repeated += len(stored)
        counts.unmatched += unknown.height


def _is_unused(version: MappingVersion) -> bool:
    """Whether no import under it has ended yet."""
    ended = Import.objects.filter(source=version.source_id, kind=Import.Kind.TRANSACTIONS, state=Import.State.DONE)
    return not ended.filter(changed_at__gte=version.created_at).exists()
