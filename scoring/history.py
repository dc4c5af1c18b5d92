"""This process's index of the event log: a snapshot, plus the events that it lacks."""

import json
import threading
from collections.abc import Callable, Iterator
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
from scoring.log import LogState, fingerprint, log_state
from scoring.mappings import mapping_of, required_version

if TYPE_CHECKING:
    from graphml.history.index import History

EVENTS_PER_READ = 100_000
FEW_ROWS = 50  # which Python decodes before Polars has started
EVENTS_PER_SNAPSHOT = 5_000  # or a tenth of the log, if that is more


@dataclass
class _Kept:
    history: "History"
    log: LogState
    saved_at: int


_lock = threading.RLock()
_kept: _Kept | None = None
_saves_snapshots = True


@contextmanager
def current_history() -> Iterator["History"]:
    """The history with every committed event. Other threads wait for the block to end. Don't read it after."""
    global _kept
    with _lock:
        kept, _kept = _kept, None  # an index that fails half-way is not used again
        _kept = _catch_up(kept)
        yield _kept.history


def leave_snapshots_to_others() -> None:
    """For a web process, where no request should wait for one to be saved."""
    global _saves_snapshots
    _saves_snapshots = False


def stored_columns(seqs: Ints) -> pl.DataFrame:
    """The "feature:<column>" text of stored transactions, in the order asked for."""
    return columns_reader(required_version().feature_columns)(seqs)


def columns_reader(names: list[str]) -> Callable[[Ints], pl.DataFrame]:
    """`stored_columns`, for a caller that knows the columns' names."""

    def read(seqs: list[int]) -> pl.DataFrame:
        condition, param = tables.among("seq", seqs)
        sql = f"SELECT seq, CAST(features AS text) FROM scoring_transaction WHERE {condition}"
        found = dict(tables.fetch(sql, [param]))
        if len(seqs) <= FEW_ROWS:
            rows = [json.loads(found.get(seq, "{}")) for seq in seqs]
            return pl.DataFrame([pl.Series(f"feature:{n}", [row.get(n) for row in rows], pl.String) for n in names])
        decoded = pl.Series(list(map(found.get, seqs)), dtype=pl.String).str.json_decode(struct)
        return decoded.struct.unnest().rename({name: f"feature:{name}" for name in names})

    def read_all(seqs: Ints) -> pl.DataFrame:
        parts = [read(seqs[at : at + EVENTS_PER_READ].tolist()) for at in range(0, len(seqs) or 1, EVENTS_PER_READ)]
        return pl.concat(parts) if len(parts) > 1 else parts[0]

    struct = pl.Struct(dict.fromkeys(names, pl.String))
    return read_all if names else lambda seqs: pl.DataFrame()


def _catch_up(kept: _Kept | None) -> _Kept:
    from graphml.history.index import History
    from scoring.snapshots import load_snapshot, save_snapshot

    state = log_state(kept.history.cutoff if kept else 0)
    if kept is None or (kept.log.fingerprint, kept.log.mapping) != (state.fingerprint, state.mapping):
        schema = mapping_of(required_version()).graph_schema
        if kept is None or kept.history.schema != schema or kept.log.fingerprint != state.fingerprint:
            snapshot = load_snapshot(schema)
            history = History(schema) if snapshot is None else snapshot
            kept = _Kept(history, state, saved_at=history.cutoff)
            state = log_state(history.cutoff)
    history, newest = kept.history, state.last_seq
    spans = [(after, min(after + EVENTS_PER_READ, newest)) for after in range(history.cutoff, newest, EVENTS_PER_READ)]
    if spans:
        transactions = _read_transactions(history.schema, spans)
        has_facts = len(transactions.seq) < newest - history.cutoff
        history.append(transactions, _read_facts(history.schema, spans) if has_facts else None)
        state = state._replace(fingerprint=fingerprint(history.cutoff))
    kept.log = state
    if _saves_snapshots and history.cutoff - kept.saved_at >= max(EVENTS_PER_SNAPSHOT, kept.saved_at // 10):
        save_snapshot(history)
        kept.saved_at = history.cutoff
    return kept


def _read_transactions(schema: Schema, spans: list[tuple[int, int]]) -> Transactions:
    columns = f"seq, {tables.micros('time')}, base_amount, completed, CAST(entities AS text)"
    sql = f"SELECT {columns} FROM scoring_transaction WHERE seq > %s AND seq <= %s ORDER BY seq"
    parts = []
    for span in spans:
        rows = tables.fetch(sql, span)
        seq, time, amount, completed, texts = zip(*rows, strict=True) if rows else [()] * 5
        links, entities = json.loads(f"[{','.join(texts)}]"), np.empty((len(rows), len(schema.links)), np.int64)
        for place, link in enumerate(schema.links):
            entities[:, place] = [row.get(link.name, events.NO_ENTITY) for row in links]
        numbers = np.array(seq, np.int64), np.array(time, np.int64), np.array(amount, np.float64)
        parts.append((*numbers, np.array(completed, np.bool_), entities))
    return Transactions(*map(np.concatenate, zip(*parts, strict=True)))


def _read_facts(schema: Schema, spans: list[tuple[int, int]]) -> Facts:
    channels = events.channels_by_name(schema.outcomes)
    on_entity = f"CASE name WHEN '{BENIGN}' THEN {events.BENIGN} ELSE {events.ENTITY_LABEL} END"
    on_row = (
        f"CASE name {' '.join(f'WHEN %s THEN {channel}' for channel in channels.values())} ELSE {events.BENIGN} END"
    )
    sql = (
        f"SELECT seq, {tables.micros('known_at')}, CASE WHEN entity_id IS NULL THEN {on_row} ELSE {on_entity} END, "
        "coalesce(transaction_id, entity_id), "
        f"CASE WHEN bad THEN {events.BAD} WHEN NOT bad THEN {events.GOOD} ELSE {events.UNKNOWN} END "
        "FROM scoring_fact WHERE seq > %s AND seq <= %s ORDER BY seq"
    )
    parts = [np.array(tables.fetch(sql, [*channels, *span]), np.int64).reshape(-1, 5) for span in spans]
    return Facts(*np.ascontiguousarray(np.concatenate(parts).T))
