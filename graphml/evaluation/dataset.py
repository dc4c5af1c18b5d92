"""A whole file in memory, indexed as the database's log would be."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.mapping import Mapping
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from graphml.evaluation.compact_rows import UNDATED, Arrays, compact_batches
from graphml.history.events import LABEL, NO_ENTITY, UNKNOWN, Events, Facts, Floats, Ints, Transactions
from graphml.history.index import History
from graphml.history.schema import Schema
from graphml.memory import return_freed_memory
from graphml.models.column_encoder import PREFIX
from graphml.progress import Progress, silent

EVENTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Dataset:
    """A file's accepted rows and their history. A transaction's seq is its place among them, from 1."""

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
    batches = read_transactions(path, mapping, secrets.token_bytes(32), progress, with_present_score=True)
    rows, kept, facts, rejected = compact_batches(batches, schema, path.name)
    originals = _originals(path, rows, kept["id"]) if mapping.id else np.arange(len(kept))
    is_first = originals == np.arange(len(kept))
    # A row sent again counts once, and its labels and outcomes add to those of the first.
    facts["target"] = np.cumsum(is_first)[originals][rows["number"].searchsorted(facts.pop("number"))]
    if not is_first.all():
        rows, kept = {name: each[is_first] for name, each in rows.items()}, kept.filter(is_first)

    undated, undated_labels = facts["known_at"] == UNDATED, np.full(len(kept), UNKNOWN, np.int8)
    labels = undated & (facts["channel"] == LABEL)
    undated_labels[facts["target"][labels] - 1] = facts["value"][labels]
    ids = kept["id"] if mapping.id else pl.Series("id", rows["number"]).cast(pl.String)
    present_scores = kept["present_score"].to_numpy() if "present_score" in kept.columns else None
    _number_by_first_use(rows["entities"], rows["time"], schema)
    events, history = _events(rows, kept["base_amount"], facts), History(schema)
    del rows, facts, originals  # they go before the index needs the room
    return_freed_memory()
    history.extend(events)
    features = kept.select(pl.selectors.starts_with(PREFIX))
    return Dataset(
        history, ids, kept["base_amount"], features, rejected, int(undated.sum()), undated_labels, present_scores
    )


def _events(rows: Arrays, amounts: pl.Series, facts: Arrays) -> Iterator[Events]:
    for first in range(0, len(amounts), EVENTS_AT_ONCE):
        part = slice(first, first + EVENTS_AT_ONCE)
        time, result, entities = (rows[name][part] for name in ("time", "result", "entities"))
        yield Events(Transactions(first + 1 + np.arange(len(time)), time, amounts[part].to_numpy(), result, entities))
    rows.clear()
    last_seq = len(amounts)
    for first in range(0, len(facts["target"]), EVENTS_AT_ONCE):
        dated = first + np.flatnonzero(facts["known_at"][first : first + EVENTS_AT_ONCE] != UNDATED)
        seqs = last_seq + 1 + np.arange(len(dated))
        yield Events(facts=Facts(seqs, **{name: each[dated] for name, each in facts.items()}))
        last_seq += len(dated)


def _originals(path: Path, rows: Arrays, ids: pl.Series) -> Ints:
    """For each row, the first that has its id."""
    hashes = np.sort(rows["id"])
    suspects = np.flatnonzero(pl.Series(rows["id"]).is_in(pl.Series(hashes[1:][hashes[1:] == hashes[:-1]]).implode()))
    repeated = pl.DataFrame({"row": suspects, "id": ids.gather(suspects)})
    originals = np.arange(len(ids))
    originals[suspects] = repeated.select(pl.col("row").first().over("id")).to_series().to_numpy()
    if len(changed := suspects[rows["content"][suspects] != rows["content"][originals[suspects]]]):
        first, second = rows["line"][[originals[changed[0]], changed[0]]]
        raise InputError(f"{path.name}: lines {first} and {second} have the same id and different content.")
    return originals


def _number_by_first_use(entities: NDArray[np.int32], times: Ints, schema: Schema) -> None:
    """In place. Networks add up their nodes in this order, so later rows must have no say in it."""
    ranks, taken = np.empty(len(times), np.int64), 0
    ranks[np.argsort(times, kind="stable")] = np.arange(len(times))
    for entity_type in sorted({link.type for link in schema.links}):
        links = [at for at, link in enumerate(schema.links) if link.type == entity_type]
        count = max(int(entities[:, at].max(initial=NO_ENTITY)) for at in links) + 1
        firsts = np.full(count + 1, np.iinfo(np.int64).max)  # NO_ENTITY reads the last
        for side, at in enumerate(links):
            np.minimum.at(firsts, entities[:, at], ranks * len(links) + side)
        numbers = np.full(count + 1, NO_ENTITY, np.int32)
        numbers[np.argsort(firsts[:count])] = np.arange(taken, taken + count)
        for at in links:
            entities[:, at] = numbers[entities[:, at]]
        taken += count
