"""The event log as the arrays that a history indexes.

A transaction's row has its present values, and an amendment those that it replaced. So the values that an event gave a
transaction are on its next amendment, if it had one when the row was read, and else on the row. Amendments never
change, so a writer that commits meanwhile makes no difference.
"""

import json
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history import events
from graphml.history.events import Amendments, Events, Facts, Floats, Ints, Transactions
from graphml.history.schema import NO_SOURCE, Schema
from scoring.db import bulk_sql
from scoring.events.amendments import REMAPPING
from scoring.events.marks import CHANNELS
from scoring.events.near_keys import add_near_links
from scoring.events.precedence import UNDOING
from scoring.models import FIRST_SOURCE

EVENTS_PER_READ = 100_000
UNMAPPED = -99  # in place of a channel, for an outcome that the schema lacks

Span = tuple[int, int]  # the seqs after the first, up to the second

_RESULT = " ".join(f"WHEN '{name}' THEN {code}" for name, code in events.RESULTS.items())
_VALUES = f"t.base_amount, CASE t.result {_RESULT} END, t.voided, CAST(t.entities AS text)"
_EVENTS_FEATURES = "CASE WHEN t.base_amount = 0 THEN CAST(t.features AS text) END"
# Without the "+ 0", a planner may walk all amendments in order of seq, for each row.
_NEXT = (
    "SELECT min(later.seq + 0) FROM scoring_amendment later WHERE later.transaction_id = t.seq AND later.seq > a.seq"
)


class _Values(NamedTuple):
    amount: Floats
    result: NDArray[np.int8]
    voided: NDArray[np.bool_]
    entities: Ints
    kind: list[str | None] | None


def read_events(schema: Schema, after: int, newest: int) -> Iterator[Events]:
    """Each kind of event is asked for only while some seqs are unaccounted for."""
    for start in range(after, newest, EVENTS_PER_READ):
        span = start, min(start + EVENTS_PER_READ, newest)
        transactions = _read_transactions(schema, span)
        missing = span[1] - start - len(transactions.seq)
        amendments = _read_amendments(schema, span) if missing else None
        missing -= len(amendments.seq) if amendments else 0
        yield Events(transactions, _read_facts(schema, span) if missing else None, amendments)


def cause_of(source: str) -> int:
    """An amendment's, from its source."""
    if source == REMAPPING:
        return events.REMAPPING
    return events.TAKE_BACK if source.startswith(UNDOING) else events.UPDATE


def _read_transactions(schema: Schema, span: Span) -> Transactions:
    """As they were first stored."""
    place, names = _source_place(schema)
    columns = f"seq, {bulk_sql.micros('time')}, {place}, amended, {_values(schema)}"
    sql = f"SELECT {columns} FROM scoring_transaction t WHERE seq > %s AND seq <= %s ORDER BY seq"
    seq, time, source, amended, *present = bulk_sql.transposed(bulk_sql.fetch(sql, [*names, *span]), 9)
    firsts = _first_amendments(list(compress(seq, amended)))
    given = _given_values(schema, source, present, list(map(firsts.get, seq)))
    seqs, times, sources = (np.array(each, np.int64) for each in (seq, time, source))
    return Transactions(seqs, times, given.amount, given.result, given.entities, sources, given.kind)


def _values(schema: Schema) -> str:
    """SQL for what an amendment can change. Features are read only where they may hold an event's kind."""
    return f"{_VALUES}, {_EVENTS_FEATURES if any(source.kind for source in schema.sources) else 'NULL'}"


def _source_place(schema: Schema) -> tuple[str, list[str]]:
    """SQL for the place of a row's source in the schema, and its parameters."""
    by_name = "(SELECT id FROM scoring_source WHERE name = %s)"
    cases = (f"WHEN {by_name if each.name else FIRST_SOURCE} THEN {at}" for at, each in enumerate(schema.sources))
    names = [each.name for each in schema.sources if each.name]
    return f"CASE t.source_id {' '.join(cases)} ELSE {NO_SOURCE} END", names


