"""A file of profiles: a column that names each customer, perhaps one that dates each row, and any others as fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl
import pydantic

from graphml.data.canonical_names import column_key, quoted
from graphml.data.entities import read_entities, reject_long_keys
from graphml.data.formats.base import Cells, Table
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column, find_positions, list_header
from graphml.data.label_file import stated_time
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import Encoding, MappingPart, Name
from graphml.data.mapping_validation import describe_error
from graphml.data.profile_fields import LONGEST_FIELD_NAME, MOST_FIELDS, REPORT_FIELDS, field_name
from graphml.data.rejections import RejectionCounts, Rejections
from graphml.data.subjects import read_detail
from graphml.data.times import reject_future, time_reader
from graphml.errors import InputError
from graphml.progress import Progress

UPDATED_AT = ("updated_at", "last_updated", "last_updated_at", "updated", "modified_at", "last_modified", "as_of")
FIELD = "field:"  # with a field's name, heads its column among the rows that were read


class ProfileLayout(MappingPart):
    """What a person says about a file of profiles. What they leave out is found from the mappings."""

    entity: Name | None = None  # the customers' type
    key: Name | None = None
    updated_at: Name | None = None
    as_of: Name | None = None  # of the rows that have no date
    clear_blanks: bool = False
    date_order: Literal["day-first", "month-first"] | None = None
    encoding: Encoding | None = None


def parse_profile_layout(keys: dict[str, Any]) -> ProfileLayout:
    try:
        return ProfileLayout.model_validate(keys)
    except pydantic.ValidationError as error:
        raise InputError(describe_error(error.errors()[0], ProfileLayout.model_fields)) from None


@dataclass(frozen=True)
class ProfileBatch:
    rows: pl.DataFrame  # line, value, time (null: undated), and a column for each field
    rejected: pl.DataFrame  # line, column, reason


class ProfileReader:
    """A file's columns with their meanings. `mappings` are those of all sources, the first one first."""

    def __init__(
        self, path: Path, entity_type: str, layout: ProfileLayout, mappings: Sequence[Mapping], card_key: bytes
    ) -> None:
        self._type, self._card_key, self._mapping = entity_type, card_key, mappings[0]
        keys = [(layout.key,)] if layout.key else _key_columns(entity_type, mappings)
        expected = [*(name for names in keys for name in names), *REPORT_FIELDS, *UPDATED_AT]
        self.table = table = open_table(path, layout.encoding or "utf-8", expected)
        self.key = find_positions(table, "key", keys[0]) if layout.key else _first_present(table, keys)
        if not self.key:
            raise InputError(
                f"{path} has no column that is known to name a {entity_type}, such as {quoted(keys[0][0])}. "
                f"Say which does (--key). {list_header(table)}"
            )
        if layout.updated_at:
            self.dated = find_positions(table, "updated_at", [layout.updated_at])
        else:
            self.dated = _first_present(table, [(name,) for name in UPDATED_AT])
        self._time = stated_time(table, table.header[self.dated[0]]) if self.dated else None
        if self._time:
            self._time = self._time.model_copy(update={"column": table.header[self.dated[0]]})
            self.dated = find_positions(table, "updated_at", self._time.columns)
        conventions = self._mapping.model_copy(update={"date_order": layout.date_order})
        self._times = time_reader(conventions, table, self.dated[:1])
        self.fields = _field_columns(table, entity_type, mappings, {*self.key, *self.dated})

    def batches(self, progress: Progress) -> Iterator[ProfileBatch]:
        counts = RejectionCounts(self.table.path)
        for cells in self.table.batches(
            {*self.key, *self.dated, *(at for each in self.fields.values() for at in each)}
        ):
            batch = self._read(cells)
            counts.add(len(cells.lines), batch.rejected)
            yield batch
            progress(f"Reading {self.table.path.name}", cells.done)
        if not counts.rows:
            raise InputError(f"{self.table.path} has a header and no customers.")
        counts.refuse_if_mostly_bad("Save that column as dates, such as 2025-03-31 18:00, or leave it out.")

    def _read(self, cells: Cells) -> ProfileBatch:
        rejections, country = Rejections(cells), self._mapping.phone_country
        key = [cells.columns[at] for at in self.key]
        values = read_entities(key, self._type, country, self._card_key)
        rejections.add(values.is_null(), key[0], "is a placeholder, and names no customer")
        reject_long_keys(values, key[0], rejections)
        columns = {"line": cells.lines, "value": values, "time": self._read_times(cells, rejections)}
        for field, places in self.fields.items():
            columns[FIELD + field] = read_detail(field, [cells.columns[at] for at in places], country, self._card_key)
        return ProfileBatch(pl.DataFrame(columns).filter(rejections.accepted), rejections.frame())

    def _read_times(self, cells: Cells, rejections: Rejections) -> pl.Series:
        if self._time is None:
            return pl.repeat(None, len(cells.lines), dtype=pl.Int64, eager=True)
        columns = {name: cells.columns[at] for name, at in zip(self._time.columns, self.dated, strict=True)}
        try:
            times = self._times.read(columns, self._time, rejections, required=False)
        except InputError as error:
            cause, advice, _ = str(error).partition(" Add `date_order")
            raise InputError(cause + " Say which comes first (--date-order)." * bool(advice)) from None
        reject_future(times, columns[self._time.column], rejections)
        return times


