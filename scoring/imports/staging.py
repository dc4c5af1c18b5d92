"""Reading a whole file before any of it is stored, so that a bad file stores nothing."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from graphml.data.mapping import Mapping
from graphml.data.reading import read_transactions
from graphml.data.spelling import quoted
from graphml.errors import InputError
from graphml.progress import Progress
from scoring.imports.identity import content_hashes, file_digest, stored_rows
from scoring.imports.problems import Problems
from scoring.imports.spool import Spool
from scoring.models import Transaction

KEYS_IN_MEMORY = 2_000_000


class StagedFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems = Problems()
        self.feature_columns: list[str] = []
        self.undated = 0
        self.digest = ""
        self._rows, self._facts, self._keys = Spool(), Spool(), Spool()
        self._repeats = pl.DataFrame()

    @property
    def height(self) -> int:
        return self._rows.height

    def read(self, mapping: Mapping, card_key: bytes, progress: Progress) -> None:
        for batch in read_transactions(self.path, mapping, card_key, progress):
            self.problems.add(batch.rejected)
            self.undated += batch.undated.height
            if batch.rows.height:
                rows = batch.rows.with_columns(content_hash=content_hashes(batch.rows))
                self._rows.append(rows)
                self._facts.append(batch.facts)
                self._keys.append(rows.select("number", "line", "id", "content_hash"))
                self.feature_columns = [name.partition(":")[2] for name in rows.columns if name.startswith("feature:")]
        if not self.height:
            raise InputError(f"{self.path} holds no transactions.")
        self.digest = file_digest(self.path, card_key)
        self._find_repeats()
        self._refuse_if_mostly_conflicts()

    def batches(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Rows and their facts. Every row has an id: if the file gives none, its content hash and occurrence."""
        made_up = pl.format("{}-{}", "content_hash", pl.col("occurrence").fill_null(1))
        for rows, facts in zip(self._rows, self._facts, strict=True):
            rows = rows.join(self._repeats, on="number", how="left", maintain_order="left")
            yield rows.with_columns(id=pl.coalesce("id", made_up)), facts

    def close(self) -> None:
        for spool in (self.problems, self._rows, self._facts, self._keys):
            spool.close()

    def _find_repeats(self) -> None:
        """Find rows whose id, or content, came earlier in the file: a share of the keys at a time, to bound memory."""
        shares = self.height // KEYS_IN_MEMORY + 1
        key = pl.coalesce("id", "content_hash")
        found = []
        for share in range(shares):
            keys = pl.concat(part.filter(key.hash() % shares == share) for part in self._keys)
            repeated = keys.filter(key.is_duplicated()).select(
                "number",
                occurrence=pl.col("number").cum_count().over(key),
                clashes=pl.col("content_hash") != pl.col("content_hash").first().over(key),
            )
            found.append(repeated.filter(pl.col("occurrence") > 1))
        self._repeats = pl.concat(found)

    def _refuse_if_mostly_conflicts(self) -> None:
        """So many mean that the id column doesn't name transactions, or that the file is read differently."""
        clashing = self._repeats.filter("clashes")["number"].implode()
        any_stored = Transaction.objects.exists()
        count, example = 0, ""
        for keys in self._keys:
            conflict = pl.col("number").is_in(clashing)
            if any_stored:
                keys = keys.join(stored_rows(keys["id"].drop_nulls()), on="id", how="left", maintain_order="left")
                conflict = (pl.col("stored_hash") != pl.col("content_hash")).fill_null(conflict)
            conflicts = keys.filter(conflict)
            count += conflicts.height
            if conflicts.height and not example:
                example = f"line {conflicts['line'][0]}, id {quoted(conflicts['id'][0])}"
        total = self.height + len(self.problems)
        if count and count + len(self.problems) > total / 2:
            raise InputError(
                f"Nothing was stored: {count:,} of the {total:,} rows in {self.path.name} conflict with a stored or "
                f"earlier row that has the same id and other content (first at {example}). Transactions are never "
                "edited. Check that the id column names one transaction, and that the mapping reads it as before."
            )
