"""The money trail: payments followed forward in time, by the rule that traced money is the first to leave an account.

An account passes on no more than reached it, and only in payments that come after it did. Amounts are exact:
whole numbers of `AMOUNT_UNIT`ths.
"""

import heapq
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import EntityRows, HistoryQueries
from investigations.graph.edges import parties

MOST_ONWARD = 150  # payments beyond those that the trail starts with
LONGEST_STAY = 30 * DAY


@dataclass(frozen=True)
class Step:
    row: int
    payer: int
    payee: int
    by_hop: Counter[int]  # how much of the payment is traced money, by the hop that this is for that money

    @property
    def carried(self) -> int:
        return self.by_hop.total()

    @property
    def hop(self) -> int:
        return min(self.by_hop)


@dataclass
class Trail:
    steps: list[Step] = field(default_factory=list)
    resting: Counter[int] = field(default_factory=Counter)  # traced money, by account
    cut_short: bool = False


@dataclass
class _Lot:
    """Traced money that reached an account, and is still there."""

    time: int
    hop: int
    amount: int


def payments_among(queries: HistoryQueries, rows: Ints) -> Ints:
    """Those that moved money to a payee other than the payer."""
    payee = parties(queries, rows, "payee")
    moved = queries.completed(rows) & (queries.amounts(rows) > 0) & ~queries.history.voided[rows]
    return rows[np.flatnonzero(moved & (payee != NO_ENTITY) & (payee != parties(queries, rows, "payer")))]


def _first_payment(queries: HistoryQueries, rows: EntityRows, among: int = 16) -> int | None:
    """The first that the entity made. It is nearly always among the first few, of what may be millions."""
    some = rows.oldest(among)
    payments = payments_among(queries, some)
    made = payments[parties(queries, payments, "payer") == rows.entity]
    if len(made):
        return int(made[0])
    return _first_payment(queries, rows, among * 16) if len(some) == among else None


def _take(lots: deque[_Lot], amount: int, time: int) -> Counter[int]:
    """Take up to an amount from an account's lots, oldest first. The result is by the hop that it now makes."""
    while lots and time - lots[0].time > LONGEST_STAY:
        lots.popleft()
    taken = Counter[int]()
    while lots and taken.total() < amount:
        part = min(lots[0].amount, amount - taken.total())
        taken[lots[0].hop + 1] += part
        lots[0].amount -= part
        if not lots[0].amount:
            lots.popleft()
    return taken


def follow_money(queries: HistoryQueries, starts: Ints) -> Trail:
    times, trail = queries.history.times, Trail()
    paying = [link.name for link in queries.links if link.role == "payer"]
    first = set(payments_among(queries, starts).tolist())
    due = sorted((int(times[row]), row) for row in first)
    queued = set(first)
    lots = defaultdict[int, deque[_Lot]](deque)  # by account, oldest first

    def queue_next_payment(account: int, after: int) -> None:
        _, later = queries.rows(account, paying).split_after(after)
        row = _first_payment(queries, later.between(None, lots[account][-1].time + LONGEST_STAY + 1))
        if row is not None and row not in queued:
            queued.add(row)
            heapq.heappush(due, (int(times[row]), row))

    onward = 0
    while due:
        time, row = heapq.heappop(due)
        onward += row not in first
        if row not in first and onward > MOST_ONWARD:
            trail.cut_short = True
            continue
        one = np.array([row])
        payer, payee = int(parties(queries, one, "payer")[0]), int(parties(queries, one, "payee")[0])
        amount = int(queries.exact_amounts(one)[0])
        by_hop = _take(lots[payer], amount, time)
        trail.resting[payer] -= by_hop.total()
        if row in first and by_hop.total() < amount:
            by_hop[1] = amount - by_hop.total()
        trail.resting[payee] += by_hop.total()
        trail.steps.append(Step(row, payer, payee, by_hop))
        lots[payee].extend(_Lot(time, hop, part) for hop, part in sorted(by_hop.items()))
        for account in (payer, payee):
            if lots[account]:
                queue_next_payment(account, row)
    trail.resting = +trail.resting
    return trail
