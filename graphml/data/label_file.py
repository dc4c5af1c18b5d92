"""A file of labels and outcomes that arrive later: `id,fraud[,known_at]`, or `type,value` in place of `id`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from graphml.data.canonical_names import fold_name
from graphml.data.cells import as_text, without_blanks
from graphml.data.dates import DATE_ORDER
from graphml.data.entities import read_entities, read_keys, reject_long_keys
from graphml.data.formats.base import Cells, Table
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column, list_header
from graphml.data.label_columns import read_label, read_mapped_label, read_outcome
from graphml.data.label_layout import LabelLayout
from graphml.data.mapping import Mapping
from graphml.data.mapping_parts import LabelValues, TimeColumn
from graphml.data.proposal.column_profile import profile_columns
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.times import take_time
from graphml.data.rejections import RejectionCounts, Rejections
from graphml.data.times import reject_future, time_reader
from graphml.errors import InputError
from graphml.progress import Progress, silent

_KNOWN_AT = TimeColumn(column="known_at")


@dataclass(frozen=True)
class LabelBatch:
    facts: pl.DataFrame  # line, id, entity_type, entity_value, name, value, bad, known_at (null: now)
    rejected: pl.DataFrame  # line, column, reason
    passed_over: int  # rows that the layout's `only` or `stage` leaves out


def read_labels(
    path: str | Path, mapping: Mapping, card_key: bytes, layout: LabelLayout | None = None, progress: Progress = silent
) -> Iterator[LabelBatch]:
    """As `read_transactions`. The mapping's own column names serve in place of `id`, `fraud` and `known_at`."""
    layout = layout or LabelLayout()
    expected = layout.columns() if layout.target else [*label_columns(mapping), *layout.columns()]
    table = open_table(path, layout.encoding or mapping.encoding, expected, mapping.decimal)
    known_at = stated_time(table, layout.known_at)
    table = layout.applied(table, mapping)
    date_order = layout.date_order or _date_order(table, mapping)
    mapping = mapping.model_copy(update={"date_order": date_order})
    if layout.every:
        mapping = mapping.model_copy(update={"label_values": LabelValues(), "label_unless": None})
    reader = LabelReader(table, mapping, card_key, known_at)
    counts = RejectionCounts(table.path)
    for cells in table.batches(reader.positions.values()):
        batch = reader.read(cells)
        counts.add(len(cells.lines), batch.rejected)
        yield batch
        progress(f"Reading {table.path.name}", cells.done)
    counts.refuse_if_mostly_bad()


def stated_time(table: Table, name: str | None) -> TimeColumn:
    """How `known_at` is written, where a layout names its column: with the clock and the zone that the file gives."""
    if name is None or (position := find_column(table, name)) is None:
        return _KNOWN_AT
    columns = profile_columns(table)
    keys = take_time(Proposal(columns), columns[position], "time")
    return TimeColumn.model_validate(keys | {"column": _KNOWN_AT.column})


def _date_order(table: Table, mapping: Mapping) -> str | None:
    """The mapping's is that of the transactions. A processor's file may show that it has the other."""
    dated = {at for name in _time_columns(mapping) if (at := find_column(table, name)) is not None}
    if not (mapping.date_order and dated):
        return mapping.date_order
    columns = (column for cells in table.batches(dated) for column in cells.columns.values())
    return DATE_ORDER.infer(column for column in columns if column.dtype == pl.String) or mapping.date_order


def label_columns(mapping: Mapping) -> list[str]:
    later = (column for _, column in mapping.fact_columns())
    names = ("id", mapping.id, "type", "value", "fraud", _KNOWN_AT.column, *later)
    return [name for name in names if name]


def _time_columns(mapping: Mapping) -> list[str]:
    return [spec.column for spec in (_KNOWN_AT, *mapping.time_columns()[1:])]


