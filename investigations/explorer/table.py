"""The explorer's table and its CSV. Only the rows that are shown are read from the database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.http import StreamingHttpResponse

from accounts import audit
from accounts.models import User
from graphml.clock import to_micros
from graphml.data.cards import display_value
from graphml.expressions.columns import AMOUNT, CURRENCY, ID, LABEL, RESULT, SCORE, TIME, Column, Columns
from graphml.history.events import Ints
from investigations.csv_export import csv_stream
from investigations.explorer.exploration import Exploration
from investigations.explorer.facets import Cell, cells_of, taken
from investigations.sources import current_sources
from scoring.db.bulk_sql import among
from scoring.models import Entity, Transaction
from scoring.sources.names import source_details

ROWS_PER_READ = 2_000
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")  # but not a code with leading zeros, or a long id
_FIELDS = (
    *("seq", "external_id", "time", "amount", "currency", "base_amount", "result", "entities", "features"),
    *("alert_item__alert", "alert_item__alert__state"),
)


@dataclass(frozen=True)
class TableRow:
    seq: int
    time: datetime  # in the mapping's time zone
    amount: Decimal  # in its own currency
    currency: str | None
    alert_id: int | None
    alert_state: str | None
    entities: dict[str, int]  # by link name
    cells: dict[Column, Cell]

    @property
    def id(self) -> str:
        return str(self.cells[ID])


def mapped_columns(columns: Columns) -> list[Column]:
    return [column for column in columns.all if column.origin in ("entity", "feature")]


def table_rows(found: Exploration, places: Ints) -> list[TableRow]:
    """`places` is a part of the exploration's order."""
    seqs, zone, mapped = found.seqs[places].tolist(), ZoneInfo(found.schema.timezone), mapped_columns(found.columns)
    stored = {row["seq"]: row for row in Transaction.with_voided.filter(seq__in=among(seqs)).values(*_FIELDS)}
    entities = Entity.objects.filter(pk__in=among({pk for row in stored.values() for pk in row["entities"].values()}))
    names = dict(entities.values_list("pk", "value"))
    scores, labels = (cells_of(taken(found.values(column), places)) for column in (SCORE, LABEL))
    rows, unnamed = [], current_sources()[found.source.pk].currency
    for seq, score, label in zip(seqs, scores, labels, strict=True):
        row = stored[seq]
        links, features, time = row["entities"], row["features"], row["time"]
        cells: dict[Column, Cell] = {ID: row["external_id"], TIME: float(to_micros(time)), AMOUNT: row["base_amount"]}
        cells |= {CURRENCY: row["currency"], RESULT: row["result"], SCORE: score, LABEL: label}
        for column in mapped:
            is_entity = column.origin == "entity"
            cells[column] = names.get(links.get(column.link)) if is_entity else features.get(column.name) or None
        alert = row["alert_item__alert"], row["alert_item__alert__state"]
        rows.append(
            TableRow(seq, time.astimezone(zone), row["amount"], row["currency"] or unnamed, *alert, links, cells)
        )
    return rows


def export_rows(actor: User, found: Exploration) -> StreamingHttpResponse:
    details = {"when": found.query.when, "transactions": len(found), **source_details(found.source)}
    audit.record(actor, "transactions.exported", None, of="explorer", **details)
    money = ["amount", "currency", "base_amount"] * found.source.moves_money
    header = ["id", "time", *money, "result", "score", "label", "alert"]
    for column in mapped_columns(found.columns):
        header.append(f"{column.name} ({column.origin})" if column.name in header else column.name)
    return csv_stream("transactions.csv" if found.source.is_first else f"{found.source}.csv", header, _lines(found))


def _lines(found: Exploration) -> Iterator[list[object]]:
    mapped = mapped_columns(found.columns)
    for start in range(0, len(found), ROWS_PER_READ):
        for row in table_rows(found, found.order[start : start + ROWS_PER_READ]):
            money = [row.amount, row.currency, row.cells[AMOUNT]] * found.source.moves_money
            own = [row.cells[column] for column in (RESULT, SCORE, LABEL)]
            rest = [_exported(column, row.cells[column]) for column in mapped]
            yield [row.id, row.time, *money, *own, row.alert_id, *rest]


def _exported(column: Column, cell: Cell) -> object:
    if not isinstance(cell, str):
        return cell
    return Decimal(cell) if column.origin == "feature" and _NUMBER.fullmatch(cell) else display_value(cell)
