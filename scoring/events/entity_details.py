"""Names, addresses and the like of payers and payees. Each field keeps the value of its latest transaction."""

import json
from collections.abc import Collection
from typing import Any

import polars as pl

from graphml.clock import to_micros
from graphml.data.mapping import Mapping
from scoring.db import bulk_sql
from scoring.db.write_lock import give_way
from scoring.events.entities import find_entities
from scoring.events.log import locked_log
from scoring.models import EntityDetails, Transaction

ENTITIES_PER_CHUNK = 2_000


def details_of(entity_ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Entities with no details are left out."""
    return {pk: {field: text for field, (_, text) in values.items()} for pk, values in _stored(entity_ids).items()}


def store_details(rows: pl.DataFrame, mapping: Mapping) -> None:
    """Take in the `detail:` columns of rows that were read and stored. A blank never replaces a value."""
    for link, fields in mapping.detail_fields().items():
        columns = {f"detail:{link}:{field}": field for field in fields}
        newest = (
            rows.select("time", pl.selectors.by_name(columns), entity=pl.selectors.by_name(f"entity:{link}"))
            .unpivot(index=["entity", "time"], variable_name="field")
            .drop_nulls()
            .sort("time", maintain_order=True)
            .unique(["entity", "field"], keep="last")
            .group_by("entity")
            .agg(pl.col("field").replace_strict(columns), "time", "value")
        )
        newest = newest.with_columns(entity=find_entities(mapping.entities[link].type, newest["entity"]))
        for chunk in newest.drop_nulls("entity").sort("entity").iter_slices(ENTITIES_PER_CHUNK):
            _merge(chunk)


def forget_details(seqs: Collection[int]) -> None:
    """Drop the values that these transactions gave, since a report must not name someone by a row that was voided."""
    rows = Transaction.with_voided.filter(seq__in=seqs).values_list("time", "entities")
    given = {(entity, to_micros(time)) for time, links in rows for entity in links.values()}
    stored = _stored({entity for entity, _ in given})
    kept = {
        entity: {field: value for field, value in values.items() if (entity, value[0]) not in given}
        for entity, values in stored.items()
    }
    _replace({entity: values for entity, values in kept.items() if values != stored[entity]})


def _merge(newest: pl.DataFrame) -> None:
    give_way()
    with locked_log():
        stored, changed = _stored(newest["entity"].to_list()), {}
        for entity_id, fields, times, texts in newest.iter_rows():
            old = stored.get(entity_id, {})
            new = old | {
                field: [time, text]
                for field, time, text in zip(fields, times, texts, strict=True)
                if field not in old or old[field][0] <= time
            }
            if new != old:
                changed[entity_id] = new
        _replace(changed)


def _replace(details: dict[int, dict[str, list[Any]]]) -> None:
    condition, param = bulk_sql.in_condition("entity_id", list(details))
    bulk_sql.execute(f"DELETE FROM scoring_entitydetails WHERE {condition}", [param])
    texts = list(map(json.dumps, details.values()))
    bulk_sql.insert_lists(EntityDetails, {"entity_id": list(details), "values": texts})


def _stored(entity_ids: Collection[int]) -> dict[int, dict[str, list[Any]]]:
    sql = 'SELECT entity_id, CAST("values" AS text) FROM scoring_entitydetails'
    return {entity_id: json.loads(values) for entity_id, values in bulk_sql.fetch_in(sql, "entity_id", entity_ids)}
