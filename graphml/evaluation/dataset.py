"""A whole file in memory, indexed as the database's log would be."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.mapping import Mapping
from graphml.data.reading import Batch, read_transactions
from graphml.errors import InputError
from graphml.history.events import LABEL, NO_ENTITY, UNKNOWN, Facts, Floats, Ints, Transactions, channels_by_name
from graphml.history.index import Events, History
from graphml.history.schema import Schema
from graphml.models.columns import PREFIX
from graphml.progress import Progress, silent

EVENTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Dataset:
    """A transaction's seq is its place among the accepted rows, from 1."""

    history: History
    ids: pl.Series
    amounts: pl.Series  # in the base currency
    features: pl.DataFrame  # as String or Categorical
    rejected: pl.DataFrame
    undated: int  # labels and outcomes whose time is blank
    undated_labels: NDArray[np.int8]  # labels whose time is blank, which the history doesn't hold
    present_scores: Floats | None  # NaN where blank

    def columns(self, seqs: Ints) -> pl.DataFrame:
        return self.features[seqs - 1].cast(pl.String) if self.features.width else self.features


def read_dataset(path: Path, mapping: Mapping, progress: Progress = silent) -> Dataset:
    schema = mapping.graph_schema
    # Nothing here outlives the run, so card numbers are hashed with a key that nobody has.
    card_key = secrets.token_bytes(32)
    rows, facts, rejected = _gathered(
        read_transactions(path, mapping, card_key, progress, with_present_score=True), schema
    )
    if mapping.id:
        rows, facts = _without_repeats(path, rows, facts)

    numbers = rows["number"].to_numpy()
    facts = facts.with_columns(number=np.searchsorted(numbers, facts["number"].to_numpy()) + 1).rename(
        {"number": "target"}
    )
    undated, facts = facts.filter(pl.col("known_at").is_null()), facts.drop_nulls("known_at")
    labels, undated_labels = undated.filter(channel=LABEL), np.full(len(rows), UNKNOWN, np.int8)
    undated_labels[labels["target"].to_numpy() - 1] = labels["value"].to_numpy()

    ids, amounts = rows["id"] if mapping.id else rows["number"].cast(pl.String).alias("id"), rows["base_amount"]
    features = rows.select(pl.selectors.starts_with(PREFIX))
    present_scores = rows["present_score"].to_numpy() if "present_score" in rows.columns else None
    events = _events(rows.select("time", "base_amount", "completed"), _number_entities(rows, schema), facts)
    del rows, facts, numbers  # they go before the index needs the room
    history = History(schema)
    history.extend(events)
    return Dataset(history, ids, amounts, features, rejected, len(undated), undated_labels, present_scores)


def _gathered(batches: Iterable[Batch], schema: Schema) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The rows, the facts and the rejections."""
    channel = pl.col("name").replace_strict(channels_by_name(schema.outcomes), return_dtype=pl.Int8)
    rows, facts, rejected = [], [], []
    for batch in _compacted(batches):
        both = pl.concat((batch.facts, batch.undated), how="diagonal")
        facts.append(both.select("number", "known_at", channel=channel, value=pl.col("bad").cast(pl.Int8)))
        rows.append(batch.rows)
        rejected.append(batch.rejected)
    return pl.concat(rows), pl.concat(facts), pl.concat(rejected)


def _events(rows: pl.DataFrame, entities: NDArray[np.int32], facts: pl.DataFrame) -> Iterator[Events]:
    for first in range(0, len(rows), EVENTS_AT_ONCE):
        time, amount, completed = (column.to_numpy() for column in rows.slice(first, EVENTS_AT_ONCE))
        places = np.arange(first, first + len(time))
        yield Transactions(places + 1, time, amount, completed, entities[places]), None
    for first in range(0, len(facts), EVENTS_AT_ONCE):
        some = facts.slice(first, EVENTS_AT_ONCE)
        yield None, Facts(np.arange(len(some)) + first + len(rows) + 1, **{each.name: each.to_numpy() for each in some})


def _compacted(batches: Iterable[Batch]) -> Iterator[Batch]:
    """A Categorical takes 4 bytes a cell where text takes 16 or more, but costs extra if its values seldom repeat."""
    repetitive = None
    for batch in batches:
        if repetitive is None:
            features = batch.rows.select(pl.selectors.starts_with(PREFIX))
            repetitive = [column.name for column in features if column.n_unique() <= len(column) / 2]
        rows = batch.rows.cast(dict.fromkeys(repetitive, pl.Categorical()))
        # Copied, since a column that stays text is a slice of all the features' text and would keep that alive.
        yield replace(batch, rows=rows[np.arange(len(rows))])


def _without_repeats(path: Path, rows: pl.DataFrame, facts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row sent again counts once, and its labels and outcomes add to those of the first."""
    repeated = rows.filter(pl.col("id").is_duplicated())
    if repeated.is_empty():
        return rows, facts
    content = pl.selectors.exclude("number", "line", "present_score")
    distinct = repeated.unique(content, keep="first", maintain_order=True)
    conflicts = distinct.filter(pl.col("id").is_duplicated())
    if len(conflicts):
        first, second = conflicts.filter(pl.col("id") == conflicts["id"][0])["line"][:2]
        raise InputError(f"{path.name}: lines {first} and {second} have the same id and different content.")
    originals = repeated.select(pl.col("number").first().over("id")).to_series()
    facts = facts.with_columns(pl.col("number").replace(repeated["number"], originals))
    return rows.filter(pl.col("id").is_first_distinct()), facts


def _number_entities(rows: pl.DataFrame, schema: Schema) -> NDArray[np.int32]:
    """In the order of first use. Networks add up their nodes in this order, so later rows must have no say in it."""
    entities = np.empty((len(rows), len(schema.links)), np.int32)
    by_time, taken = np.argsort(rows["time"].to_numpy(), kind="stable"), 0
    for entity_type in sorted({link.type for link in schema.links}):
        columns = {at: rows[f"entity:{link.name}"] for at, link in enumerate(schema.links) if link.type == entity_type}
        row_by_row = (by_time[:, None] + len(rows) * np.arange(len(columns))).ravel()
        values = pl.concat(columns.values()).gather(row_by_row).drop_nulls().unique(maintain_order=True)
        for at, column in columns.items():
            numbers = column.cast(pl.Enum(values)).to_physical().cast(pl.Int64) + taken
            entities[:, at] = numbers.fill_null(NO_ENTITY).to_numpy()
        taken += len(values)
    return entities
