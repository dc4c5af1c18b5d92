"""A table with a mapping's derived columns added after its own."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import polars as pl

from graphml.data.canonical_names import column_key, quoted
from graphml.data.cards import hide_card_column, hide_cards
from graphml.data.cells import as_text, on_distinct
from graphml.data.conventions import Convention
from graphml.data.dates import DATE_ORDER
from graphml.data.entities import card_columns
from graphml.data.formats.base import Cells, Table
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import MAX_NAME_CHARACTERS, TimeColumn
from graphml.data.money import AMOUNT_MARK
from graphml.data.rejections import ExpressionFaults
from graphml.data.times import TimeReader
from graphml.errors import InputError
from graphml.expressions.derived.evaluation import ExpressionEvaluator, InputColumn
from graphml.expressions.derived.inputs import expression_inputs, parse_expression


class DerivedTable:
    def __init__(self, table: Table, mapping: Mapping, card_key: bytes) -> None:
        self.path, self._table, self._mapping, self._card_key = table.path, table, mapping, card_key
        self._names = mapping.derived_order()
        self.header = [*table.header, *self._names]
        own = set(map(column_key, table.header))
        if clash := next((name for name in self._names if column_key(name) in own), None):
            raise InputError(f"{table.path} already has a column {quoted(clash)}. Rename `derived.{clash}`.")

        self._reads = {name: expression_inputs(mapping.derived[name]) for name in self._names}
        named = [(f"derived.{name}", column) for name, columns in self._reads.items() for column in columns]
        named += [*(("amount", name) for name in mapping.amount.columns), ("time", mapping.time.column)]
        self._positions = find_columns(self, named)
        self._cards = card_columns(mapping)
        evidence = [position for position in self._positions.values() if position < len(table.header)]
        self._decimal_mark = Convention(AMOUNT_MARK, mapping.decimal, table, evidence)
        date_order = Convention(DATE_ORDER, mapping.date_order, table, evidence)
        self._times = TimeReader(mapping, date_order, self._decimal_mark)

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        width, needed = len(self._table.header), set(positions)
        for position in reversed(range(width, len(self.header))):  # each reads only columns before it
            if position in needed:
                needed.update(self._positions[column] for column in self._reads[self.header[position]])
        derived = sorted(position for position in needed if position >= width)
        for cells in self._table.batches(needed.difference(derived) or [0]):
            cells = self._derive(cells, derived)
            yield replace(cells, columns={position: cells.columns[position] for position in sorted(positions)})

    def _derive(self, cells: Cells, derived: list[int]) -> Cells:
        columns, faults = dict(cells.columns), cells.faults
        fault_columns: dict[int, str] = {}
        for position in derived:
            name = self.header[position]
            inputs = {column: self._input(self._positions[column], columns) for column in self._reads[name]}
            read = [each.cells if isinstance(each, InputColumn) else each for each in inputs.values()]
            found = ExpressionFaults(faults, f"derived.{name}", read)
            parsed = parse_expression(self._mapping.derived[name])
            evaluation = ExpressionEvaluator(parsed, inputs, self._decimal_mark, self._read_times, found)
            columns[position] = evaluation.result().alias(name)
            faults = found.faults
            fault_columns |= {cells.lines[row]: column for row, column in found.columns.items()}
        return replace(cells, columns=columns, faults=faults, fault_columns=fault_columns)

    def _input(self, position: int, columns: dict[int, pl.Series]) -> InputColumn | pl.Series:
        written = columns[position]
        if position >= len(self._table.header):
            return written
        text = as_text(written)
        hide = hide_card_column if column_key(written.name) in self._cards else hide_cards
        hashed = on_distinct(text, lambda distinct: hide(distinct, self._card_key))
        # A typed column keeps its type, so that its numbers and times need no convention.
        return InputColumn(written if hashed.equals(text) else hashed.alias(written.name), written)

    def _read_times(self, cells: pl.Series) -> pl.Series:
        name = cells.name[:MAX_NAME_CHARACTERS] or "derived"
        stated = (spec for spec in self._mapping.time_columns() if column_key(spec.column) == column_key(cells.name))
        return self._times.parse(cells, next(stated, None) or TimeColumn(column=name))
