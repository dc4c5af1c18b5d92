"""Staging: reading and checking a whole file before any of it is stored, so that a bad file stores nothing."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

import polars as pl
from django.conf import settings

from graphml.data.card_ids import IdCheck
from graphml.data.cards import mask_cards
from graphml.data.entities import FORMER
from graphml.data.mapping import Mapping
from graphml.data.spool import Spool
from graphml.data.transaction_reader import TransactionBatch, read_transactions
from graphml.errors import InputError
from graphml.progress import Progress
from scoring.events.comparison import RowComparison, WritePlan, WriteStatus, clashing
from scoring.events.content_hash import content_hashes
from scoring.events.legacy_ids import with_former_stems
from scoring.events.log import last_seq
from scoring.events.stored_ids import stored_ids_near
from scoring.imports.chunks import Chunk, write_chunks
from scoring.imports.duplicates import file_digest, imported_before
from scoring.imports.preview import ImportPreview
from scoring.imports.rejected_rows import RejectedRows
from scoring.models import Transaction
from scoring.sources.mappings import current_version, loose_columns, mapping_of
from scoring.sources.names import NAME_A_SOURCE, as_stored, source_of

KEYS_IN_MEMORY = 2_000_000


class EmptyFileError(InputError):
    """A file has no row that its mapping reads."""


class StagedFile:
    """A file of transactions, read into spools on disk and compared with the log, but not yet stored."""

    def __init__(self, path: Path, mapping: Mapping, card_key: bytes) -> None:
        self.path, self.name = path, mask_cards(path.name)
        self._mapping, self._source, self._card_key = as_stored(mapping), source_of(mapping), card_key
        self._ids = IdCheck(mapping, partial(stored_ids_near, self._source))
        self.left_out = RejectedRows()
        self.feature_columns: list[str] = []
        self.undated = 0
        self.digest = ""
        self.preview = ImportPreview()
        self._loose: list[str] = []
        # On the home's disk, since the system's temporary folder may be small.
        self._rows, self._facts, self._keys, self.sequels = (Spool(settings.HOME) for _ in range(4))
        self._repeats = pl.DataFrame()
        self._is_new: list[pl.Series] = []  # by batch: the rows that were not stored when the file was checked

    @property
    def height(self) -> int:
        return self._rows.height

    def read(self, progress: Progress) -> None:
        for batch in read_transactions(self.path, self._mapping, self._card_key, progress):
            self.take(batch)
        self.check()

    def take(self, batch: TransactionBatch) -> None:
        self.left_out.add(batch.rejected)
        self.undated += batch.undated.height
        if batch.sequels.height:
            self.sequels.append(batch.sequels)
        if (rows := batch.rows).is_empty():
            return
        if not self.height:
            self.feature_columns = [name.partition(":")[2] for name in rows.columns if name.startswith("feature:")]
            self._loose = loose_columns(self._mapping, self.feature_columns)
        self._ids.check_column(rows["id"], self.path)
        hashes = stems = content_hashes(rows)
        if self._loose and not self._mapping.id:  # so that a row keeps its name when it comes with a new column
            stems = content_hashes(rows.with_columns(pl.lit(None, pl.String).alias(name) for name in self._loose))
        stems = with_former_stems(stems, rows, self._loose, self._source)
        rows = rows.drop(pl.selectors.starts_with(FORMER))
        rows = rows.with_columns(content_hash=hashes, id=pl.coalesce("id", stems))
        self._rows.append(rows)
        self._facts.append(batch.facts)
        self._keys.append(rows.select("number", "id", "time", "result", "content_hash"))

    def check(self) -> None:
        """Call it after the last batch."""
        if not self.height and not self.sequels.height:
            raise EmptyFileError(f"{self.path} holds no transactions.")
        side_tables = [self.path.parent / table.file for table in self._mapping.tables.values()]
        self.digest = file_digest(self.path, self._card_key, self._mapping.source, side_tables)
        if self.height:
            self._find_repeats()
            self._find_overlap()
        counts = self.preview.counts
        if self._is_most(counts.conflicts - counts.correctable):
            self._refuse(
                counts.conflicts,
                "Check that the id column names one transaction. If each takes several lines, say so with `lines`.",
            )

    @property
    def is_mostly_conflicts(self) -> bool:
        """Then the id column may not name transactions, or the file may be read differently."""
        return self._is_most(self.preview.counts.conflicts)

    def refuse_if_mostly_conflicts(self) -> None:
        if self.is_mostly_conflicts:
            self._refuse(
                self.preview.counts.conflicts,
                "Check that the mapping reads the file as before. If the file is right, accept them as corrections "
                "(--accept-corrections)." + ("" if self._mapping.source else f" {NAME_A_SOURCE}"),
            )

    def is_replay(self) -> bool:
        """Whether it was imported before, and read as it is now."""
        version = current_version(self._source)
        if version is None or mapping_of(version) != self._mapping:
            return False
        return imported_before(self.digest, since=version.created_at)

    def conflicts_in(self, chunk: Chunk, plan: WritePlan) -> pl.DataFrame:
        """A chunk's refused rows, as `RejectedRows` takes them."""
        rows = [(chunk["line"][at], self._mapping.id, plan.why_refused(at, chunk["id"][at])) for at in plan.refused]
        return pl.DataFrame(rows, {"line": pl.Int64, "column": pl.String, "reason": pl.String}, orient="row")

    def batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Rows and their facts. Every row has an id: if the file gives none, its content hash and occurrence."""
        return zip(map(self._named, self._rows), self._facts, strict=True)

    def columns(self, names: list[str]) -> Iterator[pl.DataFrame]:
        return self._rows.frames(names)

    def columns_of_new_rows(self, names: list[str]) -> Iterator[pl.DataFrame]:
        """Batch by batch, and null on the rows that will not be stored."""
        for rows, is_new in zip(self.columns(names), self._is_new, strict=True):
            yield rows.select(pl.when(is_new).then(pl.all()))

    def close(self) -> None:
        for spool in (self.left_out, self._rows, self._facts, self._keys, self.sequels):
            spool.close()

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        first, end = self._repeats["number"].search_sorted(pl.Series([rows["number"][0], rows["number"][-1] + 1]))
        rows = rows.join(self._repeats[first:end], on="number", how="left", maintain_order="left")
        if self._mapping.id:
            return rows.with_columns(pl.col("clashes").fill_null(False), is_repeat=pl.col("occurrence").is_not_null())
        names = pl.format("{}-{}", "id", pl.col("occurrence").fill_null(1))
        return rows.with_columns(id=names, clashes=False, is_repeat=False)

    def _find_repeats(self) -> None:
        """Find rows whose id, or content, came earlier in the file: a share of the keys at a time, to bound memory."""
        shares = self.height // KEYS_IN_MEMORY + 1
        found = []
        for share in range(shares):
            keys = pl.concat(part.filter(pl.col("id").hash() % shares == share) for part in self._keys)
            occurrence = pl.col("number").cum_count().over("id")
            repeated = keys.filter(pl.col("id").is_duplicated())
            repeated = repeated.select("number", occurrence=occurrence, clashes=clashing())
            found.append(repeated.filter(pl.col("occurrence") > 1))
        self._repeats = pl.concat(found).sort("number")

    def _find_overlap(self) -> None:
        may_overlap = Transaction.objects.of_source(self._source), Transaction.with_voided.filter(voided=True)
        if self._repeats.is_empty() and not any(rows.exists() for rows in may_overlap):
            self._is_new = [pl.repeat(True, len(keys), eager=True) for keys in self._keys]
            self.preview.counts.stored = self.height
            return
        comparison, cutoff = RowComparison(self._mapping, self._source, is_replay=self.is_replay()), last_seq()
        for batch in map(self._named, self._rows):
            statuses = []
            for chunk in map(Chunk, write_chunks(batch)):
                plan = comparison.plan(chunk, cutoff)
                for place in plan.added:  # its first line may be in an earlier chunk, which is not stored yet
                    plan.statuses[place] = WriteStatus.KNOWN if chunk["is_repeat"][place] else WriteStatus.NEW
                self.preview.add(chunk, plan, self._loose)
                statuses += plan.statuses
            self._is_new.append(pl.Series([status is WriteStatus.NEW for status in statuses]))

    def _is_most(self, conflicts: int) -> bool:
        return bool(conflicts) and conflicts + len(self.left_out) > (self.height + len(self.left_out)) / 2

    def _refuse(self, conflicts: int, advice: str) -> NoReturn:
        raise InputError(
            f"Nothing was stored: {conflicts:,} of the {self.height + len(self.left_out):,} rows in {self.name} are in "
            f"conflict. The first is on {self.preview.first_conflict}. {advice}"
        )
