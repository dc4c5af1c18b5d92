"""Importing a file of labels and outcomes that arrive after their transactions."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from django.conf import settings

from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.cards import mask_cards
from graphml.data.label_file import read_labels
from graphml.data.label_layout import DISPUTE, LabelLayout
from graphml.data.spool import Spool
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from scoring.events.log import card_key
from scoring.imports import label_facts
from scoring.imports.chunks import ROWS_PER_CHUNK
from scoring.imports.duplicates import file_digest, imported_before
from scoring.imports.label_facts import FactCounts, FactOrigin
from scoring.imports.label_guess import completed_for_disputes
from scoring.imports.records import finish_import
from scoring.imports.rejected_rows import RejectedRows
from scoring.imports.take_back import refuse_while_undoing
from scoring.models import Import, SourceRef, source_pk
from scoring.sources.mappings import mapping_for_labels

SOURCE = "labels file"
FACTS_IN_MEMORY = 2_000_000


@dataclass(frozen=True)
class LabelsImported:
    layout: LabelLayout
    kinds: FactCounts  # of what was stored
    stored: int
    repeated: int
    unmatched: int
    rejected: int
    unseen: int  # labels on entities that were not stored before
    passed_over: int  # rows that the layout's `only` or `stage` leaves out
    undated: int
    examples: list[str]
    problems_file: str  # in storage; blank if there is none


class StagedLabels:
    """A file's facts, matched to what is stored. Like a file of transactions, it is read to its end first."""

    def __init__(self, path: Path, layout: LabelLayout, source: SourceRef = None) -> None:
        self._path, self._layout, self._source = path, layout, source
        self._mapping = mapping_for_labels(source)
        self.digest = file_digest(path, card_key(), self._mapping.source)
        self.left_out, self.facts = RejectedRows(), Spool(settings.HOME)
        self.rejected = self.unseen = self.passed_over = self.undated = 0

    def read(self, progress: Progress) -> None:
        target = self._layout.target
        for batch in read_labels(self._path, self._mapping, card_key(), self._layout, progress):
            matched, unmatched = label_facts.match_targets(batch.facts, self._source)
            self.facts.append(matched)
            self.rejected += batch.rejected.height
            self.passed_over += batch.passed_over
            self.undated += matched["known_at"].null_count()
            self.unseen += label_facts.count_unseen_entities(matched)
            self.left_out.add(batch.rejected)
            self.left_out.add(unmatched.with_columns(column=pl.lit(target)) if target else unmatched)
        if not (self.facts.height or len(self.left_out) or self.passed_over):
            raise InputError(f"{self._path.name} holds no labels.")

    def preview(self) -> dict[str, Any]:
        """What an import would do now."""
        kinds, origin = FactCounts(), self._origin()
        for facts in self._shares():
            for new in label_facts.new_facts(facts, origin):
                kinds = kinds.plus(new)
        described = {"summary": str(kinds), "undated": self.undated, "examples": self.left_out.examples()}
        return self.counts(kinds) | asdict(kinds) | described

    def store(self, progress: Progress) -> FactCounts:
        kinds, origin = FactCounts(), self._origin()
        for facts in self._shares():
            for new in label_facts.store_facts(facts, SOURCE, origin, self.digest):
                kinds = kinds.plus(new)
                progress("Storing labels", kinds.total / self.facts.height)
        return kinds

    def counts(self, new: FactCounts) -> dict[str, int]:
        return {
            "stored": new.total,
            "repeated": self.facts.height - new.total,
            "unmatched": len(self.left_out) - self.rejected,
            "rejected": self.rejected,
            "unseen": self.unseen,
            "passed_over": self.passed_over,
        }

    def close(self) -> None:
        self.left_out.close()
        self.facts.close()

    def _origin(self) -> FactOrigin:
        if self._layout.every == DISPUTE:
            return FactOrigin.DISPUTES
        return FactOrigin.REPLAY if imported_before(self.digest) else FactOrigin.FILE

    def _shares(self) -> Iterator[pl.DataFrame]:
        """Parts that fit in memory, each with all the facts about its transactions and entities."""
        count = self.facts.height // FACTS_IN_MEMORY + 1
        for share in range(count):
            # Neighbours in the log stay together, since they share pages.
            target = pl.coalesce(
                pl.col("transaction_id") // ROWS_PER_CHUNK, pl.col("entity_value").hash().reinterpret(signed=True)
            )
            yield pl.concat(part.filter(target % count == share) for part in self.facts)


def import_labels(
    actor: User | None,
    path: Path,
    progress: Progress,
    layout: LabelLayout | None = None,
    upload: Import | None = None,
    source: SourceRef = None,
) -> LabelsImported:
    """Ids are those of the source's rows. An upload has its own source."""
    require(actor, Permission.SEND_DATA)
    refuse_while_undoing()
    layout, source = layout or LabelLayout(), upload.source_id if upload else source_pk(source)
    if upload is None:
        layout = completed_for_disputes(path, layout, mapping_for_labels(source))
    with closing(StagedLabels(path, layout, source)) as file:
        file.read(part_of(progress, 0, 0.4))
        kinds = file.store(part_of(progress, 0.4, 1))
        counts = file.counts(kinds)
        record = upload or Import(kind=Import.Kind.LABELS, source_id=source, name=mask_cards(path.name), actor=actor)
        finish_import(actor, record, file.digest, file.left_out, counts)
    return LabelsImported(
        layout, kinds, **counts, undated=file.undated, examples=record.examples, problems_file=record.problems_file
    )
