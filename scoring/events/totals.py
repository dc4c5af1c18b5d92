"""Totals of the stored transactions, in counts and amounts that can be held against the files."""

from dataclasses import dataclass

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Sum
from django.db.models.functions import Round

from scoring.events.labels import current_fraud
from scoring.models import Fact, Result, SourceRef, Transaction, source_pk

UNIT = 10_000  # whole numbers add up exactly as floats, where millions of fractions would drift by cents


@dataclass(frozen=True)
class Total:
    count: int = 0
    amount: float = 0  # in the base currency


@dataclass(frozen=True)
class Totals:
    everything: Total
    by_result: dict[str, Total]
    frauds: int
    taken_back: int


def taken_back_rows() -> QuerySet[Transaction]:
    """The voided rows, but for those whose id has a row that stands."""
    replaced = Exists(Transaction.objects.filter(external_id=OuterRef("external_id"), source=OuterRef("source")))
    return Transaction.with_voided.filter(~replaced, voided=True)


def stored_totals(source: SourceRef = None) -> Totals:
    """A source's count and amount of each result, and its frauds and rows taken back. It reads every row."""
    own, rows = source_pk(source), Transaction.objects.of_source(source)
    units = Sum(Round(F("base_amount") * UNIT))
    by_result = dict.fromkeys(Result.values, Total())
    for result, count, amount in rows.values_list("result").annotate(count=Count("seq"), units=units):
        by_result[result] = Total(count, amount / UNIT)
    everything = Total(sum(each.count for each in by_result.values()), sum(each.amount for each in by_result.values()))
    frauds = current_fraud(Fact.objects.filter(transaction__source=own))
    return Totals(everything, by_result, len(frauds), taken_back_rows().filter(source=own).count())
