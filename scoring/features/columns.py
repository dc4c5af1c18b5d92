"""The user's own feature columns, read back from stored transactions as they were at a cutoff."""

import json
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from graphml.history.events import Ints
from graphml.models.column_encoder import FEW_ROWS, PREFIX, Cells, ColumnsByRow
from scoring.db import bulk_sql
from scoring.sources.mappings import all_feature_columns

ROWS_PER_READ = 100_000
END_OF_LOG = 2**62


def as_of_cutoff(field: str) -> str:
    """SQL for a field of the transaction `t` as text, whose one parameter is a cutoff."""
    # Without the "+ 0", a planner may walk all amendments in order of seq, for each row.
    later = "FROM scoring_amendment WHERE transaction_id = t.seq AND seq > %s ORDER BY seq + 0 LIMIT 1"
    replaced = f"SELECT coalesce(CAST({field} AS text), '') {later}"
    return f"coalesce(CASE WHEN t.amended THEN ({replaced}) END, CAST(t.{field} AS text))"


def stored_columns(seqs: Ints, cutoff: int = END_OF_LOG) -> pl.DataFrame:
    """The "feature:<column>" text of stored transactions, in the order asked for."""
    return StoredColumns(all_feature_columns(), cutoff)(seqs)


@dataclass(frozen=True)
class StoredColumns(ColumnsByRow):
    """A reader of the named feature columns of stored transactions, as they were at a cutoff."""

    names: list[str]
    cutoff: int = END_OF_LOG

    def at(self, cutoff: int) -> Self:
        return replace(self, cutoff=cutoff)

    def __call__(self, seqs: Ints) -> pl.DataFrame:
        columns = {name: PREFIX + name for name in self.names}
        if len(seqs) <= FEW_ROWS or not columns:
            rows = self.by_row(seqs) if columns else []
            return pl.DataFrame([pl.Series(each, [row[each] for row in rows], pl.String) for each in columns.values()])
        struct, parts = pl.Struct(dict.fromkeys(columns, pl.String)), []
        for first in range(0, len(seqs), ROWS_PER_READ):
            listed = seqs[first : first + ROWS_PER_READ].tolist()
            found = self.texts(listed)
            texts = pl.Series([found.get(seq, "{}") for seq in listed], dtype=pl.String)
            parts.append(texts.str.json_decode(struct).struct.unnest())
        return pl.concat(parts).rename(columns)

    def by_row(self, seqs: Ints) -> Cells:
        listed = seqs.tolist()
        found = self.texts(listed) if self.names else {}
        rows = (json.loads(found.get(seq, "{}")) for seq in listed)
        return [{PREFIX + name: row.get(name) for name in self.names} for row in rows]

    def texts(self, seqs: list[int]) -> dict[int, str]:
        """Each row's features as JSON. One statement reads them, so no amendment can come in between."""
        condition, param = bulk_sql.in_condition("t.seq", seqs)
        sql = f"SELECT t.seq, {as_of_cutoff('features')} FROM scoring_transaction t WHERE {condition}"
        return dict(bulk_sql.fetch(sql, [self.cutoff, param]))