def _links(entity_type: str, mappings: Sequence[Mapping]) -> list[tuple[Mapping, str]]:
    return [(each, link) for each in mappings for link, spec in each.entities.items() if spec.type == entity_type]


def _key_columns(entity_type: str, mappings: Sequence[Mapping]) -> list[tuple[str, ...]]:
    """The columns that may name a customer, the likeliest first."""
    mapped = [mapping.entity_columns(link) for mapping, link in _links(entity_type, mappings)]
    joined = [table.key for each in mappings for table in each.tables.values() if (table.on or table.key) in mapped]
    usual = (f"{entity_type}_id", entity_type, "customer_id", "id", "value")
    return [names for names in (*mapped, *joined, *((name,) for name in usual)) if names]


def _first_present(table: Table, choices: Sequence[Sequence[str]]) -> list[int]:
    for names in choices:
        positions = [at for name in names if (at := find_column(table, name)) is not None]
        if len(positions) == len(names):
            return positions
    return []


def _field_columns(table: Table, entity_type: str, mappings: Sequence[Mapping], used: set[int]) -> dict[str, list[int]]:
    """A column that `[subjects]` names fills the same field here. Any other is a field of its own name."""
    fields: dict[str, list[int]] = {}
    for mapping, link in _links(entity_type, mappings):
        prefixes = ["", *(column_key(side.prefix) for side in mapping.tables.values())]
        for field, names in mapping.subjects.get(link, {}).items():
            spellings = [[column_key(name).removeprefix(prefix) for name in names] for prefix in prefixes]
            if positions := _first_present(table, spellings):
                fields.setdefault(field, positions)
    used = used | {at for positions in fields.values() for at in positions}
    for at, heading in enumerate(table.header):
        if at in used or not (field := field_name(heading)):
            continue
        if field in fields:
            both = f"{quoted(table.header[fields[field][0]])} and {quoted(heading)}"
            raise InputError(f"{table.path}: the columns {both} are both the field `{field}`. Rename one.")
        if len(field) > LONGEST_FIELD_NAME:
            raise InputError(f"{table.path}: the heading {quoted(heading)} is over {LONGEST_FIELD_NAME} characters.")
        fields[field] = [at]
    if not 0 < len(fields) <= MOST_FIELDS:
        raise InputError(
            f"{table.path} has {len(fields):,} columns of fields, and needs from 1 to {MOST_FIELDS}. "
            + list_header(table)
        )
    return fields
