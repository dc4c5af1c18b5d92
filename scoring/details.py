"""Names, addresses and the like of payers and payees. Each field keeps the value of its latest transaction."""

from collections.abc import Collection
from typing import Any

import polars as pl

from graphml.data.mapping import Mapping
from scoring import tables
from scoring.entities import find_entities
from scoring.log import locked_log
from scoring.models import EntityDetails

ENTITIES_PER_CHUNK = 2_000


def details_of(entity_ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Entities with no details are left out."""
    return {pk: {field: text for field, (_, text) in values.items()} for pk, values in _stored(entity_ids).items()}


def store_details(rows: pl.DataFrame, mapping: Mapping) -> None:
    """Take in the `detail:` columns of rows that were read and stored. A blank never replaces a value."""
    for link, fields in mapping.subjects.items():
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
        for chunk in newest.iter_slices(ENTITIES_PER_CHUNK):
            _merge(mapping.entities[link].type, chunk)


def _merge(entity_type: str, newest: pl.DataFrame) -> None:
    ids = find_entities(entity_type, newest["entity"].to_list())
    with locked_log():
        stored, changed = _stored(ids.values()), []
        for entity, fields, times, texts in newest.filter(pl.col("entity").is_in(list(ids))).iter_rows():
            old = stored.get(ids[entity], {})
            new = old | {
                field: [time, text]
                for field, time, text in zip(fields, times, texts, strict=True)
                if field not in old or old[field][0] <= time
            }
            if new != old:
                changed.append(EntityDetails(entity_id=ids[entity], values=new))
        EntityDetails.objects.bulk_create(
            changed, update_conflicts=True, update_fields=["values"], unique_fields=["entity"]
        )


def _stored(entity_ids: Collection[int]) -> dict[int, dict[str, list[Any]]]:
    condition, param = tables.among("entity_id", pl.Series(list(entity_ids), dtype=pl.Int64))
    found = EntityDetails.objects.raw(f"SELECT * FROM scoring_entitydetails WHERE {condition}", [param])
    return {each.entity_id: each.values for each in found}
