"""Moves many rows between Polars and the database. The ORM's row objects would take ten times as long."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from django.db import connection, models

Types = Mapping[str, Any]

ROWS_PER_STATEMENT = 250


def insert(model: type[models.Model], rows: pl.DataFrame) -> None:
    """Insert rows whose columns are named as in the table. Times are Datetime columns in UTC, JSON is text."""
    if rows.is_empty():
        return
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, rows.columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows.write_csv(include_header=False, datetime_format="%Y-%m-%d %H:%M:%S%.6f+00"))
        else:
            _insert_in_sqlite(cursor.cursor, target, rows)


def fetch(sql: str, params: Sequence[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def select(sql: str, params: Sequence[Any], types: Types) -> pl.DataFrame:
    """Run a query whose columns are those of `types`. An Int64 column may come from `micros`."""
    rows = fetch(sql, params)
    columns = zip(*rows, strict=True) if rows else [()] * len(types)
    return pl.DataFrame([_series(name, types[name], values) for name, values in zip(types, columns, strict=True)])


def among(column: str, values: pl.Series) -> tuple[str, Any]:
    """A condition that the column is one of any number of values, and its one parameter."""
    if connection.vendor == "postgresql":
        return f"{column} = ANY(%s::{'text' if values.dtype == pl.String else 'bigint'}[])", values.to_list()
    return f"{column} IN (SELECT value FROM json_each(%s))", json.dumps(values.to_list())


def micros(column: str) -> str:
    """SQL that reads a time column as microseconds since 1970."""
    if connection.vendor == "postgresql":
        return f"(extract(epoch FROM {column}) * 1000000)::bigint"
    return f"strftime('%%s', substr({column}, 1, 19)) * 1000000 + CAST(substr({column}, 21) AS integer)"


def as_time(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Datetime("us"))


def _insert_in_sqlite(cursor: sqlite3.Cursor, target: str, rows: pl.DataFrame) -> None:
    # SQLite compares times as text, so they are spelt just as Django spells them.
    times = pl.col(pl.Datetime).dt.to_string("%Y-%m-%d %H:%M:%S%.6f").str.strip_suffix(".000000")
    # Python binds a bool by way of its slow adapters, and an int directly.
    rows = rows.with_columns(times, pl.col(pl.Boolean).cast(pl.Int8))
    cells: list[Any] = [None] * (rows.height * rows.width)
    for place, column in enumerate(rows):
        cells[place :: rows.width] = column.to_list()
    marks, step = f"({','.join('?' * rows.width)})", ROWS_PER_STATEMENT * rows.width
    for start in range(0, len(cells), step):
        some = cells[start : start + step]
        cursor.execute(f"INSERT INTO {target} VALUES {','.join([marks] * (len(some) // rows.width))}", some)


def _series(name: str, dtype: Any, values: Sequence[Any]) -> pl.Series:
    if dtype == pl.Boolean:  # SQLite gives 0 and 1 or booleans, depending on the query
        values = [None if value is None else bool(value) for value in values]
    return pl.Series(name, values, dtype)
