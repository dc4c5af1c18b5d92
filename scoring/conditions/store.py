"""This process's table of transactions, kept up with the log, and all that conditions work out from it."""

import threading
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from graphml.columnar.table import Table
from graphml.history.events import Ints
from graphml.history.schema import Schema
from scoring.conditions.arrival import Arrival
from scoring.conditions.cells import Cells, EntityValues
from scoring.conditions.parsing import stored_vocabularies
from scoring.conditions.scores import Scores
from scoring.db import bulk_sql
from scoring.events.log import LogState, fingerprint, log_state
from scoring.events.log_reader import EVENTS_PER_READ, read_events
from scoring.features.snapshots import load_saved, save_snapshot
from scoring.sources.mappings import installation_schema

if TYPE_CHECKING:
    from scoring.conditions.history import PastReader

SNAPSHOTS = "columns"
LONGEST_TAIL = 50_000  # events after the snapshot, from which a new one is saved
MOST_SAVED_FEATURES = 12  # the others are saved when they are first used

_NO_SPANS = np.zeros((0, 2), np.int64)
_lock = threading.RLock()  # for appending to a table, and for walking its chains
_current: "Store | None" = None


class Store:
    def __init__(self, schema: Schema) -> None:
        self.table = load_saved(schema, Table.load, SNAPSHOTS) or Table(schema)
        self.log, self.lock = LogState("", 0, None), _lock
        self.links = {link.name: place for place, link in enumerate(schema.links)}
        self.cells, self.scores = Cells(self.table), Scores(self.table)
        self.entity_values = defaultdict[str, EntityValues](EntityValues)  # by type
        self._past: PastReader | None = None

    @property
    def past(self) -> "PastReader":
        """It loads Numba, which a condition without windows or facts does without."""
        if self._past is None:
            from scoring.conditions.history import PastReader

            with _lock:
                self._past = self._past or PastReader(self.table, _lock)
        return self._past

    def between(self, since: int, before: int) -> Ints:
        with _lock:
            return self.table.between(since, before)

    def catch_up(self, log: LogState, arrival: Arrival | None = None) -> None:
        table, behind = self.table, log.last_seq - self.table.cutoff
        if arrival and behind == len(arrival.links) and log.last_seq == max(arrival.links, default=None):
            table.append(arrival.events(table.schema), _NO_SPANS, log.last_seq)
        elif behind > 0:
            sql = "SELECT first_seq, last_seq FROM scoring_importspan WHERE last_seq > %s ORDER BY first_seq"
            imported = np.array(bulk_sql.fetch(sql, [table.cutoff]), np.int64)
            for events in read_events(table.schema, table.cutoff, log.last_seq):
                table.append(events, imported, min(table.cutoff + EVENTS_PER_READ, log.last_seq))
        self.log = log._replace(fingerprint=fingerprint(table.cutoff))
        if behind >= LONGEST_TAIL:
            save_snapshot(table, SNAPSHOTS)


def current_store(arrival: Arrival | None = None) -> Store:
    """With every committed event. Other threads may append to it, which changes nothing that a stored row saw."""
    global _current
    with _lock:
        store, _current = _current, None  # one that fails half-way is not put back
        log = log_state(store.table.cutoff if store else 0)
        if store is None or store.log != log:
            store = _still_usable(store, log) or Store(installation_schema())
            store.catch_up(log if store.table.cutoff <= log.last_seq else log_state(0), arrival)
        _current = store
        return store


def renew_snapshot() -> None:
    """For a worker's background, so that no page or payment has to read much of the log."""
    if (log := log_state(0)).last_seq >= LONGEST_TAIL:
        store = Store(installation_schema())
        if log.last_seq - store.table.cutoff >= LONGEST_TAIL:
            store.catch_up(log)
            columns = (column for each in stored_vocabularies().values() for column in each.columns.all)
            features = [column for column in dict.fromkeys(columns) if column.origin == "feature"]
            for column in features[:MOST_SAVED_FEATURES]:
                Cells(store.table).of(column, np.zeros(0, np.int64), often=True)


def _still_usable(store: Store | None, log: LogState) -> Store | None:
    """Not if it is of another log or schema, or so far behind that another process may have saved a newer one."""
    if store is None or store.log.fingerprint != log.fingerprint or log.last_seq - store.table.cutoff >= LONGEST_TAIL:
        return None
    return store if store.log.mapping == log.mapping or store.table.schema == installation_schema() else None
