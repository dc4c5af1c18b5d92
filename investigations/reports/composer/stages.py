"""The stages into which a case's transactions fall, and a chain of payments that shows money being passed on."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum, auto
from itertools import islice, pairwise

from investigations.activity import ActivityRow, Party
from investigations.reports.composer.figures import paid

FEWEST_TO_SPLIT = 6  # transactions
MOST_PHASES = 3
PAUSE = timedelta(days=3)  # between phases
LONGEST_CHAIN = 4
LONGEST_WAIT = timedelta(days=7)  # between a chain's payments
PASSED_ON = Decimal("0.7")  # the least of a payment that the next in a chain carries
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
    """Each transaction is in one stage. They come in the order in which they began."""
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
    return sorted(found, key=lambda stage: (stage.rows[0].time, stage.rows[0].seq))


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


def longest_chain(rows: Sequence[ActivityRow]) -> list[ActivityRow]:
    """Payments of which each goes from the last one's payee, for a little less. Empty unless there are two."""
    payments = [row for row in paid(rows) if row.amount and row.payer and row.payee and row.payer != row.payee]
    outgoing = defaultdict(list)
    for row in payments:
        outgoing[row.payer].append(row)

    def followed(chain: list[ActivityRow]) -> list[ActivityRow]:
        last = chain[-1]
        later = (row for row in outgoing[last.payee] if (row.time, row.seq) > (last.time, last.seq))
        for row in islice(later, MOST_TRIED if len(chain) < LONGEST_CHAIN else 0):
            is_alike = row.currency == last.currency and last.amount * PASSED_ON <= row.amount <= last.amount
            if is_alike and row.time - last.time <= LONGEST_WAIT:
                return followed([*chain, row])
        return chain

    starts = sorted((row for row in payments if row.payee in outgoing), key=lambda row: -row.base_amount)
    best = max((followed([row]) for row in starts[:MOST_TRIED]), key=len, default=[])
    return best if len(best) > 1 else []
