"""Any model's rows as JSON lines that read the same in SQLite and PostgreSQL, a megabyte or a row at a time."""

import base64
import json
from collections.abc import Callable, Iterator
from typing import IO, Any

from django.db import connection, connections, models
from django.db.migrations.state import ProjectState
from django.db.models.functions import Cast
from pydantic_core import from_json, to_json

from ringtrace.backup.archive import PIECE
from scoring.db import bulk_sql
from scoring.fields import MoneyField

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
    """The models by table, and as some migrations left them, which may not be as today's code has them."""
    found = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def fields_of(model: Model) -> dict[str, Any]:
    """A model's stored fields, by column."""
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def dump(model: Model) -> Iterator[list[bytes]]:
    """Batches of lines without their line ends, in the order of the primary key."""
    fields = fields_of(model).values()
    query = model._base_manager.order_by("pk").values_list(*map(_selected, fields)).query
    compiler = query.get_compiler(connection=connection)
    is_plain = all(isinstance(field, MoneyField) or not _reader(field) for field in fields)
    has_files = any(isinstance(field, models.BinaryField) for field in fields)
    encode = json.JSONEncoder(default=_spell, separators=(",", ":"), check_circular=False).encode
    with connection.chunked_cursor() as cursor:
        cursor.execute(*compiler.as_sql())
        wanted = 1  # one row may hold an attachment, so the rows so far say how many fit in a piece
        while rows := cursor.fetchmany(wanted):
            # Django's converters and Python's encoder would take three times as long.
            if is_plain:
                lines = list(map(to_json, rows))
            else:
                lines = [encode(row).encode() for row in compiler.results_iter([rows])]
            yield lines
            fitting = PIECE * len(lines) // sum(map(len, lines))
            wanted = 1 if has_files else min(2 * wanted, fitting + 1)


def load(model: Model, columns: list[str], file: IO[bytes]) -> Iterator[int]:
    """Insert the file's rows, yielding the number in each batch."""
    fields = fields_of(model)
    readers = {place: reader for place, column in enumerate(columns) if (reader := _reader(fields[column]))}
    while piece := file.read(PIECE) + file.readline():
        rows = from_json(b"[" + piece.rstrip().replace(b"\n", b",") + b"]", cache_strings=False)
        for place, read in readers.items():
            for row in rows:
                row[place] = None if row[place] is None else read(row[place])
        bulk_sql.insert_rows(model, columns, rows)
        yield len(rows)


def last_id(model: Model) -> int:
    if (field := model._meta.auto_field) is None:
        return 0
    table, highest = model._meta.db_table, model._base_manager.aggregate(id=models.Max("pk", default=0))["id"]
    if connection.vendor == "sqlite":
        given = bulk_sql.fetch("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
    else:
        given = bulk_sql.fetch("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, field.column])
    return int(max(highest, given[0][0] or 0))


def set_last_id(model: Model, number: int) -> None:
    if (field := model._meta.auto_field) is None or not number:
        return
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        bulk_sql.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        bulk_sql.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, number])
    else:
        bulk_sql.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, field.column, number])


def _selected(field: Any) -> Any:
    """The field, as text where the database can spell it as the backup does."""
    if isinstance(field, models.DateTimeField) and connection.vendor == "postgresql":
        # SQLite compares times as text, and this is Django's spelling there.
        spelt = "replace(to_char(%(expressions)s, 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')"
        return models.Func(field.attname, template=spelt, output_field=models.TextField())
    as_text = isinstance(field, models.DateTimeField | models.JSONField | MoneyField)
    return Cast(field.attname, models.TextField()) if as_text else field.attname


def _spell(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: Any) -> Callable[[Any], Any] | None:
    while field.is_relation:
        field = field.target_field
    if isinstance(field, _TAKEN_AS_SPELT):
        return None
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    database = connections[connection.alias]  # the proxy finds it anew at each use
    return lambda cell: field.get_db_prep_value(field.to_python(cell), database)
