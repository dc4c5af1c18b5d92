"""The user's own feature columns, read back from stored transactions."""

import json

import polars as pl

from graphml.history.events import Ints
from graphml.models.columns import FEW_ROWS, PREFIX, Cells, Columns, ColumnsByRow
from scoring.db import bulk_sql
from scoring.sources.mappings import required_version

ROWS_PER_READ = 100_000


def stored_columns(seqs: Ints) -> pl.DataFrame:
    """The "feature:<column>" text of stored transactions, in the order asked for."""
    return columns_reader(required_version().feature_columns)(seqs)


def columns_reader(names: list[str]) -> Columns:
    """`stored_columns`, for a caller that knows the columns' names."""
    return _StoredColumns(names) if names else lambda seqs: pl.DataFrame()


class _StoredColumns(ColumnsByRow):
    def __init__(self, names: list[str]) -> None:
        self._names = {name: PREFIX + name for name in names}

    def __call__(self, seqs: Ints) -> pl.DataFrame:
        if len(seqs) <= FEW_ROWS:
            rows = self.by_row(seqs)
            return pl.DataFrame([pl.Series(n, [row[n] for row in rows], pl.String) for n in self._names.values()])
        struct, parts = pl.Struct(dict.fromkeys(self._names, pl.String)), []
        for first in range(0, len(seqs), ROWS_PER_READ):
            texts = pl.Series(self._texts(seqs[first : first + ROWS_PER_READ]), dtype=pl.String)
            parts.append(texts.str.json_decode(struct).struct.unnest())
        return pl.concat(parts).rename(self._names)

    def by_row(self, seqs: Ints) -> Cells:
        rows = map(json.loads, self._texts(seqs))
        return [{column: row.get(name) for name, column in self._names.items()} for row in rows]

    def _texts(self, seqs: Ints) -> list[str]:
        condition, param = bulk_sql.among("seq", listed := seqs.tolist())
        sql = f"SELECT seq, CAST(features AS text) FROM scoring_transaction WHERE {condition}"
        found = dict(bulk_sql.fetch(sql, [param]))
        return [found.get(seq, "{}") for seq in listed]
