from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from graphml.errors import InputError
from scoring.events.benign import benign_ids, mark_benign, unmark_benign
from scoring.events.labels import add_labels, known_fraud, retract_labels
from scoring.features.history import current_history
from scoring.models import Entity, Fact
from tests.desk import audited, seq_of


def uses(entity):
    with current_history() as history:
        return int((history.entities == entity.pk).sum())


def test_a_mark_holds_for_earlier_and_later_transactions_until_it_is_lifted(desk):
    desk.ring("wifi")
    desk.store()
    wifi = Entity.objects.get(value="wifi")
    assert uses(wifi) == 3
    for reason in ("A hotel", "Twice"):
        assert mark_benign(desk.ana, wifi, reason).value == "A hotel"
    desk.pay("guest", device="wifi")
    desk.store()
    assert (uses(wifi), benign_ids()) == (0, {wifi.pk})
    unmark_benign(desk.bob, wifi)
    assert (uses(wifi), benign_ids()) == (4, set())
    (marked,), (lifted,) = audited("entity.marked_benign"), audited("entity.unmarked_benign")
    assert (marked.actor, marked.details["reason"], lifted.actor) == (desk.ana, "A hotel", desk.bob)


def test_a_mark_needs_a_reason_and_the_role(desk):
    desk.pay("u", device="wifi")
    desk.store()
    wifi = Entity.objects.get(value="wifi")
    with pytest.raises(InputError, match="reason is empty"):
        mark_benign(desk.ana, wifi, " ")
    with pytest.raises(PermissionDenied):
        mark_benign(desk.auditor, wifi, "A hotel")
    assert not Fact.objects.exists()


def test_retracting_labels_restores_what_was_known_unless_a_later_one_overrode_them(desk):
    ids = [desk.pay("u"), desk.pay("v", fraud_known=1), desk.pay("w")]
    desk.store()
    unknown, reported, overridden = seqs = list(map(seq_of, ids))
    add_labels(desk.ana, [unknown, overridden], fraud=True, source="alert 1")
    add_labels(desk.ana, [reported], fraud=False, source="alert 1")
    add_labels(desk.bob, [overridden], fraud=True, source="alert 2")
    for _ in range(2):
        retract_labels(desk.ana, seqs, "alert 1")
    assert known_fraud(seqs, timezone.now() + timedelta(seconds=1)) == {reported, overridden}
    assert Fact.objects.filter(transaction=unknown).latest("seq").bad is None
    assert [entry.details["transactions"] for entry in audited("labels.retracted")] == [2]
