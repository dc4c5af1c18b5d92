"""The amended and voided transactions that matter to rings and alerts."""

from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q, QuerySet

from investigations.models import AlertItem, RingMember, TriggeredTransaction
from scoring.decisions.amount_limit import OVER_LIMIT, over_limit_among
from scoring.models import Amendment, Answer, Fact, Score

_ROW = OuterRef("transaction")
_IS_TRIGGERED = Exists(TriggeredTransaction.objects.filter(transaction=_ROW))  # so that it returns if it is restored
_IN_CASEWORK = Exists(AlertItem.objects.filter(pk=_ROW)) | Exists(RingMember.objects.filter(pk=_ROW)) | Q(_IS_TRIGGERED)
_HAD_FRAUD = Exists(Fact.objects.filter(transaction=_ROW, bad=True))
_SCORES = Score.objects.filter(transaction=_ROW)


@dataclass(frozen=True)
class AmendedRows:
    """The seqs of amended transactions, by their present state."""

    in_casework: set[int] = field(default_factory=set)  # in a ring or an alert, whatever has changed
    relinked: set[int] = field(default_factory=set)  # they stand, and have other entities or were restored
    over_limit: set[int] = field(default_factory=set)  # their amount is over their model's limit
    voided: set[int] = field(default_factory=set)
    near_fraud: set[int] = field(default_factory=set)  # ids of the entities that gained or lost a known fraud


def amendments_between(after: int, last: int) -> QuerySet[Amendment]:
    return Amendment.objects.filter(seq__gt=after, seq__lte=last)


def needs_a_write(threshold: float) -> Q:
    held = Exists(Answer.objects.filter(transaction=_ROW, held=True))
    return (
        Q(_IN_CASEWORK)
        | Q(_HAD_FRAUD)
        | Q(held)
        | Q(Exists(_SCORES.filter(Q(probability__gte=threshold) | OVER_LIMIT)))
    )


def read_amendments(after: int, last: int) -> AmendedRows:
    found = AmendedRows()
    amendments = amendments_between(after, last)
    # As one query, PostgreSQL took minutes for this while its statistics lagged behind an import.
    found.over_limit.update(over_limit_among(amendments.values_list("transaction", flat=True)))
    relevant = amendments.filter(Q(_IN_CASEWORK) | Q(_HAD_FRAUD) | Q(Exists(_SCORES)))
    flagged = relevant.annotate(in_casework=_IN_CASEWORK, had_fraud=_HAD_FRAUD)
    columns = ("voided", "entities", "transaction__voided", "transaction__entities", "in_casework", "had_fraud")
    for seq, was_voided, old_links, is_voided, links, in_casework, had_fraud in flagged.values_list(
        "transaction", *columns
    ):
        if in_casework:
            found.in_casework.add(seq)
        if (was_voided, old_links) == (is_voided, links):
            continue
        (found.voided if is_voided else found.relinked).add(seq)
        if had_fraud:
            found.near_fraud.update(old_links.values(), links.values())
    return found
