"""The event log as the arrays that a history indexes."""

import json
from collections.abc import Iterator

import numpy as np

from graphml.history import events
from graphml.history.events import Facts, Transactions
from graphml.history.schema import Schema
from scoring.db import bulk_sql
from scoring.events.benign import BENIGN

EVENTS_PER_READ = 100_000
UNMAPPED = -99  # in place of a channel, for an outcome that the schema lacks


def read_events(schema: Schema, after: int, newest: int) -> Iterator[tuple[Transactions, Facts | None]]:
    for start in range(after, newest, EVENTS_PER_READ):
        span = start, min(start + EVENTS_PER_READ, newest)
        transactions = _read_transactions(schema, span)
        yield transactions, _read_facts(schema, span) if len(transactions.seq) < span[1] - start else None


def _read_transactions(schema: Schema, span: tuple[int, int]) -> Transactions:
    columns = f"seq, {bulk_sql.micros('time')}, base_amount, result != 'declined', CAST(entities AS text)"
    sql = f"SELECT {columns} FROM scoring_transaction WHERE seq > %s AND seq <= %s ORDER BY seq"
    rows = bulk_sql.fetch(sql, span)
    seq, time, amount, completed, texts = bulk_sql.transposed(rows, 5)
    links, entities = json.loads(f"[{','.join(texts)}]"), np.empty((len(rows), len(schema.links)), np.int64)
    for place, link in enumerate(schema.links):
        entities[:, place] = [row.get(link.name, events.NO_ENTITY) for row in links]
    numbers = np.array(seq, np.int64), np.array(time, np.int64), np.array(amount, np.float64)
    return Transactions(*numbers, np.array(completed, np.bool_), entities)


def _read_facts(schema: Schema, span: tuple[int, int]) -> Facts:
    channels = events.channels_by_name(schema.outcomes)
    on_entity = f"CASE name WHEN '{BENIGN}' THEN {events.BENIGN} ELSE {events.ENTITY_LABEL} END"
    on_row = f"CASE name {' '.join(f'WHEN %s THEN {channel}' for channel in channels.values())} ELSE {UNMAPPED} END"
    sql = (
        f"SELECT seq, {bulk_sql.micros('known_at')}, CASE WHEN entity_id IS NULL THEN {on_row} ELSE {on_entity} END, "
        "coalesce(transaction_id, entity_id), "
        f"CASE WHEN bad THEN {events.BAD} WHEN NOT bad THEN {events.GOOD} ELSE {events.UNKNOWN} END "
        "FROM scoring_fact WHERE seq > %s AND seq <= %s ORDER BY seq"
    )
    facts = np.array(bulk_sql.transposed(bulk_sql.fetch(sql, [*channels, *span]), 5), np.int64)
    return Facts(*np.ascontiguousarray(facts[:, facts[2] != UNMAPPED]))
