"""Subjects: the people or firms behind payers and payees, as a report names them. Their columns reject no row."""

import polars as pl

from graphml.data.cards import display_value, hide_cards
from graphml.data.cells import as_text, rewrite, without_blanks
from graphml.data.entities import read_entities
from graphml.data.formats.base import Cells, Table
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping

LONGEST_DETAIL = 600


class SubjectReader:
    def __init__(self, table: Table, mapping: Mapping, card_key: bytes) -> None:
        self._country, self._card_key = mapping.phone_country, card_key
        named = find_columns(table, mapping.subject_columns())
        self.positions = list(named.values())
        self.details = [
            (f"detail:{link}:{field}", field, [named[name] for name in names])
            for link, fields in mapping.subjects.items()
            for field, names in fields.items()
        ]

    def read(self, cells: Cells) -> list[pl.Series]:
        """A column `detail:<link>:<field>` for each field. The several columns of one field are joined by spaces."""
        return [
            self.joined(field, [cells.columns[at] for at in places]).alias(name) for name, field, places in self.details
        ]

    def joined(self, field: str, columns: list[pl.Series]) -> pl.Series:
        if field == "phone":
            return read_entities(columns, "phone", self._country, self._card_key)
        parts = [hide_cards(without_blanks(as_text(column)), self._card_key) for column in columns]
        text = pl.concat_str(parts, separator=" ", ignore_nulls=True).str.slice(0, LONGEST_DETAIL)
        return rewrite(pl.select(text.replace("", None)).to_series(), "card:", display_value)
