"""Counts, amounts and dates as slots."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Decimal

from graphml import humanize
from investigations import activity
from investigations.activity import ActivityRow
from investigations.reports.composer.statements import Slot, SlotKind
from investigations.sources import nouns_in_order

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def in_words(number: int) -> str:
    return _SMALL[number] if number < len(_SMALL) else f"{number:,}"


def count(number: int, noun: str = "transaction") -> Slot:
    return Slot(SlotKind.COUNT, f"{in_words(number)} {noun if number == 1 else humanize.plural(noun)}")


def counts(nouns: Mapping[str, int]) -> Slot:
    return Slot(SlotKind.COUNT, humanize.listed(count(nouns.get(noun, 0), noun).text for noun in nouns_in_order(nouns)))


def count_rows(rows: Sequence[ActivityRow]) -> Slot:
    """Such as "four transactions and one sign-in event"."""
    return counts(Counter(row.noun for row in rows))


def share(number: int, whole: int, noun: str = "transaction") -> Slot:
    """Such as "three of the mules", or "all four mules"."""
    if number < whole:
        return Slot(SlotKind.COUNT, f"{in_words(number)} of the {humanize.plural(noun)}")
    return Slot(
        SlotKind.COUNT,
        {1: f"the {noun}", 2: f"both {humanize.plural(noun)}"}.get(whole, f"all {count(whole, noun).text}"),
    )


def amount(value: Decimal, currency: str | None) -> Slot:
    return Slot(SlotKind.AMOUNT, humanize.money(value, currency))


def total(rows: Sequence[ActivityRow]) -> Slot:
    return Slot(SlotKind.AMOUNT, activity.total(rows))


def totaling(rows: Sequence[ActivityRow]) -> str:
    """The words between a count of transactions and their total."""
    if len(rows) == 1:
        return "of"
    return "with a net total of" if len({row.amount < 0 for row in rows}) > 1 else "totaling"


def day(when: date) -> Slot:
    return Slot(SlotKind.DATE, humanize.day(when))


def days(dates: Collection[date]) -> Slot:
    return Slot(SlotKind.PERIOD, humanize.period(min(dates), max(dates)))


def period(rows: Sequence[ActivityRow]) -> Slot:
    return days([row.time.date() for row in rows])


def are_comparable(rows: Sequence[ActivityRow]) -> bool:
    """Whether one can be called the largest with no exchange rate, and no doubt about signs."""
    return len({row.currency for row in rows}) == 1 and all(row.amount > 0 for row in rows)


def paid(rows: Sequence[ActivityRow]) -> list[ActivityRow]:
    """The completed payments, without refunds."""
    return [row for row in rows if row.completed and row.amount >= 0]
