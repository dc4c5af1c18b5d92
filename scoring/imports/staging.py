"""Reading a whole file before any of it is stored, so that a bad file stores nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from graphml.data.cards import cards_cut
from graphml.data.mapping import Mapping
from graphml.data.reading import Batch, read_transactions
from graphml.data.spelling import quoted
from graphml.errors import InputError
from graphml.progress import Progress
from scoring.imports.comparing import compare_matched
from scoring.imports.identity import content_hashes, file_digest, stored_rows
from scoring.imports.problems import Problems
from scoring.imports.spool import Spool
from scoring.models import Transaction
from scoring.sources.mappings import loose_columns

KEYS_IN_MEMORY = 2_000_000


@dataclass
class Overlap:
    """A file's rows whose id is stored, or came earlier in it."""

    repeated: int = 0
    filled: int = 0  # of the repeated: those with a value in a column that the stored row lacks
    conflicts: int = 0


class StagedFile:
    def __init__(self, path: Path, mapping: Mapping, card_key: bytes) -> None:
        self.path, self.name = path, cards_cut(path.name)
        self._mapping, self._card_key = mapping, card_key
        self.problems = Problems()
        self.feature_columns: list[str] = []
        self.undated = 0
        self.digest = ""
        self.overlap = Overlap()
        self._loose: list[str] = []
        self._rows, self._facts, self._keys = Spool(), Spool(), Spool()
        self._repeats = pl.DataFrame()
        self._is_new: list[pl.Series] = []  # by batch: the rows that were not stored when the file was checked

    @property
    def height(self) -> int:
        return self._rows.height

    def read(self, progress: Progress) -> None:
        for batch in read_transactions(self.path, self._mapping, self._card_key, progress):
            self.take(batch)
        self.check()

    def take(self, batch: Batch) -> None:
        self.problems.add(batch.rejected)
        self.undated += batch.undated.height
        if (rows := batch.rows).is_empty():
            return
        if not self.height:
            self.feature_columns = [name.partition(":")[2] for name in rows.columns if name.startswith("feature:")]
            self._loose = loose_columns(self._mapping, self.feature_columns)
        hashes = stems = content_hashes(rows)
        if self._loose and not self._mapping.id:  # so that a row keeps its name when it comes with a new column
            stems = content_hashes(rows.select(name for name in rows.columns if name not in self._loose))
        rows = rows.with_columns(content_hash=hashes, id=pl.coalesce("id", stems))
        self._rows.append(rows)
        self._facts.append(batch.facts)
        self._keys.append(rows.select("number", "line", "id", "content_hash"))

    def check(self) -> None:
        """Call it after the last batch."""
        if not self.height:
            raise InputError(f"{self.path} holds no transactions.")
        self.digest = file_digest(self.path, self._card_key)
        self._find_repeats()
        self._find_overlap()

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
        for spool in (self.problems, self._rows, self._facts, self._keys):
            spool.close()

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        first, end = self._repeats["number"].search_sorted(pl.Series([rows["number"][0], rows["number"][-1] + 1]))
        rows = rows.join(self._repeats[first:end], on="number", how="left", maintain_order="left")
        if self._mapping.id:
            return rows
        return rows.with_columns(id=pl.format("{}-{}", "id", pl.col("occurrence").fill_null(1)), clashes=None)

    def _find_repeats(self) -> None:
        """Find rows whose id, or content, came earlier in the file: a share of the keys at a time, to bound memory."""
        shares = self.height // KEYS_IN_MEMORY + 1
        found = []
        for share in range(shares):
            keys = pl.concat(part.filter(pl.col("id").hash() % shares == share) for part in self._keys)
            repeated = keys.filter(pl.col("id").is_duplicated()).select(
                "number",
                occurrence=pl.col("number").cum_count().over("id"),
                clashes=pl.col("content_hash") != pl.col("content_hash").first().over("id"),
            )
            found.append(repeated.filter(pl.col("occurrence") > 1))
        self._repeats = pl.concat(found).sort("number")

    def _find_overlap(self) -> None:
        """Mostly conflicts mean that the id column doesn't name transactions, or that the file is read differently."""
        any_stored, overlap, example = Transaction.objects.exists(), self.overlap, ""
        may_agree = self._loose or self._mapping.completed  # in spite of their hashes
        for rows in map(self._named, self._rows if may_agree else self._keys):
            known = stored_rows(rows["id"] if any_stored else rows["id"].clear())
            rows = rows.join(known, on="id", how="left", maintain_order="left")
            compared = compare_matched(rows, self._loose)
            is_known, clashes = pl.col("seq").is_not_null(), pl.col("clashes").cast(pl.Boolean)
            differs = pl.col("number").is_in(compared.conflicts)
            conflicts = rows.filter(pl.when(is_known).then(differs).otherwise(clashes))
            self._is_new.append(is_new := rows.select(~is_known & clashes.is_null()).to_series())
            overlap.conflicts += conflicts.height
            overlap.repeated += int((~is_new).sum()) - conflicts.height
            overlap.filled += len(compared.lacking)
            if conflicts.height and not example:
                example = f"line {conflicts['line'][0]}, id {quoted(conflicts['id'][0])}"
        total = self.height + len(self.problems)
        if overlap.conflicts and overlap.conflicts + len(self.problems) > total / 2:
            raise InputError(
                f"Nothing was stored: {overlap.conflicts:,} of the {total:,} rows in {self.name} conflict with a "
                f"stored or earlier row that has the same id and other content (first at {example}). Transactions are "
                "never edited. Check that the id column names one transaction, and that the mapping reads it as before."
            )
