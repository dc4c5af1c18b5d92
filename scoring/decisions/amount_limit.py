"""The amount limit of a model. Its score says nothing of an amount far above all that it saw, so that is reviewed."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Abs
from django.db.models.lookups import GreaterThan

from graphml.humanize import money
from scoring.db.bulk_sql import among
from scoring.models import LABEL, Fact, Result, Score, TrainedModel, Transaction

# Whatever their distribution, about RANK in n new amounts pass the RANK-th largest of n. A few freaks don't move it.
RANK = 5
FACTOR = 10

# The condition for scores whose transaction's present amount is over their model's limit.
OVER_LIMIT = Q(GreaterThan(Abs("transaction__base_amount"), F("model__amount_limit")))


def amount_limit(trained: TrainedModel) -> float | None:
    """From the rows that it was fitted on, without declines and fraud. None if there are too few."""
    fraud = Fact.objects.filter(transaction=OuterRef("pk"), name=LABEL, bad=True)
    own = Transaction.objects.of_source(trained.source_id)
    seen = own.filter(~Exists(fraud), seq__lte=trained.cutoff).exclude(result=Result.DECLINED)
    # With under a week of rows, none lies before `fit_until`.
    return _limit_of(seen.filter(time__lte=trained.fit_until)) or _limit_of(seen)


def is_over(amount: float, limit: float | None) -> bool:
    return limit is not None and abs(amount) > limit


def over_limit_among(seqs: Iterable[int]) -> set[int]:
    """Those whose amount is over the limit of the model that scored them last."""
    scores = Score.objects.filter(transaction__in=among(seqs))
    rows = sorted(scores.values_list("pk", "transaction", "transaction__base_amount", "model__amount_limit"))
    newest = {seq: is_over(amount, limit) for _, seq, amount, limit in rows}
    return {seq for seq, over in newest.items() if over}


def amount_reason(amount: float, limit: float | None, currency: str | None) -> str:
    """Blank unless the amount is over the limit. Both are in the base currency."""
    if limit is None or not is_over(amount, limit):
        return ""
    paid, most = (money(Decimal(f"{each:.2f}"), currency) for each in (amount, limit))
    return f"Its amount, {paid}, is far outside what the model has seen. Amounts over {most} are reviewed."


def _limit_of(rows: QuerySet[Any]) -> float | None:
    sizes = rows.annotate(size=Abs("base_amount")).order_by("-size").values_list("size", flat=True)
    largest = list(sizes[:RANK])
    return FACTOR * largest[-1] if len(largest) == RANK and largest[-1] else None
