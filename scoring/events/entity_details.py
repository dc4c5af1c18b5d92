"""The profile fields that rows give by the mapping's `[subjects]`. Each keeps the value of its latest row."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from graphml.clock import to_micros
from graphml.data.mapping import Mapping
from scoring.db.write_lock import give_way
from scoring.events.entities import find_entities
from scoring.events.log import locked_log
from scoring.models import Transaction
from scoring.profiles.store import StoredProfile, save_profiles, stored_profiles

ENTITIES_PER_CHUNK = 2_000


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
    stored, kept = stored_profiles({entity for entity, _ in given}), {}
    for entity, profile in stored.items():
        values = {field: value for field, value in profile.from_rows.items() if (entity, value[0]) not in given}
        kept[entity] = replace(profile, from_rows=values)
    save_profiles(kept, stored)


def _merge(newest: pl.DataFrame) -> None:
    give_way()
    with locked_log():
        stored, merged = stored_profiles(newest["entity"].to_list()), {}
        for entity_id, fields, times, texts in newest.iter_rows():
            profile = stored.get(entity_id) or StoredProfile()
            old = profile.from_rows
            new = {
                field: [time, text]
                for field, time, text in zip(fields, times, texts, strict=True)
                if field not in old or old[field][0] <= time
            }
            merged[entity_id] = StoredProfile(old | new, profile.updates)
        save_profiles(merged, stored)
