"""The stages into which a case's transactions fall, and the chains of payments that show money being passed on."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, auto
from itertools import pairwise

from investigations.activity import ActivityRow, Party
from investigations.reports.composer.figures import paid

FEWEST_TO_SPLIT = 6  # transactions
FEWEST_IN_A_STAGE = 3  # fewer are told one by one
MOST_PHASES = 3
PAUSE = timedelta(days=3)  # between phases
LONGEST_CHAIN = 3  # with its introduction, it fills a paragraph
LONGEST_WAIT = timedelta(days=7)  # between a chain's payments
PASSED_ON = Decimal("0.7")  # the least of a payment that the next in a chain carries
RATE_DRIFT = 1.05  # how much more it may seem to carry, in another currency
MOST_TRIED = 30  # payments as a chain's start, and as each next link


class Step(Enum):
    PAID = auto()  # by those who had received nothing
    PAID_FURTHER = auto()  # a later phase of that
    PASSED_ON = auto()  # by those who had received money first
    RETURNED = auto()  # by those, to the sole source
    REFUNDED = auto()
    NOT_COMPLETED = auto()


@dataclass(frozen=True)
class Stage:
    """Transactions of one step and outcome, in time order. All of them have a payer or none has, and so for payees."""

    step: Step
    rows: list[ActivityRow]


def stages(rows: Sequence[ActivityRow], victims: Collection[Party]) -> list[Stage]:
    """Each transaction is in one stage, perhaps alone. They come in the order in which they began."""
    payments = paid(rows)
    paid_first: dict[Party | None, bool] = {}
    for row in payments:
        paid_first.setdefault(row.payer, True)
        paid_first.setdefault(row.payee, False)
    relays = {row.payer for row in payments if row.payer and not paid_first[row.payer]}
    sources = {row.payer for row in payments} - relays

    groups: dict[tuple[Step, object], list[ActivityRow]] = defaultdict(list)
    for row in rows:
        if not row.completed or row.amount < 0:
            step = Step.REFUNDED if row.completed else Step.NOT_COMPLETED
        elif row.payer not in relays:
            step = Step.PAID
        else:
            step = Step.RETURNED if row.payee and sources == {row.payee} else Step.PASSED_ON
        stays_inside = step is Step.PASSED_ON and row.payee in relays
        groups[
            step,
            (row.outcome, stays_inside, step is Step.PAID and row.payer in victims, bool(row.payer), bool(row.payee)),
        ].append(row)

    found = []
    for (step, _), group in groups.items():
        first, *later = _phases(group) if step is Step.PAID and not relays else [group]
        found += [Stage(step, first), *(Stage(Step.PAID_FURTHER, phase) for phase in later)]
    single = [Stage(stage.step, [row]) for stage in found if len(stage.rows) < FEWEST_IN_A_STAGE for row in stage.rows]
    found = [stage for stage in found if len(stage.rows) >= FEWEST_IN_A_STAGE]
    return sorted([*found, *single], key=lambda stage: order(stage.rows[0]))


def _phases(rows: list[ActivityRow]) -> list[list[ActivityRow]]:
    """Whole days, cut at the longest pauses or, if there are none, around the day on which most money moved."""
    money: dict[date, float] = defaultdict(float)
    for row in rows:
        money[row.time.date()] += row.base_amount
    days = sorted(money)
    if len(rows) < FEWEST_TO_SPLIT:
        return [rows]
    pauses = sorted((after - before, after) for before, after in pairwise(days) if after - before >= PAUSE)
    peak = max(days, key=money.__getitem__)
    starts = [after for _, after in pauses[1 - MOST_PHASES :]] or [peak, peak + timedelta(days=1)]
    phases = defaultdict(list)
    for row in rows:
        phases[sum(row.time.date() >= start for start in starts)].append(row)
    return list(phases.values())


class _Trail:
    """The completed payments between two parties, to follow money from each to the next."""

    def __init__(self, rows: Sequence[ActivityRow]) -> None:
        self.payments = [row for row in paid(rows) if row.amount and row.payer and row.payee and row.payer != row.payee]
        self.outgoing: dict[Party | None, list[ActivityRow]] = defaultdict(list)
        for row in self.payments:
            self.outgoing[row.payer].append(row)
        self.starts = [row for row in self.payments if row.payee in self.outgoing]

    def onward(self, last: ActivityRow) -> Iterator[ActivityRow]:
        """What the payee paid soon after, for a little less."""
        own = self.outgoing.get(last.payee, [])
        first = bisect_right(own, order(last), key=order)
        for row in own[first : first + MOST_TRIED]:
            if row.currency == last.currency:
                is_alike = last.amount * PASSED_ON <= row.amount <= last.amount
            else:
                is_alike = last.base_amount * float(PASSED_ON) <= row.base_amount <= last.base_amount * RATE_DRIFT
            if is_alike and row.time - last.time <= LONGEST_WAIT:
                yield row


def longest_chain(rows: Sequence[ActivityRow]) -> list[ActivityRow]:
    """Payments of which each goes from the last one's payee, for a little less. Empty unless there are two."""
    trail = _Trail(rows)

    def followed(chain: list[ActivityRow]) -> list[ActivityRow]:
        row = next(trail.onward(chain[-1]), None) if len(chain) < LONGEST_CHAIN else None
        return followed([*chain, row]) if row else chain

    starts = sorted(trail.starts, key=lambda row: -row.base_amount)
    best = max((followed([row]) for row in starts[:MOST_TRIED]), key=len, default=[])
    return best if len(best) > 1 else []


def round_trips(rows: Sequence[ActivityRow]) -> list[list[ActivityRow]]:
    """Chains that end with their first payer, in the order in which they began. No payment is in two."""
    trail, found, used = _Trail(rows), [], set[ActivityRow]()
    for start in trail.starts[:MOST_TRIED]:
        chains, reached = [] if start in used else [[start]], {start.payee}
        for chain in chains:  # breadth first: the list grows
            if chain[-1].payee == start.payer:
                found.append(chain)
                used.update(chain)
                break
            for row in trail.onward(chain[-1]):
                if row not in used and row.payee not in reached:
                    reached.add(row.payee)
                    chains.append([*chain, row])
    return found


def order(row: ActivityRow) -> tuple[datetime, int]:
    return row.time, row.seq
