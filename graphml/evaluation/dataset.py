"""Whole files in memory, one for each source, indexed as the database's log would be."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphml.data.mapping import Mapping, joined_schema
from graphml.data.transaction_reader import read_transactions
from graphml.errors import InputError
from graphml.evaluation.compact_rows import UNDATED, Arrays, CompactRows, compact_batches, entity_codes
from graphml.history.events import LABEL, NO_ENTITY, UNKNOWN, Events, Facts, Floats, Ints, Transactions
from graphml.history.index import History
from graphml.history.layout import party_link, sides_of
from graphml.history.schema import FIRST_SOURCE, Schema
from graphml.identity.near_links import fill_near_links
from graphml.memory import return_freed_memory
from graphml.models.column_encoder import PREFIX
from graphml.progress import Progress, part_of, silent

EVENTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class FurtherSource:
    """A file that is history and is not scored."""

    source: str
    rows: int
    rejected: int
    shared_parties: float | None  # the share of the scored rows whose payer it has too


@dataclass(frozen=True)
class Dataset:
    """A file's accepted rows and their history. A row's seq is its place among them, from 1. Other sources follow."""

    history: History
    ids: pl.Series
    amounts: pl.Series  # in the base currency
    features: pl.DataFrame  # as String or Categorical
    rejected: pl.DataFrame
    undated: int  # labels and outcomes whose time is blank
    undated_labels: NDArray[np.int8]  # labels whose time is blank, which the history doesn't hold
    present_scores: Floats | None  # NaN where blank
    also: tuple[FurtherSource, ...]

    def columns(self, seqs: Ints) -> pl.DataFrame:
        return self.features[seqs - 1].cast(pl.String) if self.features.width else self.features


def read_dataset(
    path: Path, mapping: Mapping, progress: Progress = silent, also: Sequence[tuple[Path, Mapping]] = ()
) -> Dataset:
    """`also` has the file and the mapping of each further source."""
    given = [(path, mapping), *also]
    schema = joined_schema([each for _, each in given])
    # Nothing here outlives the run, so card numbers are hashed with a key that nobody has.
    card_key, codes, files = secrets.token_bytes(32), entity_codes(schema), []
    for at, (file, its_mapping) in enumerate(given):
        own_progress = part_of(progress, at / len(given), (at + 1) / len(given))
        batches = read_transactions(file, its_mapping, card_key, own_progress, with_present_score=not at)
        compact = compact_batches(batches, schema, its_mapping.source, codes, file.name)
        files.append(_without_repeats(file, its_mapping, compact))
    times, tables = ([each.rows[name] for each in files] for name in ("time", "entities"))
    fill_near_links(schema, times, tables, codes)
    del codes, compact, times, tables

    rows, kept, facts, rejected = files[0]
    undated, undated_labels = facts["known_at"] == UNDATED, np.full(len(kept), UNKNOWN, np.int8)
    labels = undated & (facts["channel"] == LABEL)
    undated_labels[facts["target"][labels] - 1] = facts["value"][labels]
    ids = kept["id"] if mapping.id else pl.Series("id", rows["number"]).cast(pl.String)
    present_scores = kept["present_score"].to_numpy() if "present_score" in kept.columns else None
    _number_by_first_use([each.rows for each in files], schema)
    further = tuple(_describe(schema, files, at) for at in range(1, len(files)))
    events, history = _events(files, schema), History(schema)
    del rows, facts, files  # they go before the index needs the room
    return_freed_memory()
    history.extend(events)
    features = kept.select(pl.selectors.starts_with(PREFIX))
    return Dataset(
        history,
        ids,
        kept["base_amount"],
        features,
        rejected,
        int(undated.sum()),
        undated_labels,
        present_scores,
        further,
    )


def _without_repeats(path: Path, mapping: Mapping, file: CompactRows) -> CompactRows:
    """A row sent again counts once, and its labels and outcomes add to those of the first. Facts get a `target`."""
    rows, kept, facts, rejected = file
    originals = _originals(path, rows, kept["id"]) if mapping.id else np.arange(len(kept))
    is_first = originals == np.arange(len(kept))
    facts["target"] = np.cumsum(is_first)[originals][rows["number"].searchsorted(facts.pop("number"))]
    if not is_first.all():
        rows, kept = {name: each[is_first] for name, each in rows.items()}, kept.filter(is_first)
    return CompactRows(rows, kept, facts, rejected)


def _describe(schema: Schema, files: list[CompactRows], number: int) -> FurtherSource:
    file, first, shared = files[number], schema.sources[0].name, None
    if schema.links_of(first) and len(payers := files[0].rows["entities"][:, party_link(schema, first)]):
        theirs = file.rows["entities"][:, sides_of(schema, party_link(schema, first))]
        shared = float(np.isin(payers, theirs[theirs != NO_ENTITY]).mean())
    return FurtherSource(schema.sources[number].name or FIRST_SOURCE, len(file.kept), len(file.rejected), shared)


def _events(files: list[CompactRows], schema: Schema) -> Iterator[Events]:
    starts = np.cumsum([0, *(len(file.kept) for file in files)]).tolist()
    for number, (rows, kept, _, _) in enumerate(files):
        column = schema.sources[number].kind
        for first in range(0, len(kept), EVENTS_AT_ONCE):
            part = slice(first, first + EVENTS_AT_ONCE)
            time, result, entities = (rows[name][part] for name in ("time", "result", "entities"))
            seqs, amounts = starts[number] + first + 1 + np.arange(len(time)), kept["base_amount"][part].to_numpy()
            kinds = kept[PREFIX + column][part].to_list() if column else None
            yield Events(Transactions(seqs, time, amounts, result, entities, number, kinds))
        rows.clear()
    last_seq = starts[-1]
    for start, (_, _, facts, _) in zip(starts, files, strict=False):
        facts["target"] += start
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


def _number_by_first_use(files: list[Arrays], schema: Schema) -> None:
    """In place. Networks add up their nodes in this order, so later rows must have no say in it."""
    order = np.argsort(np.concatenate([rows["time"] for rows in files]), kind="stable")
    all_ranks, taken = np.empty(len(order), np.int64), 0
    all_ranks[order] = np.arange(len(order))
    tables = [rows["entities"] for rows in files]
    ranks = np.split(all_ranks, np.cumsum(list(map(len, tables)))[:-1])
    for entity_type in sorted({link.type for link in schema.links}):
        links = [at for at, link in enumerate(schema.links) if link.type == entity_type]
        count = max(int(table[:, at].max(initial=NO_ENTITY)) for table in tables for at in links) + 1
        firsts = np.full(count + 1, np.iinfo(np.int64).max)  # NO_ENTITY reads the last
        for (table, its_ranks), (side, at) in product(zip(tables, ranks, strict=True), enumerate(links)):
            np.minimum.at(firsts, table[:, at], its_ranks * len(links) + side)
        numbers = np.full(count + 1, NO_ENTITY, np.int32)
        numbers[np.argsort(firsts[:count])] = np.arange(taken, taken + count)
        for table, at in product(tables, links):
            table[:, at] = numbers[table[:, at]]
        taken += count
