"""Labels that came after a verdict and disagree with it, such as a chargeback. Both stay on record."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, Min, OuterRef, Q
from django.utils import timezone

from investigations.models import Decision
from scoring.models import FRAUD, LABEL, LEGITIMATE, Fact


@dataclass(frozen=True)
class LaterLabel:
    seq: int
    id: str
    label: str
    known_at: datetime
    source: str
    overrides: bool  # false if it is dated before the verdict, since the latest known label wins


def later_labels(decision: Decision) -> list[LaterLabel]:
    """The newest of each transaction that the decision covered."""
    covered = decision.transactions.filter(covered=True).values("transaction")
    labels = Fact.objects.filter(name=LABEL, known_at__lte=timezone.now())
    own_from = labels.filter(transaction__in=covered, source=decision.source).aggregate(first=Min("seq"))["first"]
    arrived_later = Q(known_at__gte=decision.made_at) | (Q(seq__gt=own_from) if own_from else Q())
    others = labels.filter(arrived_later).exclude(source=decision.source)
    newer = Q(known_at__gt=OuterRef("known_at")) | Q(known_at=OuterRef("known_at"), seq__gt=OuterRef("seq"))
    superseded = Exists(others.filter(newer, transaction=OuterRef("transaction")))
    differing = others.filter(~superseded, transaction__in=covered, value__in={FRAUD, LEGITIMATE} - {decision.verdict})
    columns = ("transaction", "transaction__external_id", "value", "known_at", "source")
    return [
        LaterLabel(seq, name, label, known_at, source, overrides=known_at >= decision.made_at)
        for seq, name, label, known_at, source in differing.order_by("-known_at", "seq").values_list(*columns)
    ]
