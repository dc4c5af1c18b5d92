"""Any model's rows as JSON lines that read the same in SQLite and PostgreSQL, a megabyte or a row at a time."""

import base64
import json
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

from django.db import connection, models
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast

from ringtrace.backup.archive import PIECE
from scoring import tables

Model = type[models.Model]

# Stored as the backup spells them. Times are in UTC, and JSON is text, so that null stays apart from NULL.
_TAKEN_AS_SPELT = (
    models.BooleanField,
    models.CharField,
    models.DateTimeField,
    models.FloatField,
    models.IntegerField,
    models.JSONField,
    models.TextField,
)


def models_of(state: ProjectState) -> dict[str, Model]:
    """By table, and as some migrations left them, which may not be as today's code has them."""
    found = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def fields_of(model: Model) -> dict[str, Any]:
    """By column."""
    return {str(field.column): field for field in model._meta.local_fields if not field.generated}


def dump(model: Model) -> Iterator[list[bytes]]:
    """Batches of lines, in the order of the primary key."""
    columns = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields_of(model).values()
    ]
    compiler = model._base_manager.order_by("pk").values_list(*columns).query.get_compiler(connection=connection)
    encode = json.JSONEncoder(default=_spell, separators=(",", ":"), check_circular=False).encode
    lines: list[bytes] = []
    size = 0
    for row in compiler.results_iter([_one_by_one(*compiler.as_sql())]):
        lines.append(f"{encode(row)}\n".encode())
        if (size := size + len(lines[-1])) > PIECE:
            yield lines
            lines, size = [], 0
    yield lines


def load(model: Model, columns: list[str], file: IO[bytes]) -> Iterator[int]:
    """Insert the file's rows, yielding the number in each batch."""
    fields = fields_of(model)
    readers = {column: reader for column in columns if (reader := _reader(fields[column]))}
    while lines := file.readlines(PIECE):
        rows = json.loads(b"[" + b",".join(lines) + b"]")
        cells: dict[str, Any] = dict(zip(columns, zip(*rows, strict=True), strict=True))
        for column, read in readers.items():
            cells[column] = [None if cell is None else read(cell) for cell in cells[column]]
        tables.insert_lists(model, cells)
        yield len(rows)


def last_id(model: Model) -> int:
    if (field := model._meta.auto_field) is None:
        return 0
    table, highest = model._meta.db_table, model._base_manager.aggregate(id=models.Max("pk", default=0))["id"]
    if connection.vendor == "sqlite":
        given = tables.fetch("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
    else:
        given = tables.fetch("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, field.column])
    return int(max(highest, given[0][0] or 0))


def set_last_id(model: Model, number: int) -> None:
    if (field := model._meta.auto_field) is None or not number:
        return
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        tables.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        tables.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, number])
    else:
        tables.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, field.column, number])


def _one_by_one(sql: str, params: Any) -> Iterator[Any]:
    """Django's own iterator fetches a fixed number of rows, and one row may hold an attachment."""
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            yield from cursor.cursor.stream(sql, params)
        else:
            yield from cursor.cursor.execute(sql, params)


def _spell(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix("+00:00")  # SQLite compares times as text, and this is Django's spelling there
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def _reader(field: Any) -> Callable[[Any], Any] | None:
    while field.is_relation:
        field = field.target_field
    if isinstance(field, _TAKEN_AS_SPELT):
        return None
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return lambda cell: field.get_db_prep_value(field.to_python(cell), connection)
