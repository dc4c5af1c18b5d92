"""Bulk SQL: inserts, updates and reads of any number of rows. The ORM's row objects would take ten times as long."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar, cast

import polars as pl
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from graphml.clock import to_micros

Types = Mapping[str, Any]
Sliceable = TypeVar("Sliceable", bound=Sequence[Any] | pl.Series)

ROWS_PER_STATEMENT = 250
VALUES_PER_QUERY = 5000
FEW_ROWS = 10
SHORT_LIST = 100
_JSON_VALUES = "SELECT value FROM json_each(%s)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC).replace(tzinfo=None)


def insert(model: type[models.Model], rows: pl.DataFrame) -> None:
    """Insert rows whose columns are named as in the table. Times are Datetime columns in UTC, JSON is text."""
    if rows.is_empty():
        return
    if connection.vendor == "postgresql":
        with _copy(model, rows.columns, "(FORMAT csv)") as copy:
            copy.write(rows.write_csv(include_header=False, datetime_format="%Y-%m-%d %H:%M:%S%.6f+00"))
    else:
        times = _as_text(pl.col(pl.Datetime))
        # Python binds a bool by way of its slow adapters, and an int directly.
        insert_lists(model, rows.with_columns(times, pl.col(pl.Boolean).cast(pl.Int8)).to_dict(as_series=False))


def insert_lists(model: type[models.Model], columns: Mapping[str, Sequence[Any]]) -> None:
    """As `insert`, from lists of one length. Times are as `time_text` spells them."""
    width, height = len(columns), len(next(iter(columns.values())))
    if connection.vendor == "postgresql" and height > FEW_ROWS:
        return _copy_rows(model, list(columns), zip(*columns.values(), strict=True))
    cells: list[Any] = [None] * (height * width)
    for place, column in enumerate(columns.values()):
        cells[place::width] = column
    return _insert_cells(model, list(columns), cells)


def insert_rows(model: type[models.Model], columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows, as `insert_lists` does columns."""
    if connection.vendor == "postgresql":
        _copy_rows(model, columns, rows)
    else:
        _insert_cells(model, columns, list(chain.from_iterable(rows)))


def update_each(model: type[models.Model], changes: Mapping[int, Mapping[str, Any]]) -> None:
    """New values of the same fields, by id. `bulk_update` spends a millisecond a row on building its SQL."""
    if not changes:
        return
    by_name = {field.name: field for field in model._meta.fields}
    fields = [by_name[name] for name in next(iter(changes.values()))]
    sql = f"UPDATE {model._meta.db_table} SET {', '.join(f'{field.column} = %s' for field in fields)} WHERE id = %s"
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for each value
    rows = [[*(f.get_db_prep_save(new[f.name], database) for f in fields), pk] for pk, new in changes.items()]
    execute_many(sql, rows)


def time_text(micros: int) -> str:
    """Just as Django spells a time for SQLite. Its connections to PostgreSQL are in UTC."""
    return str(_EPOCH + timedelta(microseconds=micros))


def now_text() -> str:
    return time_text(to_micros(timezone.now()))


def time_texts(micros: Sequence[int]) -> list[str]:
    if len(micros) <= SHORT_LIST:
        return list(map(time_text, micros))
    return pl.select(_as_text(pl.lit(pl.Series(micros, dtype=pl.Int64)).cast(pl.Datetime("us")))).to_series().to_list()


def fetch(sql: str, params: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def fetch_in(query: str, column: str, values: pl.Series | Iterable[int] | Iterable[str], then: str = "") -> list[Any]:
    """The rows of "`query` WHERE `column` IN (`values`) `then`"."""
    condition, param = in_condition(column, values)
    return fetch(f"{query} WHERE {condition} {then}", [param])


def execute(sql: str, params: Sequence[Any] = ()) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def execute_many(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)


def select(sql: str, params: Sequence[Any], types: Types) -> pl.DataFrame:
    """Run a query whose columns are those of `types`. An Int64 column may come from `micros`."""
    return framed(fetch(sql, params), types)


def framed(rows: Sequence[Any], types: Types) -> pl.DataFrame:
    columns = transposed(rows, len(types))
    return pl.DataFrame([_series(name, types[name], values) for name, values in zip(types, columns, strict=True)])


def transposed(rows: Sequence[Any], width: int) -> list[list[Any]]:
    """`zip(*rows)` would make an iterator for each row, and keep the garbage collector busy."""
    return [list(map(itemgetter(place), rows)) for place in range(width)]


def in_chunks(items: Sliceable, size: int = VALUES_PER_QUERY) -> Iterator[Sliceable]:
    return (cast(Sliceable, items[start : start + size]) for start in range(0, len(items), size))


def among(ids: Iterable[int]) -> RawSQL:
    """For the ORM's `__in`: any number of ids as one parameter."""
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [list(ids)])
    return RawSQL(_JSON_VALUES, [json.dumps(list(ids))])


