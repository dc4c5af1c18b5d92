"""Counterparty risk features: an entity's newest transactions and frauds, weighed against the other party to each.

A fraud on a card with a run of frauds says little about the shop; one of ordinary size on a clean card says a lot.
"""

from graphml.clock import DAY
from graphml.history.events import BAD, LABEL, NO_ENTITY
from graphml.history.jit import helper, inlined
from graphml.history.layout import LABELS, PARTNER, SIZE, SIZE_UNIT, Index, Past, Vector, known_span, partner_on, state
from graphml.history.ledger import BAD_COUNT, TIME, row_at, sums, sums_after, value_at
from graphml.history.slots import slots_of
from graphml.history.velocity import NEWEST_LABELS, usual_size

NEWEST_TRANSACTIONS = 3
NEWEST_FRAUDS = 4
WINDOW = 30 * DAY

_MEASURES, _WAYS = ("partner_frauds", "partner_rate", "partner_gap"), ("last", "mean", "max")
_FIGURES = tuple(f"{way}_{measure}" for measure in _MEASURES for way in _WAYS)
RISK_FEATURES = (*(f"few_{name}" for name in _FIGURES), *(f"fraud_{name}" for name in _FIGURES), "fraud_gap", "blame")
_RISK = slots_of(RISK_FEATURES)
# The figures come twice. These are where each run of them starts, and each measure's slots within a run.
_OF_FEW, _OF_FRAUDS = (RISK_FEATURES.index(f"{run}_{_FIGURES[0]}") for run in ("few", "fraud"))
_FRAUDS, _RATE, _GAP = (tuple(_FIGURES.index(f"{way}_{measure}") for way in _WAYS) for measure in _MEASURES)


@inlined
def _fold(value: float, seen: int, out: Vector, slots: tuple[int, ...]) -> None:
    last, mean, largest = slots
    if seen:
        out[mean] += (value - out[mean]) / (seen + 1)
        out[largest] = max(out[largest], value)
    else:
        out[last] = out[mean] = out[largest] = value


@helper
def _weigh(index: Index, other: int, side: int, time: int, seen: int, out: Vector) -> int:
    """Fold in the partner on an earlier row: its frauds of late, their rate, and the row's size against its usual."""
    lists, partner, link = index.by_entity, partner_on(index, other, side), index.links[side, PARTNER]
    first, end = known_span(index, partner, link, LABELS, time)
    whole = sums(lists, first, end)
    lately = sums_after(lists, first, end, time - WINDOW, whole)
    bad, good = max(0, lately.bad), max(0, lately.good)
    usual, _ = usual_size(whole)
    _fold(bad, seen, out, _FRAUDS)
    _fold(bad / (bad + good + 1), seen, out, _RATE)
    _fold(index.rows[other, SIZE] / SIZE_UNIT - usual if whole.good else 0.0, seen, out, _GAP)
    return bad


@helper
def read_counterparty_risk(index: Index, row: int, side: int, past: Past, out: Vector) -> None:
    lists, time, first, end = index.by_entity, index.rows[row, TIME], past.first, past.end
    seen = 0
    for position in range(end - 1, max(first, end - NEWEST_TRANSACTIONS) - 1, -1):
        if partner_on(index, row_at(lists, position), side) != NO_ENTITY:
            _weigh(index, row_at(lists, position), side, time, seen, out[_OF_FEW:])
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
            blame += 1 / max(1, _weigh(index, other, side, time, seen, out[_OF_FRAUDS:]))
            sizes += index.rows[other, SIZE]
            seen += 1
    if seen:
        out[_RISK.fraud_gap] = (index.rows[row, SIZE] - sizes / seen) / SIZE_UNIT
    out[_RISK.blame] = blame