def _first_amendments(seqs: list[int]) -> dict[int, int]:
    if not seqs:
        return {}
    sql = "SELECT transaction_id, min(seq) FROM scoring_amendment"
    return dict(bulk_sql.fetch_in(sql, "transaction_id", seqs, "GROUP BY transaction_id"))


def _read_amendments(schema: Schema, span: Span) -> Amendments | None:
    place, names = _source_place(schema)
    rows = bulk_sql.fetch(
        f"SELECT a.seq, t.seq, {place}, a.source, ({_NEXT}), {_values(schema)} "
        "FROM scoring_amendment a JOIN scoring_transaction t ON t.seq = a.transaction_id "
        "WHERE a.seq > %s AND a.seq <= %s ORDER BY a.seq",
        [*names, *span],
    )
    if not rows:
        return None
    seq, target, places, sources, replaced, *present = bulk_sql.transposed(rows, 10)
    causes = np.array([cause_of(source) for source in sources], np.int8)
    given = _given_values(schema, places, present, replaced)
    return Amendments(np.array(seq, np.int64), np.array(target, np.int64), causes, *given)


def _given_values(
    schema: Schema, sources: list[int], columns: list[list[Any]], replaced_at: list[int | None]
) -> _Values:
    """The values that some events gave, from their rows' present ones and the amendment that followed each."""
    if places := {seq: place for place, seq in enumerate(replaced_at) if seq is not None}:
        for seq, *cells in bulk_sql.fetch_in(f"SELECT seq, {_values(schema)} FROM scoring_amendment t", "seq", places):
            for column, cell in zip(columns, cells, strict=True):
                column[places[seq]] = cell
    amount, result, voided, texts, features = columns
    links = json.loads(f"[{','.join(texts)}]")
    entities = np.empty((len(texts), len(schema.links)), np.int64)
    for place, link in enumerate(schema.links):
        if not link.near:
            entities[:, place] = [row.get(link.name, events.NO_ENTITY) for row in links]
    add_near_links(schema, entities)
    kinds = _kinds(schema, sources, features)
    return _Values(np.array(amount, np.float64), np.array(result, np.int8), np.array(voided, np.bool_), entities, kinds)


def _kinds(schema: Schema, sources: list[int], features: list[str | None]) -> list[str | None] | None:
    columns = {place: source.kind for place, source in enumerate(schema.sources) if source.kind}
    if not columns:
        return None
    cells = json.loads(f"[{','.join(text or '{}' for text in features)}]")
    return [row.get(columns.get(source)) for source, row in zip(sources, cells, strict=True)]


def _read_facts(schema: Schema, span: Span) -> Facts:
    channels = events.channels_by_name(schema.outcomes)
    marks = " ".join(f"WHEN '{name}' THEN {channel}" for name, channel in CHANNELS.items())
    on_entity = f"CASE name {marks} ELSE {events.ENTITY_LABEL} END"
    on_row = f"CASE name {' '.join(f'WHEN %s THEN {channel}' for channel in channels.values())} ELSE {UNMAPPED} END"
    sql = (
        f"SELECT seq, {bulk_sql.micros('known_at')}, CASE WHEN entity_id IS NULL THEN {on_row} ELSE {on_entity} END, "
        "coalesce(transaction_id, entity_id), "
        f"CASE WHEN bad THEN {events.BAD} WHEN NOT bad THEN {events.GOOD} ELSE {events.UNKNOWN} END "
        "FROM scoring_fact WHERE seq > %s AND seq <= %s ORDER BY seq"
    )
    facts = np.array(bulk_sql.transposed(bulk_sql.fetch(sql, [*channels, *span]), 5), np.int64)
    return Facts(*np.ascontiguousarray(facts[:, facts[2] != UNMAPPED]))
