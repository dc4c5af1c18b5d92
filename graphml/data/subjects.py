"""Subjects: the people or firms behind payers and payees, as their profiles show them. Their columns reject no row."""

import polars as pl

from graphml.data.canonical_names import NA
from graphml.data.cards import display_value, hide_cards
from graphml.data.cells import as_text, rewrite, without_blanks
from graphml.data.entities import read_entities
from graphml.data.formats.base import Cells, Table
from graphml.data.header import find_columns
from graphml.data.mapping import Mapping
from graphml.data.profile_fields import NAME_FIELDS

LONGEST_DETAIL = 600
_NAMES_LIKE_BLANKS = ["Na", "Nan", "Nat", "Null"]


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
        return read_detail(field, columns, self._country, self._card_key)


def read_detail(field: str, columns: list[pl.Series], country: str | None, card_key: bytes) -> pl.Series:
    """One field's text, or null where it is blank. A card number is cut to its last four digits."""
    if field == "phone":
        text = read_entities(columns, "phone", country, card_key)
    else:
        parts = [hide_cards(_filled(field, as_text(column)), card_key) for column in columns]
        text = pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)).to_series()
    return rewrite(text, "card:", display_value).str.slice(0, LONGEST_DETAIL)


def _filled(field: str, text: pl.Series) -> pl.Series:
    meant = _NAMES_LIKE_BLANKS if field in NAME_FIELDS else [NA] if field == "country" else []
    return text.zip_with(text.is_in(meant).fill_null(False), without_blanks(text)) if meant else without_blanks(text)
