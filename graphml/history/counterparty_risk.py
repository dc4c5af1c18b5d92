"""Features that weigh an entity's newest transactions, and its newest frauds, against the other party to each.

A fraud on a card with a run of frauds says little about the shop; one of ordinary size on a clean card says a lot.
"""

from graphml.clock import DAY
from graphml.history.events import BAD, LABEL, NO_ENTITY
from graphml.history.jit import helper, inlined
from graphml.history.layout import LABELS, PARTNER, SIZE, SIZE_UNIT, Index, Past, Vector, known, partner_on, state
from graphml.history.ledger import BAD_COUNT, TIME, first_after, row_at, sums, sums_from, value_at
from graphml.history.velocity import NEWEST_LABELS, habit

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
    whole = sums(lists, first, end)
    lately = sums_from(lists, first, first_after(lists, first, end, time - WINDOW), end, whole)
    bad, good = max(0, lately.bad), max(0, lately.good)
    usual, _ = habit(whole)
    _fold(bad, seen, out, 0)
    _fold(bad / (bad + good + 1), seen, out, 3)
    _fold(index.rows[other, SIZE] / SIZE_UNIT - usual if whole.good else 0.0, seen, out, 6)
    return bad


@helper
def read_counterparty_risk(index: Index, row: int, side: int, past: Past, out: Vector) -> None:
    lists, time, first, end = index.by_entity, index.rows[row, TIME], past.first, past.end
    seen = 0
    for position in range(end - 1, max(first, end - NEWEST_TRANSACTIONS) - 1, -1):
        if partner_on(index, row_at(lists, position), side) != NO_ENTITY:
            _weigh(index, row_at(lists, position), side, time, seen, out)
            seen += 1

    first, end = past.labels_first, past.labels_end
    seen = sizes = 0
    blame = 0.0
    for position in range(end - 1, max(first, end - NEWEST_LABELS) - 1, -1):
        if seen == NEWEST_FRAUDS or lists.entries[position, TIME] <= time - WINDOW or not past.labels.bad:
            break
        other = row_at(lists, position)
        reported = value_at(lists, position, BAD_COUNT) > 0
        if reported and partner_on(index, other, side) != NO_ENTITY and state(index, other, LABEL, time) == BAD:
            blame += 1 / max(1, _weigh(index, other, side, time, seen, out[_FRAUDS:]))
            sizes += index.rows[other, SIZE]
            seen += 1
    if seen:
        out[2 * _FRAUDS] = (index.rows[row, SIZE] - sizes / seen) / SIZE_UNIT
    out[2 * _FRAUDS + 1] = blame
