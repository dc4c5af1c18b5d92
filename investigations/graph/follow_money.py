"""The money trail: payments followed forward in time, by the rule that traced money is the first to leave an account.

An account passes on no more than reached it, and only in payments that come after it did.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import EntityRows, HistoryQueries
from investigations.graph.edges import parties

MOST_ONWARD = 150  # payments beyond those that the trail starts with
LONGEST_STAY = 30 * DAY
DUST = 0.005


@dataclass(frozen=True)
class Step:
    row: int
    payer: int
    payee: int
    carried: float  # how much of the payment is the traced money
    hop: int


@dataclass
class Trail:
    steps: list[Step] = field(default_factory=list)
    traced: float = 0
    resting: dict[int, float] = field(default_factory=lambda: defaultdict(float))  # traced money, by account
    cut_short: bool = False


def payments_among(queries: HistoryQueries, rows: Ints) -> Ints:
    """Those that moved money to a payee other than the payer."""
    payee = parties(queries, rows, "payee")
    moved = queries.completed(rows) & (queries.amounts(rows) > 0)
    return rows[np.flatnonzero(moved & (payee != NO_ENTITY) & (payee != parties(queries, rows, "payer")))]


def _first_payment(queries: HistoryQueries, rows: EntityRows, among: int = 16) -> int | None:
    """The first that the entity made. It is nearly always among the first few, of what may be millions."""
    some = rows.oldest(among)
    payments = payments_among(queries, some)
    made = payments[parties(queries, payments, "payer") == rows.entity]
    if len(made):
        return int(made[0])
    return _first_payment(queries, rows, among * 16) if len(some) == among else None


def follow_money(queries: HistoryQueries, starts: Ints) -> Trail:
    times, trail = queries.history.times, Trail()
    paying = [link.name for link in queries.links if link.role == "payer"]
    first = set(payments_among(queries, starts).tolist())
    due = sorted((int(times[row]), row) for row in first)
    queued = set(first)
    arrived: dict[int, tuple[int, int]] = {}  # when traced money last reached an account, and at which hop

    def queue_next_payment(account: int, after: int) -> None:
        _, later = queries.rows(account, paying).split_after(after)
        row = _first_payment(queries, later.between(None, arrived[account][0] + LONGEST_STAY + 1))
        if row is not None and row not in queued:
            queued.add(row)
            heapq.heappush(due, (int(times[row]), row))

    onward = 0
    while due:
        time, row = heapq.heappop(due)
        one = np.array([row])
        payer, payee = int(parties(queries, one, "payer")[0]), int(parties(queries, one, "payee")[0])
        amount = float(queries.amounts(one)[0])
        passed_on = min(amount, trail.resting[payer])
        onward += row not in first
        if row not in first and onward > MOST_ONWARD:
            trail.cut_short = True
            continue
        carried, hop = (amount, 1) if row in first else (passed_on, arrived[payer][1] + 1)
        trail.steps.append(Step(row, payer, payee, carried, hop))
        trail.traced += carried - passed_on
        trail.resting[payer] -= passed_on
        trail.resting[payee] += carried
        arrived[payee] = time, hop
        for account in (payer, payee):
            if trail.resting[account] > DUST:
                queue_next_payment(account, row)
    left = sorted(trail.resting.items(), key=lambda each: -each[1])
    trail.resting = {account: amount for account, amount in left if amount > DUST}
    return trail
