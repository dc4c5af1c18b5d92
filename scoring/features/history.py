"""This process's cache of history indexes. Each is a snapshot, plus the events of the log that it lacks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import monotonic, time
from typing import TYPE_CHECKING, Self

from graphml.history.schema import Schema
from scoring.events.log import LogState, fingerprint, log_state
from scoring.events.log_reader import read_events
from scoring.features.snapshots import load_snapshot, most_kept, save_snapshot, saved_time
from scoring.sources.mappings import installation_schema, required_version

if TYPE_CHECKING:
    from graphml.history.index import History

# A snapshot is saved after a tenth of the log, within these limits. The second bounds a start and private memory.
EVENTS_PER_SNAPSHOT, LONGEST_TAIL = 5_000, 200_000
IDLE_SECONDS = 900


@dataclass(eq=False)
class CachedIndex:
    """One schema's history index, and how it stands to the log and to its snapshot."""

    history: "History"
    log: LogState
    snapshot_cutoff: int  # of the snapshot that it started from
    snapshot_time: float  # when the last snapshot that it has considered was saved
    is_default: bool = False  # whether its schema is the installation's
    used_at: float = 0
    considered_at: float = field(default_factory=time)  # for saving in the background

    @property
    def allowed_tail(self) -> int:
        """How many events may follow the snapshot before the next is due."""
        return max(EVENTS_PER_SNAPSHOT, min(self.snapshot_cutoff // 10, LONGEST_TAIL))

    def read_log_state(self, mapping: int | None) -> LogState:
        """With the version of the mapping that `is_default` was judged by."""
        return log_state(self.history.cutoff)._replace(mapping=mapping)

    def catch_up(self, log: LogState) -> None:
        if self.history.cutoff < log.last_seq:
            self.history.extend(read_events(self.history.schema, self.history.cutoff, log.last_seq))
            log = log._replace(fingerprint=fingerprint(self.history.cutoff))
        self.log = log

    def from_newer_snapshot(self) -> Self | None:
        """The same index from a snapshot that was saved since. Each is tried once."""
        saved = saved_time(self.history.schema)
        if saved == self.snapshot_time:
            return None
        self.snapshot_time = saved
        history = load_snapshot(self.history.schema)
        if history is None or history.cutoff <= self.snapshot_cutoff:
            return None
        return replace(self, history=history, snapshot_cutoff=history.cutoff)


class HistoryCache:
    """The indexes that a process holds: more than one while a model of an earlier mapping is in use."""

    def __init__(self) -> None:
        self.indexes: list[CachedIndex] = []  # the last used comes last
        self.saves_snapshots = True  # not in a web process, where no request should wait for that
        self._lock = threading.RLock()
        self._most_kept = 1

    @contextmanager
    def current(self, schema: Schema | None = None) -> Iterator["History"]:
        """The history with every committed event. Other threads wait for the block to end. Don't read it after.

        A model asks with its own schema. The default is the installation's, which has every source.
        """
        with self._lock:
            index, log = self._take(schema)  # one that fails half-way is not put back
            # Saving an index that was built from nothing takes a small part of the wait, and spares the next process.
            may_save = self.saves_snapshots or index.history.cutoff == 0
            wants_snapshot = may_save and log.last_seq - index.snapshot_cutoff >= index.allowed_tail
            is_far_behind = log.last_seq - index.history.cutoff >= index.allowed_tail

            newer = index.from_newer_snapshot() if wants_snapshot or is_far_behind else None
            if newer:
                index, log = newer, newer.read_log_state(log.mapping)
            index.catch_up(log)

            history = index.history
            if wants_snapshot and history.cutoff - index.snapshot_cutoff >= index.allowed_tail:
                save_snapshot(history)
                index.snapshot_cutoff, index.snapshot_time = history.cutoff, saved_time(history.schema)

            index.used_at = monotonic()
            in_use = [other for other in self.indexes if index.used_at - other.used_at < IDLE_SECONDS]
            self.indexes = [*in_use, index][-self._most_kept :]
            yield history

    def renew(self, rest_seconds: float) -> None:
        """For a server's background: take up newer snapshots, and save one that is due.

        What a process appends stays in its private memory until it starts again from a snapshot. Whether one is due is
        looked at once in `rest_seconds`, so of several processes the one that rests least nearly always saves it.
        """
        with self._lock:
            indexes = list(self.indexes)
        for index in indexes:
            newer = index.from_newer_snapshot()
            has_rested = time() - max(index.snapshot_time, index.considered_at) >= rest_seconds
            if newer is None and has_rested:
                index.considered_at = time()
                if index.history.cutoff - index.snapshot_cutoff >= index.allowed_tail / 2:  # before a reader has to
                    self._save_in_background(index)
                    newer = index.from_newer_snapshot()
            if newer:
                newer.catch_up(newer.read_log_state(index.log.mapping))
                with self._lock:
                    newer.is_default, newer.used_at = index.is_default, index.used_at
                    self.indexes = [newer if each is index else each for each in self.indexes]

    def _take(self, schema: Schema | None) -> tuple[CachedIndex, LogState]:
        """Take the schema's index out of the cache, or open it. While log and mapping are the same, in one query."""
        from graphml.history.index import History

        index = self._find(schema)
        log = log_state(index.history.cutoff if index else 0)
        if index and index.log.fingerprint == log.fingerprint and index.log.mapping == log.mapping:
            self.indexes.remove(index)
            return index, log

        required_version()
        default_schema, self._most_kept = installation_schema(), most_kept()
        schema = schema or default_schema
        index = self._find(schema)
        if index:
            self.indexes.remove(index)
        if index is None or index.log.fingerprint != fingerprint(index.history.cutoff):
            saved, snapshot = saved_time(schema), load_snapshot(schema)
            history = History(schema) if snapshot is None else snapshot
            index = CachedIndex(history, log, history.cutoff, saved)
        for each in (*self.indexes, index):
            each.is_default = each.history.schema == default_schema
        return index, index.read_log_state(log.mapping)

    def _find(self, schema: Schema | None) -> CachedIndex | None:
        if schema is None:
            return next((index for index in self.indexes if index.is_default), None)
        return next((index for index in self.indexes if index.history.schema == schema), None)

    def _save_in_background(self, index: CachedIndex) -> None:
        """From a second index where it can, which shares the snapshot's pages and holds up no reader."""
        history = load_snapshot(index.history.schema)
        if history is not None:
            replace(index, history=history).catch_up(log_state(history.cutoff))
            save_snapshot(history)
            return
        with self._lock:
            if index in self.indexes:
                save_snapshot(index.history)


history_cache = HistoryCache()
current_history = history_cache.current