class LabelReader:
    def __init__(self, table: Table, mapping: Mapping, card_key: bytes, known_at: TimeColumn = _KNOWN_AT) -> None:
        self._mapping = mapping
        self._card_key = card_key
        self._usual_time = known_at
        names = [*label_columns(mapping), *known_at.columns]
        self.positions = {name: at for name in names if (at := find_column(table, name)) is not None}

        self._id = self._first_present(mapping.id, "id")
        self._label = self._first_present(mapping.label, "fraud")
        self._outcomes = [name for name in sorted(mapping.outcomes) if name in self.positions]
        self._has_entities = {"type", "value"} <= self.positions.keys()
        if not (self._id or self._has_entities):
            raise InputError(
                f"{table.path} needs a column `id`, or the columns `type` and `value`. {list_header(table)}"
            )
        if not (self._label or self._outcomes):
            wanted = " or ".join(f"`{name}`" for name in ("fraud", *mapping.outcomes))
            raise InputError(f"{table.path} needs a column {wanted}. {list_header(table)}")

        dated = [self.positions[name] for name in _time_columns(mapping) if name in self.positions]
        self._times = time_reader(mapping, table, dated)

    def read(self, cells: Cells) -> LabelBatch:
        columns = {name: cells.columns[position] for name, position in self.positions.items()}
        rejections = Rejections(cells)
        targets = self._targets(cells.lines, columns, rejections)
        found = []
        if self._label:
            labels = self._labels(self._label, columns, rejections)
            found.append(labels.with_columns(known_at=self._known_at(self._mapping.label_time, columns, rejections)))
        for name in self._outcomes:
            outcome = self._mapping.outcomes[name]
            facts = read_outcome(columns[name], name, outcome, self._card_key)
            on_entity = facts["value"].is_not_null() & targets["id"].is_null()
            rejections.add(on_entity, columns[name], "is an outcome, which needs a transaction's id")
            found.append(facts.with_columns(known_at=self._known_at(outcome.known_at, columns, rejections)))
        facts = pl.concat(targets.hstack(facts).filter(rejections.accepted) for facts in found)
        facts = facts.drop_nulls("value").sort("line", maintain_order=True)
        return LabelBatch(facts, rejections.frame(), cells.passed_over)

    def _labels(self, name: str, columns: dict[str, pl.Series], rejections: Rejections) -> pl.DataFrame:
        if name == self._mapping.label:
            return read_mapped_label(columns, self._mapping, rejections)
        # A column called `fraud` says what it means, whatever codes the transactions' own label column uses.
        return read_label(columns[name], self._mapping.label_values.meanings() | LabelValues().meanings(), rejections)

    def _targets(self, lines: pl.Series, columns: dict[str, pl.Series], rejections: Rejections) -> pl.DataFrame:
        ids = types = values = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
        if self._id:
            ids = without_blanks(read_keys(columns[self._id]))
        if self._has_entities:
            written = as_text(columns["type"]).set(ids.is_not_null(), None)
            known = sorted({link.type for link in self._mapping.graph_schema.written_links})
            folded = {text: fold_name(text) for text in written.drop_nulls().unique() if fold_name(text) in known}
            types = written.replace_strict(folded, default=None, return_dtype=pl.String)
            rejections.add(ids.is_null() & types.is_null(), columns["type"], f"is not one of {', '.join(known)}")
            for name in types.drop_nulls().unique():
                of_type = types.eq_missing(name)
                cells = columns["value"].set(~of_type, None)
                entities = read_entities([cells], name, self._mapping.phone_country, self._card_key)
                values = entities.zip_with(of_type, values)
            rejections.add(ids.is_null() & values.is_null(), columns["value"], "is a placeholder, and names no entity")
            reject_long_keys(values, columns["value"], rejections)
        elif self._id:
            rejections.add(ids.is_null(), columns[self._id], "is not an id")
        return pl.DataFrame({"line": lines, "id": ids, "entity_type": types, "entity_value": values})

    def _known_at(self, own: TimeColumn | None, columns: dict[str, pl.Series], rejections: Rejections) -> pl.Expr:
        for spec in (own, self._usual_time):
            if spec and spec.column in columns:
                times = self._times.read(columns, spec, rejections, required=False)
                reject_future(times, columns[spec.column], rejections)
                return pl.lit(times)
        return pl.lit(None, pl.Int64)

    def _first_present(self, *names: str | None) -> str | None:
        return next((name for name in names if name in self.positions), None)
