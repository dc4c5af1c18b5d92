"""Queries about any number of rows."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from django.db import connection, models
from django.db.models.expressions import RawSQL

QUERY_SIZE = 5000
Item = TypeVar("Item")


def in_chunks(items: Iterable[Item]) -> Iterator[Sequence[Item]]:
    """Pieces small enough for a query's parameters."""
    whole = list(items)
    return (whole[start : start + QUERY_SIZE] for start in range(0, len(whole), QUERY_SIZE))


def among(ids: Iterable[int]) -> RawSQL:
    """For `__in`: any number of ids as one parameter."""
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [list(ids)])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(ids))])


def update_each(model: type[models.Model], changes: Mapping[int, Mapping[str, Any]]) -> None:
    """New values of the same fields, by id. `bulk_update` spends a millisecond a row on building its SQL."""
    if not changes:
        return
    by_name = {field.name: field for field in model._meta.fields}
    fields = [by_name[name] for name in next(iter(changes.values()))]
    sql = f"UPDATE {model._meta.db_table} SET {', '.join(f'{field.column} = %s' for field in fields)} WHERE id = %s"
    with connection.cursor() as cursor:
        database = cursor.db
        rows = [[*(f.get_db_prep_save(new[f.name], database) for f in fields), pk] for pk, new in changes.items()]
        cursor.executemany(sql, rows)
