"""What a graph should say, worked out slowly from plain rows. It imports nothing from the product.

Entities are known by their names, and amounts are whole numbers.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

MONTH = timedelta(days=30)


@dataclass
class Row:
    id: str
    time: datetime
    payer: str
    payee: str  # may be blank
    used: list[str]
    amount: int
    score: float | None = None
    fraud: bool = False
    result: str = "completed"
    voided: bool = False
    seq: int = 0

    @property
    def names(self):
        return {self.payer, self.payee, *self.used} - {""}

    @property
    def ties(self):
        paid = {("money", self.payer, self.payee)} if self.payee else set()
        return paid | {("uses", self.payer, name) for name in self.used}


def standing(rows):
    return sorted((row for row in rows if not row.voided), key=lambda row: (row.time, row.seq))


def total(rows, result="completed"):
    return sum(row.amount for row in rows if row.result == result)


def figures(rows):
    return {
        "transactions": [row.seq for row in rows],
        "risk": max((row.score for row in rows if row.score is not None), default=None),
        "fraud": sum(row.fraud for row in rows),
        "pending": sum(row.result == "pending" for row in rows),
        "pending_amount": total(rows, "pending"),
    }


def node_figures(rows, names):
    return figures([row for row in rows if row.names & names]) | {
        "paid": total(row for row in rows if row.payer in names),
        "received": total(row for row in rows if row.payee in names),
    }


def rows_along(rows, kind, sources, targets):
    return [row for row in rows if any(k == kind and a in sources and b in targets for k, a, b in row.ties)]


def edge_figures(rows):
    return figures(rows) | {"amount": total(rows), "attempts": sum(row.result == "declined" for row in rows)}


def is_hub(rows, name):
    times = [row.time for row in rows for each in (row.payer, row.payee, *row.used) if each == name]
    newest = max(times, default=None)
    return sum(time > newest - MONTH for time in times) > 200


def neighbours_and_sharers(rows):
    neighbours, sharers = defaultdict(set), defaultdict(set)
    for kind, one, other in (tie for row in rows for tie in row.ties if tie[1] != tie[2]):
        neighbours[one].add(other)
        neighbours[other].add(one)
        sharers[other].add(one)
        if kind == "money":
            sharers[one].add(other)
    return neighbours, sharers


def fewest_steps(neighbours, start, goal, avoided):
    reached, steps = {start}, 0
    while goal not in reached:
        further = {other for name in reached if name == start or name not in avoided for other in neighbours[name]}
        if further <= reached:
            return None
        reached, steps = reached | further, steps + 1
    return steps


def follow(rows, starts):
    """Move marked coins through every row. Gives the hops of each payment's coins by seq, and where the coins end."""
    purses, carried = defaultdict(list), {}
    for row in rows:
        if row.result != "completed" or row.amount <= 0 or row.payee in ("", row.payer):
            continue
        coins = [coin for coin in purses[row.payer] if row.time - coin[0] <= MONTH][: row.amount]
        for coin in coins:
            purses[row.payer].remove(coin)
        hops = [hop + 1 for _, hop in coins]
        if row.seq in starts:
            hops += [1] * (row.amount - len(coins))
        if hops:
            carried[row.seq] = Counter(hops)
            purses[row.payee] += [(row.time, hop) for hop in sorted(hops)]
    return carried, {name: len(purse) for name, purse in purses.items() if purse}


def counted(number, word):
    return f"{number:,} {word}{'' if number == 1 else 's'}"


def followed(carried):
    """The start of a trail's summary, for the payments that it has reached."""
    hops = sum(carried.values(), Counter())
    return f"USD {hops[1]:,.2f} followed through {counted(len(carried), 'payment')} in {counted(max(hops), 'hop')}."
