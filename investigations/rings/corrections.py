"""Corrected, restored and re-imported rows, which take their voided predecessor's place in a decided alert."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db import transaction

from investigations.models import (
    LABELLING,
    Alert,
    AlertItem,
    DecidedTransaction,
    Decision,
    Policy,
    RingCursor,
    RingMember,
)
from investigations.transactions import load_rows
from scoring.db import bulk_sql
from scoring.db.bulk_sql import among, in_chunks, update_each
from scoring.events.facts import with_namesakes
from scoring.models import LABEL, Fact

_RESTORED = "SELECT transaction_id FROM scoring_amendment WHERE seq > %s AND voided"


class Succession(NamedTuple):
    old: int  # the seq of the voided row
    new: int


def reinstate_corrected_rows() -> set[int]:
    """Give them their place in the alert, its verdict and its ring. Returns the seqs of all that may have got one.

    It goes by how the rows stand now, and so doesn't depend on the order in which the rings job reads events.
    """
    after = RingCursor.objects.values_list("last_event", flat=True).first() or 0
    if not Decision.objects.exists():
        return set()
    successions = _successions(after)
    restored = bulk_sql.fetch(f"SELECT seq FROM scoring_transaction WHERE seq IN ({_RESTORED}) AND NOT voided", [after])
    returned = {*(each.new for each in successions), *(seq for (seq,) in restored)}
    for chunk in in_chunks(successions):
        with transaction.atomic():
            Policy.lock()
            _replace_voided(chunk)
    for seqs in in_chunks(sorted(returned)):
        with transaction.atomic():
            Policy.lock()
            _rejoin(seqs)
    return returned


def _successions(after: int) -> list[Succession]:
    """Each row that was stored or restored since that event, with its voided namesakes, newest first."""
    pairs = (
        "SELECT old.seq, new.seq FROM scoring_transaction new CROSS JOIN scoring_transaction old "
        "WHERE old.external_id = new.external_id AND old.source_id = new.source_id "
        "AND old.voided AND NOT new.voided"
    )
    found = bulk_sql.fetch(f"{pairs} AND new.seq > %s UNION {pairs} AND new.seq IN ({_RESTORED})", [after, after])
    return sorted((Succession(*pair) for pair in found), reverse=True)


def _replace_voided(successions: Sequence[Succession]) -> None:
    voided, new_seqs = ([*seqs] for seqs in zip(*successions, strict=True))
    items = _decided_items(voided)
    if not items:
        return
    decided = _current_verdicts([*voided, *new_seqs])
    labels = set(Fact.objects.filter(transaction__in=among(new_seqs), name=LABEL).values_list("transaction", "source"))
    same_payments = set(with_namesakes(items))
    frauds = {row.seq for row in load_rows(new for old, new in successions if old not in decided) if row.known_fraud}

    def is_due(old: int, new: int) -> bool:
        """An id can be used again for another payment, which inherits no label."""
        if not (part := decided.get(old)):
            return new in same_payments and new in frauds
        if part.covered and part.decision.verdict in LABELLING:
            return (new, part.decision.source) in labels
        return new in same_payments

    places: dict[int, AlertItem] = {}
    for old, new in successions:
        if old in items and new not in decided and is_due(old, new):
            places.setdefault(new, items[old])
    vacated = among(item.pk for item in places.values())
    AlertItem.objects.filter(pk__in=vacated).delete()
    RingMember.objects.filter(pk__in=vacated).delete()
    AlertItem.objects.filter(pk__in=among(places)).delete()
    AlertItem.objects.bulk_create(
        (
            AlertItem(transaction_id=new, alert_id=item.alert_id, raises=item.raises, verdict=item.verdict)
            for new, item in places.items()
        ),
        batch_size=1000,
    )
    moves = {decided[item.pk].pk: {"transaction": new} for new, item in places.items() if item.pk in decided}
    update_each(DecidedTransaction, moves)


def _rejoin(seqs: Collection[int]) -> None:
    """One that was voided when the verdict was given is still to be judged, and leaves the alert for that."""
    items = _decided_items(seqs)
    if not items:
        return
    unseen = [row.seq for row in load_rows(items.keys() - _current_verdicts(items).keys()) if not row.known_fraud]
    AlertItem.objects.filter(pk__in=among(unseen)).delete()
    members = [
        RingMember(transaction_id=seq, ring_id=ring.current_id, joined_at=items[seq].alert.created_at)
        for seq in sorted(items.keys() - unseen)
        if (ring := items[seq].alert.ring)
    ]
    RingMember.objects.bulk_create(members, batch_size=1000, ignore_conflicts=True)


def _decided_items(seqs: Collection[int]) -> dict[int, AlertItem]:
    items = AlertItem.objects.filter(pk__in=among(seqs)).select_related("alert__ring").defer("alert__known_nearby")
    return {item.pk: item for item in items if item.alert.state == Alert.State.DECIDED}


def _current_verdicts(seqs: Collection[int]) -> dict[int, DecidedTransaction]:
    """Of a row that was reviewed twice, the later one."""
    parts = DecidedTransaction.objects.filter(transaction__in=among(seqs)).select_related("decision")
    in_order = sorted(parts, key=lambda part: part.decision_id)
    return {part.transaction_id: part for part in in_order if not part.decision.undone_at}
