"""Stored rings, as the ring finder reads them: without the transactions that were taken back."""

from collections.abc import Collection, Mapping, Sequence

from django.db.models import QuerySet

from graphml.history.events import BAD, GOOD, UNKNOWN
from graphml.rings.store import RowStatus
from investigations.models import Alert, AlertItem, RingMember, Verdict
from investigations.transactions import voided_among, worked_among
from scoring.db.bulk_sql import among
from scoring.models import Score

LABEL_OF: dict[str, int] = {Verdict.FRAUD: BAD, Verdict.LEGITIMATE: GOOD}


def unvoided_members() -> QuerySet[RingMember]:
    return RingMember.objects.filter(transaction__voided=False)


class DatabaseRingStore:
    """The rings in `reconsidered` have had an entity marked benign, which outweighs anyone's work on their alerts."""

    def __init__(self, last_score: int, reconsidered: Collection[int] = ()) -> None:
        self.last_score, self.reconsidered = last_score, reconsidered

    def statuses(self, seqs: Collection[int]) -> Mapping[int, RowStatus]:
        if not seqs:
            return {}
        chosen = among(set(seqs) - voided_among(seqs))
        scores = Score.objects.filter(transaction__in=chosen).values_list("pk", "transaction", "probability")
        found = {seq: RowStatus(probability) for pk, seq, probability in sorted(scores) if pk <= self.last_score}
        items = list(AlertItem.objects.filter(pk__in=chosen).values_list("pk", "alert", "alert__state", "verdict"))
        worked = worked_among({alert for _, alert, _, _ in items})
        for seq, alert, state, verdict in items:
            found[seq] = found.get(seq, RowStatus())._replace(
                in_use=alert in worked, decided=state == Alert.State.DECIDED, verdict=LABEL_OF.get(verdict, UNKNOWN)
            )
        for seq, ring, implicated in RingMember.objects.filter(pk__in=chosen).values_list("pk", "ring", "implicated"):
            status = found.get(seq, RowStatus())
            in_use = status.in_use and ring not in self.reconsidered
            found[seq] = status._replace(ring=ring, implicated=implicated, in_use=in_use)
        return found

    def ringed(self, seqs: Collection[int]) -> Collection[int]:
        return list(unvoided_members().filter(pk__in=among(seqs)).values_list("pk", flat=True)) if seqs else []

    def newest_members(self, ring: int, most: int | None) -> Sequence[int]:
        return list(unvoided_members().filter(ring=ring).order_by("-pk").values_list("pk", flat=True)[:most])
