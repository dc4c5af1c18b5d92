"""A file's batches, boiled down to about 120 bytes a row as they are read. Their text would take ten times that.

What is dropped later is kept in NumPy's arrays, whose memory goes back to the system at once. Polars keeps its own.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.transaction_reader import TransactionBatch
from graphml.history.events import NO_ENTITY, RESULTS, channels_by_name
from graphml.history.schema import Schema
from graphml.memory import require_memory
from graphml.models.column_encoder import PREFIX

Arrays = dict[str, NDArray[Any]]
Codes = dict[str, pl.Series]  # by entity type, shared by all sources

UNDATED = np.iinfo(np.int64).min
# The least that a row takes later on. A file that leaves no room for that is refused while it is read.
INDEX_BYTES, TRAINING_BYTES, MOST_TRAINING_BYTES = 150, 1000, 1e9
_NOT_CONTENT = ("number", "line", "present_score")


class CompactRows(NamedTuple):
    # number, line, time, result, hashes of the id and the content, and `entities`: codes within each type
    rows: Arrays
    kept: pl.DataFrame  # id, base_amount, present_score and the features, as String or Categorical
    facts: Arrays  # number, known_at (or UNDATED), channel, value
    rejected: pl.DataFrame


def entity_codes(schema: Schema) -> Codes:
    """Categories keep their codes only while a series of theirs is alive."""
    return {link.type: pl.Series(dtype=pl.Categorical(pl.Categories.random())) for link in schema.written_links}


def compact_batches(
    batches: Iterable[TransactionBatch], schema: Schema, source: str | None, codes: Codes, name: str
) -> CompactRows:
    rows, kept, facts, rejected = [], [], [], []
    repetitive, count = None, 0
    for batch in batches:
        if repetitive is None:
            # A Categorical takes 4 bytes a cell where text takes 16 or more, but costs extra if values seldom repeat.
            features = batch.rows.select(pl.selectors.starts_with(PREFIX))
            repetitive = {each.name: pl.Categorical() for each in features if each.n_unique() <= len(each) / 2}
        lasting = pl.selectors.by_name("id", "base_amount", "present_score", require_all=False)
        some = batch.rows.select(lasting | pl.selectors.starts_with(PREFIX)).cast(repetitive)  # type: ignore[arg-type]
        # Copied, since a column that stays text is a slice of all the features' text and would keep that alive.
        kept.append(some[np.arange(len(some))])
        rows.append(_rows(batch.rows, schema, source, codes))
        facts.append(_facts(batch, schema))
        rejected.append(batch.rejected)
        count += len(some)
        still_to_come = count * INDEX_BYTES + min(count * TRAINING_BYTES, MOST_TRAINING_BYTES)
        require_memory(f"A backtest of the first {count:,} transactions of {name}", still_to_come)
    return CompactRows(_joined(rows), pl.concat(kept), _joined(facts), pl.concat(rejected))


def _rows(rows: pl.DataFrame, schema: Schema, source: str | None, codes: Codes) -> Arrays:
    entities = np.full((len(rows), len(schema.links)), NO_ENTITY, np.int32)
    for at in schema.link_numbers(source):
        link = schema.links[at]
        if link.near:
            continue
        coded = rows[f"entity:{link.key}"].cast(codes[link.type].dtype).to_physical().cast(pl.Int32)
        entities[:, at] = coded.fill_null(NO_ENTITY).to_numpy()
    hashes = {"id": rows["id"].hash(), "content": rows.drop(_NOT_CONTENT, strict=False).hash_rows()}
    result = pl.col("result").cast(pl.String).replace_strict(RESULTS, return_dtype=pl.Int8)
    return _copied(rows.select("number", "line", "time", result, **hashes)) | {"entities": entities}


def _facts(batch: TransactionBatch, schema: Schema) -> Arrays:
    return _copied(
        pl.concat((batch.facts, batch.undated), how="diagonal").select(
            "number",
            pl.col("known_at").fill_null(UNDATED),
            channel=pl.col("name").replace_strict(channels_by_name(schema.outcomes), return_dtype=pl.Int8),
            value=pl.col("bad").cast(pl.Int8),
        )
    )


def _copied(frame: pl.DataFrame) -> Arrays:
    return {column.name: column.to_numpy().copy() for column in frame}


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
