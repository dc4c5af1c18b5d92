"""This process's index of the event log: a snapshot, plus the events that it lacks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import monotonic, time
from typing import TYPE_CHECKING

from graphml.history.schema import Schema
from scoring.events.log import LogState, fingerprint, log_state
from scoring.events.log_reader import read_events
from scoring.features.snapshots import load_snapshot, save_snapshot, saved_time
from scoring.sources.mappings import mapping_of, required_version

if TYPE_CHECKING:
    from graphml.history.index import History

# A snapshot is saved after a tenth of the log, within these limits. The second bounds a start and private memory.
EVENTS_PER_SNAPSHOT, LONGEST_TAIL = 5_000, 200_000
MOST_KEPT = 3
IDLE_SECONDS = 900


@dataclass(eq=False)
class _Kept:
    history: "History"
    log: LogState
    saved_at: int  # the cutoff of the snapshot that it started from
    saved_time: float  # that of the last snapshot that it has considered
    is_newest: bool = False  # whether its schema is that of the installation's mapping
    used_at: float = 0
    considered_at: float = field(default_factory=time)  # for saving in the background

    @property
    def allowed_tail(self) -> int:
        return max(EVENTS_PER_SNAPSHOT, min(self.saved_at // 10, LONGEST_TAIL))


_lock = threading.RLock()
_kept: list[_Kept] = []  # more than one while a model of an earlier mapping is in use
_saves_snapshots = True


@contextmanager
def current_history(schema: Schema | None = None) -> Iterator["History"]:
    """The history with every committed event. Other threads wait for the block to end. Don't read it after.

    A model asks with its own schema. The default is that of the installation's mapping.
    """
    with _lock:
        kept, state = _take(schema)  # an index that fails half-way is not used again
        # Saving an index that was built from nothing takes a small part of the wait, and spares the next process.
        saves = (_saves_snapshots or not kept.history.cutoff) and state.last_seq - kept.saved_at >= kept.allowed_tail
        if (saves or state.last_seq - kept.history.cutoff >= kept.allowed_tail) and (newer := _from_newer(kept)):
            kept, state = newer, log_state(newer.history.cutoff)._replace(mapping=state.mapping)
        _catch_up(kept, state)
        if saves and kept.history.cutoff - kept.saved_at >= kept.allowed_tail:
            save_snapshot(kept.history)
            kept.saved_at, kept.saved_time = kept.history.cutoff, saved_time(kept.history.schema)
        kept.used_at = monotonic()
        _kept[:] = [*(other for other in _kept if other.used_at > kept.used_at - IDLE_SECONDS), kept][-MOST_KEPT:]
        yield kept.history


def leave_snapshots_to_others() -> None:
    """For a web process, where no request should wait for one to be saved."""
    global _saves_snapshots
    _saves_snapshots = False


def renew_histories(rest_seconds: float) -> None:
    """For a server's background: take up newer snapshots, and save one that is due.

    What a process appends stays in its private memory until it starts again from a snapshot. Whether one is due is
    looked at once in `rest_seconds`, so of several processes the one that rests least nearly always saves it.
    """
    with _lock:
        present = list(_kept)
    for kept in present:
        newer = _from_newer(kept)
        if newer is None and time() - max(kept.saved_time, kept.considered_at) >= rest_seconds:
            kept.considered_at = time()
            if kept.history.cutoff - kept.saved_at >= kept.allowed_tail / 2:  # before a reader has to
                newer = _saved_anew(kept)
        if newer:
            _catch_up(newer, log_state(newer.history.cutoff)._replace(mapping=kept.log.mapping))
            with _lock:
                newer.is_newest, newer.used_at = kept.is_newest, kept.used_at
                _kept[:] = [newer if each is kept else each for each in _kept]


def _take(schema: Schema | None) -> tuple[_Kept, LogState]:
    from graphml.history.index import History

    kept = next((each for each in _kept if (each.history.schema == schema if schema else each.is_newest)), None)
    state = log_state(kept.history.cutoff if kept else 0)
    if kept and (kept.log.fingerprint, kept.log.mapping) == (state.fingerprint, state.mapping):
        _kept.remove(kept)
        return kept, state

    version = required_version()
    newest = mapping_of(version).graph_schema
    schema = schema or newest
    kept = next((each for each in _kept if each.history.schema == schema), None)
    if kept:
        _kept.remove(kept)
    if kept is None or kept.log.fingerprint != fingerprint(kept.history.cutoff):
        saved, snapshot = saved_time(schema), load_snapshot(schema)
        history = History(schema) if snapshot is None else snapshot
        kept = _Kept(history, state, history.cutoff, saved)
    for each in (*_kept, kept):
        each.is_newest = each.history.schema == newest
    return kept, log_state(kept.history.cutoff)._replace(mapping=version.pk)


def _from_newer(kept: _Kept) -> _Kept | None:
    """The same index from a snapshot that was saved since. Each is tried once."""
    if (saved := saved_time(kept.history.schema)) == kept.saved_time:
        return None
    kept.saved_time, history = saved, load_snapshot(kept.history.schema)
    if history is None or history.cutoff <= kept.saved_at:
        return None
    return replace(kept, history=history, saved_at=history.cutoff)


def _saved_anew(kept: _Kept) -> _Kept | None:
    """From a second index, which shares the snapshot's pages with the first."""
    schema = kept.history.schema
    if (history := load_snapshot(schema)) is None:
        with _lock:
            if kept in _kept:
                save_snapshot(kept.history)
    else:
        _catch_up(replace(kept, history=history), log_state(history.cutoff))
        save_snapshot(history)
    return _from_newer(kept)


def _catch_up(kept: _Kept, state: LogState) -> None:
    history, newest = kept.history, state.last_seq
    if history.cutoff < newest:
        history.extend(read_events(history.schema, history.cutoff, newest))
        state = state._replace(fingerprint=fingerprint(history.cutoff))
    kept.log = state
