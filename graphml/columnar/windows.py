"""`count`, `total` and `distinct` for rows of a table, each from the lines that it saw when it was decided."""

from typing import NamedTuple

import numpy as np

from graphml.columnar.sweep import Items, Questions, paired, sweep
from graphml.columnar.table import NEVER, LineRows
from graphml.expressions.terms import Reading, Term, Window
from graphml.expressions.values import BLANK, Bools, Floats, Texts, in_one_dictionary
from graphml.history.events import Ints
from graphml.history.jit import kernel

LARGEST = 1e15  # a number beyond it counts as this much
FRACTION = 1e9
LONGEST = NEVER // 2
_NONE = np.zeros(0, np.int64)


class _Contents(NamedTuple):
    """A window's terms on the asked lines' past, and then on those lines themselves."""

    lines: Ints
    by: Ints  # BLANK where one of its parts is
    on: Ints
    counts: Bools
    values: Ints | Floats  # codes for `distinct`, and numbers for `total`


def window_values(window: Window, rows: LineRows) -> Floats:
    """For first lines, by time and seq."""
    lines, by, on, counts, values = _contents(window, rows)
    past = len(lines) - len(rows)
    if len(rows) == 1:  # its past is just what it sees, so nothing has to slide
        return np.array([np.nan if by[-1] == BLANK else _of_all(window, counts & (on == by[-1]), values)])

    kept = slice(past) if counts[:past].all() else np.flatnonzero(counts[:past])
    stored, counted, own = rows.table.lines, lines[kept], counts[past:] & (on[past:] == by[past:])
    codes = paired(on, np.where(counts, values, BLANK)) if window.function == "distinct" else None
    weights = _whole_numbers(values) if window.function == "total" else np.ones((len(lines), 1), np.int64)
    timing = (array.take(counted) for array in (stored.time, stored.seq, stored.since, stored.until))
    items = Items._make([*timing, on[kept], weights[kept], _NONE if codes is None else codes[kept]])
    seqs, own_codes = stored.seq[rows.lines], _NONE if codes is None else np.where(own, codes[past:], BLANK)
    sums = sweep(items, Questions(stored.time[rows.lines], seqs, seqs, by[past:], own_codes), length_of(window))
    if codes is None:
        np.add(sums, weights[past:], out=sums, where=own[:, None])
    found = sums[:, 0] + sums[:, 1] / FRACTION if window.function == "total" else sums[:, 0]
    return np.where(by[past:] == BLANK, np.nan, found)


def window_lines(window: Window, row: LineRows) -> Ints:
    """Those that one row's window counts, oldest first."""
    lines, by, on, counts, _ = _contents(window, row)
    return lines.compress(counts & (on == by[-1]))


def length_of(window: Window) -> int:
    return min(window.within, LONGEST)


def _of_all(window: Window, counts: Bools, values: Ints | Floats) -> float:
    if window.function == "count":
        return float(np.count_nonzero(counts))
    if window.function == "distinct":
        chosen = np.sort(values[counts])
        return float(np.count_nonzero(chosen[1:] != chosen[:-1]) + bool(len(chosen)))
    whole, fraction = _whole_numbers(values[counts]).sum(axis=0).tolist()
    return float(whole + fraction / FRACTION)


def _whole_numbers(numbers: Ints | Floats) -> Ints:
    """[numbers, 2]: the whole part, and the fraction to nine places. A blank gives the least, and never counts."""
    parts = np.empty((len(numbers), 2), np.int64)
    _split(np.asarray(numbers, np.float64), parts)
    return parts


@kernel
def _split(numbers: Floats, parts: Ints) -> None:
    for at, given in enumerate(numbers):
        number = min(given, LARGEST) if given > -LARGEST else -LARGEST
        parts[at, 0], parts[at, 1] = int(number), int(np.rint((number - int(number)) * FRACTION))


def _contents(window: Window, asked: LineRows) -> _Contents:
    pairs = [(asked.table.link_of(by), asked.table.link_of(on)) for by, on in zip(window.by, window.on, strict=True)]
    everything = len(asked.table.schema.links)
    links = next(((by, on) for by, on in pairs if by is not None and on is not None), (everything, everything))
    rows = asked.with_past(*links, length_of(window), window.source)
    reading = Reading(rows)

    def values_of(term: Term) -> Floats | Texts | Bools | Ints:
        if (link := rows.table.link_of(term)) is not None:
            return rows.table.lines.entities[:, link][rows.lines].astype(np.int64)
        found: Floats | Texts | Bools = reading.spread(term.run(reading), term.kind)
        return found

    with np.errstate(all="ignore"):
        keys = None
        for by, on in zip(window.by, window.on, strict=True):
            part = _codes(values_of(by)) if by == on else _shared_codes(values_of(by), values_of(on))
            keys = part if keys is None else paired(*_end_to_end(keys, part))
        keys = np.zeros(len(rows), np.int64) if keys is None else keys
        counts = keys[-len(rows) :] != BLANK
        # A row counts in its own window only if it is of that source.
        counts[-len(asked) :] &= rows.table.lines.source[asked.lines] == rows.table.schema.source_number(window.source)
        if window.where:
            counts &= window.where.run(reading)
        values: Ints | Floats = _NONE
        if window.value and window.function == "total":
            values = np.asarray(values_of(window.value))
            counts &= values == values
        elif window.value:
            values = _codes(values_of(window.value))
            counts &= values != BLANK
    return _Contents(rows.lines, keys[: len(rows)], keys[-len(rows) :], counts, values)


def _end_to_end(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Where only one has codes for both `by` and `on`, the other's serve for both."""
    length = max(len(first), len(second))
    return np.resize(first, length), np.resize(second, length)


def _shared_codes(by: Floats | Texts | Bools | Ints, on: Floats | Texts | Bools | Ints) -> Ints:
    """Those of `by`, and then those of `on`."""
    if isinstance(by, Texts) and isinstance(on, Texts):
        return np.concatenate([_codes(each) for each in in_one_dictionary(by, on)])
    return _codes(np.concatenate([np.asarray(by), np.asarray(on)]))


def _codes(values: Floats | Texts | Bools | Ints) -> Ints:
    if isinstance(values, Texts):
        return values.codes.astype(np.int64, copy=False)
    if values.dtype.kind != "f":
        return values.astype(np.int64, copy=False)
    return np.where(values == values, np.unique(values, return_inverse=True)[1], BLANK)
