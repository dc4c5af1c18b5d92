"""The storing of a file's entities ahead of its rows, millions at a time, so that they arrive in sorted order."""

import json
from collections.abc import Callable, Iterator, Sequence

import polars as pl

from graphml.history.schema import Link
from scoring.events.entities import find_or_store_entities
from scoring.events.near_keys import KindsByType, store_many_keys
from scoring.imports.staging import StagedFile

CELLS_IN_MEMORY = 16_000_000


def stored_links(
    file: StagedFile, links: Sequence[Link], keyed: KindsByType, on_chunk: Callable[[], None]
) -> Iterator[pl.Series]:
    """For each of the file's batches, `Transaction.entities` as JSON on the rows that were new when it was checked."""
    batches = file.columns_of_new_rows(["number", *(f"entity:{link.key}" for link in links), "time"])
    pairs = [pl.lit(f"{json.dumps(link.name)}:") + pl.nth(at).cast(pl.String) for at, link in enumerate(links, 1)]
    inside = pl.concat_str(pairs, separator=",", ignore_nulls=True) if pairs else pl.repeat("", pl.len())
    entities = pl.when(pl.col("number").is_not_null()).then(pl.lit("{") + inside + pl.lit("}"))
    for group in _groups(batches):
        ids, start = _with_ids(pl.concat(group), links, keyed, on_chunk), 0
        for rows in group:
            yield ids.slice(start, rows.height).select(entities).to_series()
            start += rows.height


def _groups(batches: Iterator[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    group, cells = [], 0
    for rows in batches:
        group.append(rows)
        if (cells := cells + rows.height * rows.width) >= CELLS_IN_MEMORY:
            yield group
            group, cells = [], 0
    if group:
        yield group


def _with_ids(
    rows: pl.DataFrame, links: Sequence[Link], keyed: KindsByType, on_chunk: Callable[[], None]
) -> pl.DataFrame:
    for entity_type in sorted({link.type for link in links}):
        names = [f"entity:{link.key}" for link in links if link.type == entity_type]
        values = pl.concat(rows[name] for name in names)
        ids = find_or_store_entities(entity_type, values, on_chunk)
        if entity_type in keyed:
            uses = pl.concat([rows.select("time", "number")] * len(names)).with_columns(id=ids, text=values)
            firsts = (
                uses.drop_nulls()
                .sort("time", "number", maintain_order=True)
                .unique("id", keep="first", maintain_order=True)
            )
            store_many_keys(keyed, firsts.select("id", pl.lit(entity_type).alias("type"), "text"), on_chunk)
        rows = rows.with_columns(ids.slice(at * rows.height, rows.height).alias(name) for at, name in enumerate(names))
    return rows