def in_condition(column: str, values: pl.Series | Iterable[int] | Iterable[str]) -> tuple[str, Any]:
    """For raw SQL: a condition that the column is one of any number of values, and its one parameter."""
    listed = values.to_list() if isinstance(values, pl.Series) else list(values)
    if connection.vendor != "postgresql":
        return f"{column} IN ({_JSON_VALUES})", json.dumps(listed)
    if not listed:
        return "%s", False
    kind = "text" if isinstance(listed[0], str) or getattr(values, "dtype", None) == pl.String else "bigint"
    if len(listed) <= SHORT_LIST:
        return f"{column} = ANY(%s::{kind}[])", listed
    # The planner prices each value of an array as a read from disk, and would rather scan millions of rows.
    return f"{column} IN (SELECT json_array_elements_text(%s::json)::{kind})", json.dumps(listed)


def text_table(texts: list[str]) -> tuple[str, str]:
    """A table called `listed` with each text as a `value`, in the order of `key`, and its one parameter."""
    if connection.vendor == "postgresql":
        return "json_array_elements_text(%s::json) WITH ORDINALITY AS listed (value, key)", json.dumps(texts)
    return "json_each(%s) AS listed", json.dumps(texts)


def join_newest(table: str, alias: str, condition: str, most: int) -> str:
    """SQL that joins each row before it to the few rows of a table with the highest ids that meet a condition."""
    newest = f"FROM {table} WHERE {condition} ORDER BY id DESC LIMIT {most}"
    if connection.vendor == "postgresql":
        return f"CROSS JOIN LATERAL (SELECT * {newest}) {alias}"
    return f"CROSS JOIN {table} {alias} ON {alias}.id IN (SELECT id {newest})"


def for_update() -> str:
    """SQL that locks the rows read. In SQLite, a transaction has the whole database to itself."""
    return " FOR UPDATE" if connection.vendor == "postgresql" else ""


def micros(column: str) -> str:
    """SQL that reads a time column as microseconds since 1970."""
    if connection.vendor == "postgresql":
        return f"(extract(epoch FROM {column}) * 1000000)::bigint"
    return f"strftime('%%s', substr({column}, 1, 19)) * 1000000 + CAST(substr({column}, 21) AS integer)"


def as_time(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Datetime("us"))


def _as_text(times: pl.Expr) -> pl.Expr:
    """SQLite compares times as text, so they are spelt just as `time_text` spells them."""
    return times.dt.to_string("%Y-%m-%d %H:%M:%S%.6f").str.strip_suffix(".000000")


def _insert_cells(model: type[models.Model], columns: list[str], cells: list[Any]) -> None:
    width, mark = len(columns), "?" if connection.vendor == "sqlite" else "%s"
    target, marks, step = _target(model, columns), f"({','.join([mark] * width)})", ROWS_PER_STATEMENT * width
    with connection.cursor() as cursor, connection.wrap_database_errors:
        # Django's cursor for SQLite would search each long statement for its own kind of mark.
        run = partial(sqlite3.Cursor.execute, cursor.cursor) if mark == "?" else cursor.execute
        for start in range(0, len(cells), step):
            some = cells[start : start + step]
            run(f"INSERT INTO {target} VALUES {','.join([marks] * (len(some) // width))}", some)


def _copy_rows(model: type[models.Model], columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with _copy(model, columns) as copy:
        for row in rows:
            copy.write_row(row)


def _target(model: type[models.Model], columns: list[str]) -> str:
    return f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"


@contextmanager
def _copy(model: type[models.Model], columns: list[str], options: str = "") -> Iterator[Any]:
    statement = f"COPY {_target(model, columns)} FROM STDIN {options}"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        yield copy


def _series(name: str, dtype: Any, values: Sequence[Any]) -> pl.Series:
    if dtype == pl.Boolean:  # SQLite gives 0 and 1 or booleans, depending on the query
        values = [None if value is None else bool(value) for value in values]
    return pl.Series(name, values, dtype)
