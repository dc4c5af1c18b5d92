"""This process's index of the event log: a snapshot, plus the events that it lacks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from graphml.history import events
from graphml.history.events import Facts, Ints, Transactions
from graphml.history.schema import Schema
from scoring import tables
from scoring.benign import BENIGN
from scoring.log import fingerprint, last_seq
from scoring.mappings import mapping_of, required_version

if TYPE_CHECKING:
    from graphml.history.index import History

EVENTS_PER_READ = 100_000
EVENTS_PER_SNAPSHOT = 5_000  # or a tenth of the log, if that is more


@dataclass
class _Kept:
    history: "History"
    schema: Schema
    log: str
    saved_at: int


_lock = threading.RLock()
_kept: _Kept | None = None


@contextmanager
def current_history() -> Iterator["History"]:
    """The history with every committed event. Other threads wait until the block ends, and it is not to be read after."""
    global _kept
    with _lock:
        kept, _kept = _kept, None  # an index that fails half-way is not used again
        _kept = _catch_up(kept)
        yield _kept.history


def stored_columns(seqs: Ints) -> pl.DataFrame:
    """The "feature:<column>" text of stored transactions, in the order asked for."""
    names = required_version().feature_columns
    if not names:
        return pl.DataFrame()
    wanted = pl.DataFrame({"seq": seqs}, schema={"seq": pl.Int64})
    decoded = pl.col("features").str.json_decode(pl.Struct(dict.fromkeys(names, pl.String)))
    parts = []
    for start in range(0, max(wanted.height, 1), EVENTS_PER_READ):
        part = wanted.slice(start, EVENTS_PER_READ)
        condition, param = tables.among("seq", part["seq"])
        sql = f"SELECT seq, CAST(features AS text) FROM scoring_transaction WHERE {condition}"
        rows = tables.select(sql, [param], {"seq": pl.Int64, "features": pl.String})
        parts.append(part.join(rows, on="seq", how="left", maintain_order="left").select(decoded).unnest("features"))
    return pl.concat(parts).rename({name: f"feature:{name}" for name in names})


def _catch_up(kept: _Kept | None) -> _Kept:
    from graphml.history.index import History
    from scoring.snapshots import load_snapshot, save_snapshot

    schema = mapping_of(required_version()).graph_schema
    if kept is None or kept.schema != schema or kept.log != fingerprint(kept.history.cutoff):
        snapshot = load_snapshot(schema)
        history = History(schema) if snapshot is None else snapshot
        kept = _Kept(history, schema, log="", saved_at=history.cutoff)
    history, newest = kept.history, last_seq()
    spans = [(after, min(after + EVENTS_PER_READ, newest)) for after in range(history.cutoff, newest, EVENTS_PER_READ)]
    if spans:
        history.append(_read_transactions(schema, spans), _read_facts(schema, spans))
    kept.log = fingerprint(history.cutoff)
    if history.cutoff - kept.saved_at >= max(EVENTS_PER_SNAPSHOT, kept.saved_at // 10):
        save_snapshot(history)
        kept.saved_at = history.cutoff
    return kept


def _read_transactions(schema: Schema, spans: list[tuple[int, int]]) -> Transactions:
    columns = f"seq, {tables.micros('time')}, base_amount, completed, CAST(entities AS text)"
    sql = f"SELECT {columns} FROM scoring_transaction WHERE seq > %s AND seq <= %s ORDER BY seq"
    types = {"seq": pl.Int64, "time": pl.Int64, "amount": pl.Float64, "completed": pl.Boolean, "entities": pl.String}
    decoded = pl.col("entities").str.json_decode(pl.Struct({link.name: pl.Int64 for link in schema.links}))
    rows = pl.concat(tables.select(sql, span, types).with_columns([decoded] if schema.links else []) for span in spans)
    entities = np.empty((rows.height, len(schema.links)), dtype=np.int64)
    for place in range(len(schema.links)):
        entities[:, place] = rows["entities"].struct[place].fill_null(events.NO_ENTITY).to_numpy()
    return Transactions(**{name: rows[name].to_numpy(writable=True) for name in list(types)[:-1]}, entities=entities)


def _read_facts(schema: Schema, spans: list[tuple[int, int]]) -> Facts:
    columns = f"seq, {tables.micros('known_at')}, transaction_id, entity_id, name, bad"
    sql = f"SELECT {columns} FROM scoring_fact WHERE seq > %s AND seq <= %s ORDER BY seq"
    types = dict.fromkeys(["seq", "known_at", "transaction", "entity"], pl.Int64)
    channels = events.channels_by_name(schema.outcomes)
    on_row = pl.col("name").replace_strict({BENIGN: events.BENIGN} | channels, return_dtype=pl.Int64)
    on_entity = pl.when(pl.col("name") == BENIGN).then(events.BENIGN).otherwise(events.ENTITY_LABEL)
    facts = pl.concat(
        tables.select(sql, span, {**types, "name": pl.String, "bad": pl.Boolean}).select(
            "seq",
            "known_at",
            channel=pl.when(pl.col("entity").is_null()).then(on_row).otherwise(on_entity),
            target=pl.coalesce("transaction", "entity"),
            value=pl.when("bad").then(events.BAD).when(~pl.col("bad")).then(events.GOOD).otherwise(events.UNKNOWN),
        )
        for span in spans
    )
    return Facts(**{column.name: column.cast(pl.Int64).to_numpy(writable=True) for column in facts})
