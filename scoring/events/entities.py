"""Finding and storing entities by value. Their ids have no gaps, since the history's arrays are sized by them."""

from collections.abc import Callable, Collection, Iterable, Mapping

import polars as pl

from scoring.db import bulk_sql
from scoring.db.write_lock import give_way
from scoring.events.log import locked_log
from scoring.models import Entity

ENTITIES_PER_CHUNK = 10_000
# A subquery, so that no planner scans a type's values, whatever its statistics say in the middle of an import.
_ID_OF_LISTED = "SELECT id FROM scoring_entity WHERE type = %s AND value = listed.value"


def entity_values(ids: Iterable[int]) -> dict[int, str]:
    return dict(bulk_sql.fetch_in("SELECT id, value FROM scoring_entity", "id", set(ids)))


class EntityValues(dict[int, str]):
    """Entities' values by id. Those given are read in one query, and any other when it is first asked for."""

    def __init__(self, ids: Iterable[int]) -> None:
        super().__init__(entity_values(ids))

    def __missing__(self, entity: int) -> str:
        return self.setdefault(entity, entity_values([entity])[entity])


def find_entities(entity_type: str, values: pl.Series) -> pl.Series:
    """Each value's id, or null if it is null or not stored."""
    return _by_chunk(values, lambda chunk: _ids(entity_type, chunk))


def find_or_store_entities(
    entity_type: str, values: pl.Series, on_chunk: Callable[[], None] = lambda: None
) -> pl.Series:
    """As `find_entities`, but new values are stored, in as many transactions as that takes."""

    def ids_of(chunk: pl.Series) -> pl.Series:
        on_chunk()
        last, ids = _last_id(), _ids(entity_type, chunk)
        if not ids.has_nulls():
            return ids
        give_way()
        with locked_log():
            if (newest := _last_id()) != last:
                ids = _ids(entity_type, chunk)
            is_new = ids.is_null()
            ids = ids.fill_null(is_new.cum_sum().cast(pl.Int64) + newest)
            bulk_sql.insert(Entity, pl.select(id=ids, type=pl.lit(entity_type), value=chunk).filter(is_new))
        return ids

    return _by_chunk(values, ids_of)


def store_entities(values: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
    """For each type, the ids of a few values, which are stored if they are new. Call it with the log locked."""
    found = _find(values)
    new = [(kind, value) for kind in values for value in sorted(values[kind]) if value not in found[kind]]
    if new:
        first = _last_id() + 1
        ids = range(first, first + len(new))
        types, texts = zip(*new, strict=True)
        bulk_sql.insert_lists(Entity, {"id": ids, "type": types, "value": texts})
        for entity_id, (kind, value) in zip(ids, new, strict=True):
            found[kind][value] = entity_id
    return found


def _by_chunk(values: pl.Series, ids_of: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """In sorted order, neighbours share a page of each index. In any other, a large table costs two pages a value."""
    distinct = values.drop_nulls().unique().sort()
    ids = pl.concat([pl.Series(dtype=pl.Int64), *map(ids_of, bulk_sql.in_chunks(distinct, ENTITIES_PER_CHUNK))])
    return values.replace_strict(distinct, ids, default=None, return_dtype=pl.Int64)


def _ids(entity_type: str, values: pl.Series) -> pl.Series:
    source, param = bulk_sql.text_table(values.to_list())
    rows = bulk_sql.fetch(f"SELECT ({_ID_OF_LISTED}) FROM {source} ORDER BY listed.key", [entity_type, param])
    return pl.Series([entity_id for (entity_id,) in rows], dtype=pl.Int64)


def _last_id() -> int:
    return int(bulk_sql.fetch("SELECT coalesce(max(id), 0) FROM scoring_entity", [])[0][0])


def _find(values: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {kind: {} for kind in values}
    queries, params = [], []
    for kind in filter(values.get, values):
        source, param = bulk_sql.text_table(sorted(values[kind]))
        queries.append(f"SELECT CAST(%s AS text), listed.value, ({_ID_OF_LISTED}) FROM {source}")
        params += [kind, kind, param]
    for kind, value, entity_id in bulk_sql.fetch(" UNION ALL ".join(queries), params) if queries else ():
        if entity_id is not None:
            found[kind][value] = entity_id
    return found
