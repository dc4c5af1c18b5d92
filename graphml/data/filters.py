"""A mapping's `only` and `skip`, which leave some of a file's lines out."""

from typing import NamedTuple

import polars as pl

from graphml.data.cells import as_words
from graphml.data.formats.base import FilteredTable, Table
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Condition


class LineFilter(NamedTuple):
    key: str  # "only" or "skip"
    condition: Condition

    def leaves_out(self, column: pl.Series) -> pl.Series:
        return meets(column, self.condition) == (self.key == "skip")


def line_filters(mapping: Mapping) -> list[LineFilter]:
    return [LineFilter("only", each) for each in mapping.only] + [LineFilter("skip", each) for each in mapping.skip]


def meets(column: pl.Series, condition: Condition) -> pl.Series:
    return as_words(column).is_in(condition.words)


def filtered(table: Table, filters: list[LineFilter]) -> Table:
    found = find_columns(table, [(each.key, each.condition.column) for each in filters])
    tests = [(found[each.condition.column], each.leaves_out) for each in filters]
    return FilteredTable(table, tests) if tests else table
