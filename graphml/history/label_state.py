"""The state of transactions' labels and outcomes at a time, and the moments at which it changes."""

import numpy as np

from graphml.history.events import BAD, GOOD, LABEL, UNKNOWN, Ints
from graphml.history.jit import kernel
from graphml.history.layout import SIZE, Index, fact_key, latest_fact, matures_at, state
from graphml.history.ledger import LENGTH, PACKED, TIME, first_of, pack


@kernel
def _count_facts(index: Index, rows: Ints, channel: int) -> int:
    count = 0
    for row in rows:
        count += index.facts.spans[fact_key(index, row, channel), LENGTH]
    return count


@kernel
def _find_changes(index: Index, rows: Ints, channel: int, out: Ints) -> int:
    found = 0
    for row in rows:
        key = fact_key(index, row, channel)
        first = first_of(index.facts, key)
        end = first + index.facts.spans[key, LENGTH]
        maturity = matures_at(index, row, channel)
        for position in range(first, end + 1):
            time = index.facts.entries[position, TIME] if position < end else maturity
            repeated = position > first and index.facts.entries[position - 1, TIME] == time
            if position < end and (repeated or time == maturity):
                continue
            before, after = state(index, row, channel, time - 1), state(index, row, channel, time)
            if before != after and time != np.iinfo(np.int64).max:
                good = int(after == GOOD) - int(before == GOOD)
                bad = int(after == BAD) - int(before == BAD)
                size = index.rows[row, SIZE] if channel == LABEL else 0
                out[found, TIME], out[found, PACKED] = time, pack(row, good, bad, size)
                found += 1
    return found


def changes(index: Index, rows: Ints, channel: int) -> Ints:
    """One entry, for the lists of the row's entities, each time that what is known of a row changes."""
    out = np.empty((_count_facts(index, rows, channel) + len(rows), PACKED + 1), np.int64)
    return out[: _find_changes(index, rows, channel, out)]


@kernel
def _read_states(index: Index, targets: Ints, channel: int, known_by: int, matured_by: int, out: Ints) -> None:
    for at, target in enumerate(targets):
        value = latest_fact(index, target, channel, known_by)
        out[at] = GOOD if value == UNKNOWN and matures_at(index, target, channel) <= matured_by else value


def states(index: Index, targets: Ints, channel: int, known_by: int, matured_by: int | None = None) -> Ints:
    """GOOD, BAD or UNKNOWN for each row or entity, as known on a channel at a time."""
    out = np.empty(len(targets), np.int64)
    matured_by = known_by if matured_by is None else matured_by
    _read_states(index, np.ascontiguousarray(targets, np.int64), channel, known_by, matured_by, out)
    return out
