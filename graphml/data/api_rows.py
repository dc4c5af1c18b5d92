"""Transactions that were sent as JSON objects, read through a mapping."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import polars as pl

from graphml.data.canonical_names import column_key, fits_patterns, fold_name, is_pattern
from graphml.data.fast_path import FastPath, FastPathRows, NeedsBatchPath
from graphml.data.formats.base import Table
from graphml.data.formats.jsonl_table import flatten
from graphml.data.header import named_columns
from graphml.data.json_table import JsonTable
from graphml.data.line_reader import LineReader
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import MAX_NAME_CHARACTERS
from graphml.data.transaction_reader import batch_of
from graphml.expressions.derived.table import DerivedTable

MAX_FAST_PATH_ROWS = 1_000  # beyond this, Polars' cost per call matters less than Python's per cell


class ColumnNames:
    """A look-up of the column that a key means: the one spelt so, or else the one that differs in case and spacing."""

    def __init__(self, names: Sequence[str], patterns: Sequence[str] = ()) -> None:
        self._exact, self._by_key = set(names), {column_key(name): name for name in reversed(names)}
        self._patterns = patterns

    def __call__(self, key: str) -> str | None:
        if key in self._exact:
            return key
        if len(key) > MAX_NAME_CHARACTERS or not key.isprintable():
            return None
        if known := self._by_key.get(column_key(key)):
            return known
        name = fold_name(key)
        return name if fits_patterns(name, self._patterns) else None


class ApiRows:
    """The reader of a request's transactions.

    An absent column is blank. A side table's columns are sent beside the others, since its file is not at hand.
    """

    def __init__(self, mapping: Mapping, feature_columns: Sequence[str], card_key: bytes) -> None:
        self._mapping, self._card_key = mapping, card_key
        derived = {column_key(name) for name in mapping.derived}
        named = [column for _, column in named_columns(mapping) + mapping.subject_columns()]
        names = [source for column in named for source in mapping.sources(column).values()]
        names += [source for name in [*mapping.derived, *feature_columns] for source in mapping.sources(name).values()]
        known = {column_key(name): name for name in reversed(names)}
        names = [name for name in dict.fromkeys(names) if name in named or known[column_key(name)] == name]
        self._header = [name for name in names if column_key(name) not in derived]
        nested = [*self._header, *mapping.features]
        self._parent_of = ColumnNames([name[:at] for name in nested for at, sign in enumerate(name) if sign == "."])
        self._is_nested = any("." in name for name in nested)
        self._vector_patterns = [n for e in mapping.entities.values() for n in e.vector or () if is_pattern(n)]
        self._column_of = ColumnNames(self._header, [*filter(is_pattern, mapping.features), *self._vector_patterns])
        self._passed_over = derived | {column_key(mapping.present_score or "")} - set(map(column_key, self._header))
        keys = {mapping.id, *(column for link in mapping.entities for column in mapping.entity_columns(link))}
        self._keys = keys - set(mapping.amount.columns)
        self._fast_path = lru_cache(maxsize=64)(self._new_fast_path)

    def read(self, objects: list[dict[str, Any]], fast_path: bool = True) -> FastPathRows | pl.DataFrame:
        """The rows or, if any is rejected, the `line`, `column` and `reason` of each that is."""
        if self._is_nested:
            objects = [flatten(each, opens=lambda key: bool(self._parent_of(key))) for each in objects]
        own = JsonTable(objects, self._header, self._wanted)
        own.settle_numbers(set(own.header) - self._keys, self._mapping.decimal)
        own.header += self._absent_vectors(own.header)
        rows = self._read(own, fast_path)
        if self._mapping.lines == "items" and isinstance(rows, FastPathRows):
            ids = rows.columns["id"]
            return self._repeats(ids) if len(set(ids)) < len(ids) else rows
        return rows

    def _read(self, own: JsonTable, fast_path: bool) -> FastPathRows | pl.DataFrame:
        if fast_path and own.height <= MAX_FAST_PATH_ROWS:
            try:
                return self._fast_path(tuple(own.header)).read(own)
            except NeedsBatchPath:
                pass
        table: Table = DerivedTable(own, self._mapping, self._card_key) if self._mapping.derived else own
        reader = LineReader(table, self._mapping, self._card_key)
        (cells,) = table.batches(reader.positions)
        batch = batch_of(reader.read(cells, first_number=0), reader)
        if batch.rejected.height:
            return batch.rejected
        facts = batch.facts.with_columns(number=batch.rows["number"].search_sorted(batch.facts["number"]))
        return FastPathRows(
            batch.rows.drop("number", "line").to_dict(as_series=False), facts.rows(), tuple(batch.sequels.rows())
        )

    def _repeats(self, ids: list[str]) -> pl.DataFrame:
        reason = "repeats an earlier row's id. Send an order as one object, with its total"
        places = (~pl.Series(ids).is_first_distinct()).arg_true()
        return pl.DataFrame({"line": places}).with_columns(column=pl.lit(self._mapping.id), reason=pl.lit(reason))

    def _wanted(self, key: str) -> str | None:
        name = self._column_of(key)
        return None if name is None or column_key(name) in self._passed_over else name

    def _absent_vectors(self, header: list[str]) -> list[str]:
        """Blank columns for each vector of which nothing was sent."""
        absent = [p for p in self._vector_patterns if not any(fits_patterns(fold_name(name), [p]) for name in header)]
        return [fold_name(pattern).replace("*", digit).replace("?", digit) for pattern in absent for digit in "01"]

    def _new_fast_path(self, header: tuple[str, ...]) -> FastPath:
        empty = JsonTable([], [*header, *self._mapping.derived_order()], self._wanted)
        return FastPath(empty, self._mapping, self._card_key)
