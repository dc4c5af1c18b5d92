"""Features that weigh an entity's newest transactions, and its newest frauds, against the other party to each.

A fraud on a card with a run of frauds says little about the shop; one of ordinary size on a clean card says a lot.
"""

from graphml.clock import DAY
from graphml.history.events import BAD, LABEL, NO_ENTITY
from graphml.history.habits import NEWEST_LABELS, habit
from graphml.history.jit import helper, inlined
from graphml.history.layout import (
    BAD_COUNT,
    GOOD_COUNT,
    LABELS,
    PARTNER,
    SIZE,
    SIZE_UNIT,
    Index,
    Past,
    Vector,
    known,
    partner_on,
    state,
)
from graphml.history.ledger import ROW, TIME, first_after, total, value_at

NEWEST_TRANSACTIONS = 3
NEWEST_FRAUDS = 4
WINDOW = 30 * DAY

_FIGURES = tuple(
    f"{way}_{name}" for name in ("partner_frauds", "partner_rate", "partner_gap") for way in ("last", "mean", "max")
)
BLAME_FEATURES = (*(f"few_{name}" for name in _FIGURES), *(f"fraud_{name}" for name in _FIGURES), "fraud_gap", "blame")
_FRAUDS = len(_FIGURES)


@inlined
def _fold(value: float, seen: int, out: Vector, at: int) -> None:
    if seen:
        out[at + 1] += (value - out[at + 1]) / (seen + 1)
        out[at + 2] = max(out[at + 2], value)
    else:
        out[at] = out[at + 1] = out[at + 2] = value


@helper
def _weigh(index: Index, other: int, side: int, time: int, seen: int, out: Vector) -> int:
    """Fold in the partner on an earlier row: its frauds of late, their rate, and the row's size against its habit."""
    lists, partner, link = index.by_entity, partner_on(index, other, side), index.links[side, PARTNER]
    first, end = known(index, partner, link, LABELS, time)
    start = first_after(lists, first, end, time - WINDOW)
    bad = max(0, total(lists, first, end, BAD_COUNT) - total(lists, first, start, BAD_COUNT))
    good = max(0, total(lists, first, end, GOOD_COUNT) - total(lists, first, start, GOOD_COUNT))
    usual, _ = habit(index, first, end)
    _fold(bad, seen, out, 0)
    _fold(bad / (bad + good + 1), seen, out, 3)
    _fold(index.rows[other, SIZE] / SIZE_UNIT - usual if total(lists, first, end, GOOD_COUNT) else 0.0, seen, out, 6)
    return bad


@helper
def read_blame(index: Index, row: int, side: int, past: Past, out: Vector) -> None:
    lists, time, first, end = index.by_entity, index.rows[row, TIME], past.first, past.end
    seen = 0
    for position in range(end - 1, max(first, end - NEWEST_TRANSACTIONS) - 1, -1):
        if partner_on(index, lists.entries[position, ROW], side) != NO_ENTITY:
            _weigh(index, lists.entries[position, ROW], side, time, seen, out)
            seen += 1

    first, end = past.labels_first, past.labels_end
    seen = sizes = 0
    blame = 0.0
    for position in range(end - 1, max(first, end - NEWEST_LABELS) - 1, -1):
        if (
            seen == NEWEST_FRAUDS
            or lists.entries[position, TIME] <= time - WINDOW
            or not total(lists, first, end, BAD_COUNT)
        ):
            break
        other = lists.entries[position, ROW]
        reported = value_at(lists, first, position, BAD_COUNT) > 0
        if reported and partner_on(index, other, side) != NO_ENTITY and state(index, other, LABEL, time) == BAD:
            blame += 1 / max(1, _weigh(index, other, side, time, seen, out[_FRAUDS:]))
            sizes += index.rows[other, SIZE]
            seen += 1
    if seen:
        out[2 * _FRAUDS] = (index.rows[row, SIZE] - sizes / seen) / SIZE_UNIT
    out[2 * _FRAUDS + 1] = blame
