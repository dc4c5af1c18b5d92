"""The score that the user's present system gave, for a backtest to compare with."""

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.cells import as_text, without_blanks
from graphml.data.conventions import Convention
from graphml.data.formats.base import Cells, Table
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping
from graphml.data.numbers import DECIMAL_MARK, read_numbers
from graphml.data.rejections import describe_rejection
from graphml.errors import InputError


class PresentScore:
    """The reader of the present system's score. It rejects no row and settles no notation, so it changes no model."""

    def __init__(self, table: Table, mapping: Mapping) -> None:
        name = mapping.present_score or ""
        amounts = [("amount", each) for each in mapping.amount.columns]
        positions = find_columns(table, [("present_score", name), *amounts])
        self.position, self._path = positions[name], table.path
        self._decimal_mark = Convention(DECIMAL_MARK, mapping.decimal, table, list(positions.values()))

    def read(self, cells: Cells, accepted: pl.Series) -> pl.Series:
        column = cells.columns[self.position]
        column = column.zip_with(accepted, column.clear(len(column)))
        text = without_blanks(as_text(column))
        scores = read_numbers(column, self._decimal_mark).cast(pl.Float64)
        if (bad := text.is_not_null() & ~scores.is_finite().fill_null(False)).any():
            reason = f"{quoted(text.filter(bad)[0])} is not a number"
            where = describe_rejection(cells.lines.filter(bad)[0], column.name, reason)
            raise InputError(f"{self._path}, {where}. A `present_score` is a number or blank.")
        return scores.alias("present_score")
