"""A table without the lines that a mapping's `only` and `skip` leave out."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from graphml.data.cells import as_words
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Condition
from graphml.data.tables import Cells, Table


class LineFilter(NamedTuple):
    key: str  # "only" or "skip"
    condition: Condition

    def leaves_out(self, column: pl.Series) -> pl.Series:
        return meets(column, self.condition) == (self.key == "skip")


def line_filters(mapping: Mapping) -> list[LineFilter]:
    return [LineFilter("only", each) for each in mapping.only] + [LineFilter("skip", each) for each in mapping.skip]


def meets(column: pl.Series, condition: Condition) -> pl.Series:
    return as_words(column).is_in(condition.words)


class FilteredTable:
    def __init__(self, table: Table, filters: list[LineFilter]) -> None:
        self.path, self.header, self._table = table.path, table.header, table
        found = find_columns(table, [(each.key, each.condition.column) for each in filters])
        self._filters = [(each, found[each.condition.column]) for each in filters]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        for cells in self._table.batches({*positions, *(position for _, position in self._filters)}):
            left_out = pl.any_horizontal(each.leaves_out(cells.columns[at]) for each, at in self._filters)
            # A damaged line's cells tell nothing, so it stays to be rejected.
            kept = ~pl.select(left_out).to_series() | cells.faults.is_not_null()
            yield replace(
                cells,
                lines=cells.lines.filter(kept),
                faults=cells.faults.filter(kept),
                columns={position: cells.columns[position].filter(kept) for position in sorted(set(positions))},
                joined={name: found.filter(kept) for name, found in cells.joined.items()},
                passed_over=cells.passed_over + int((~kept).sum()),
            )
