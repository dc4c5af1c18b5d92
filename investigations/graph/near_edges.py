"""A graph's near links: a value that is alike to an earlier one in the graph has an edge to it. Keys aren't drawn."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from graphml.data.cards import display_value
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from graphml.identity.kinds import why_alike
from scoring.events.entities import entity_values

MOST_PAIRS = 5  # that an edge names
MOST_ROWS_ALIKE = 50  # that an entity's graph brings of the values that are alike

_PAIRS = {"target": pl.Int64, "first": pl.Int64, "near_kind": pl.String}


def near_pairs(queries: HistoryQueries, rows: Ints) -> pl.DataFrame:
    """Each value (`target`) that isn't the `first` on these rows to have its key, by its closest such `near_kind`."""
    history = queries.history
    cells = history.entities[queries.by_time(rows)]
    uses = [
        pl.DataFrame({"key": cells[:, near], "target": cells[:, written]})
        .with_row_index()
        .with_columns(near_kind=pl.lit(queries.links[near].near_kind), is_hint=queries.links[near].is_hint)
        for near, written in history.schema.near_links.items()
    ]
    if not uses:
        return pl.DataFrame(schema=_PAIRS)
    return (
        pl.concat(uses)
        .filter(pl.col("key") != NO_ENTITY)
        .sort("is_hint", "index", maintain_order=True)
        .with_columns(first=pl.col("target").first().over("key"))
        .filter(pl.col("target") != pl.col("first"))
        .unique("target", keep="first", maintain_order=True)
        .select(pl.col(name).cast(kind) for name, kind in _PAIRS.items())
    )


def rows_alike(queries: HistoryQueries, entity: int) -> Ints:
    """The newest rows that have another spelling of a value. A hint or a hub brings none."""
    history, found = queries.history, [np.zeros(0, np.int64)]
    own = queries.rows_by_link(entity)
    for near, written in history.schema.near_links.items():
        key = history.entities.item(own[written][-1], near) if written in own else NO_ENTITY
        if key != NO_ENTITY and not queries.links[near].is_hint and not queries.is_hub(key):
            rows = queries.rows(key).newest(MOST_ROWS_ALIKE + queries.count(entity))
            found.append(rows[(history.entities[rows] != entity).all(axis=1)][-MOST_ROWS_ALIKE:])
    return np.concatenate(found)


def near_ties(ties: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """The uses of values that are alike to an earlier one."""
    return ties.filter(~pl.col("money")).join(pairs, on="target", maintain_order="left")


def near_edges(
    uses: pl.DataFrame, drawn_as: Mapping[int, str], drawn: Collection[str], summary: Mapping[str, pl.Expr]
) -> list[dict[str, Any]]:
    """`drawn_as` has the id of the node that each value is drawn as, or is folded into."""
    start, end = (
        pl.col(name).replace_strict(drawn_as, default=None, return_dtype=pl.String) for name in ("target", "first")
    )
    edges = (
        uses.with_columns(start=start, end=end)
        .filter(pl.col("start").is_in(list(drawn)), pl.col("end").is_in(list(drawn)), pl.col("start") != pl.col("end"))
        .with_columns(
            pairs=pl.struct("target", "first", "near_kind").unique(maintain_order=True).implode().over("start", "end")
        )
        .unique(["start", "end", "row"], maintain_order=True)
        .group_by("start", "end")
        .agg(**summary, pairs=pl.col("pairs").first())
        .with_columns(id=pl.concat_str(pl.lit("near"), "start", "end", separator=":"), kind=pl.lit("near"), minor=False)
        .rename({"start": "source", "end": "target"})
        .sort("id")
        .to_dicts()
    )
    texts = entity_values(
        pair[end] for edge in edges for pair in edge["pairs"][:MOST_PAIRS] for end in ("target", "first")
    )
    for edge in edges:
        pairs = edge.pop("pairs")
        edge["alike"] = [_described(texts, **pair) for pair in pairs[:MOST_PAIRS]]
        edge["more_alike"] = len(pairs) - len(edge["alike"])
    return edges


def _described(texts: Mapping[int, str], target: int, first: int, near_kind: str) -> dict[str, Any]:
    return {
        "entities": [target, first],
        "names": [display_value(texts[target]), display_value(texts[first])],
        "kind": near_kind,
        "why": why_alike(near_kind, texts[target], texts[first]),
    }
