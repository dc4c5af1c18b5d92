import pytest

from investigations.alerts.detail import members_of
from investigations.alerts.members import Membership
from investigations.models import RingParty
from scoring.events.benign import mark_benign
from scoring.models import Entity
from tests.desk import entity_of, ids_in, labels


@pytest.fixture
def takeover(desk):
    """Three accounts used from one device. The first also bought something on its own phone, and paid a mule."""
    taken = desk.ring("farm")
    own, scam = desk.pay("farm0", device="phone"), desk.pay("farm0", device="phone", shop="mule")
    desk.run()
    assert ids_in(desk.alert_of(own)) == {*taken, own, scam}
    RingParty.objects.all().delete()
    return taken, own, scam


def fraud():
    return {id for id, value in labels().items() if value == "fraud"}


def test_a_victims_own_purchases_are_not_fraud_but_what_the_ring_did_with_them_is(desk, takeover):
    taken, own, scam = takeover
    roles = {entity_of("farm0"): "victim", entity_of("mule"): "mule"}
    decision = desk.decide(own, "fraud", roles=roles).decisions.get()
    assert labels() == dict.fromkeys([*taken, scam], "fraud")
    assert dict(decision.roles.values_list("entity", "role")) == roles


def test_the_analyst_may_include_a_victims_own_purchases(desk, takeover):
    desk.decide(takeover[1], "fraud", roles={entity_of("farm0"): "victim"}, spare_own=False)
    assert len(fraud()) == 5


def test_a_benign_identifier_does_not_tie_a_purchase_to_the_ring(desk):
    desk.entities += 'wifi = { type = "wifi" }'
    taken = desk.ring("farm", wifi="")
    own = [desk.pay(user, wifi="hotel") for user in ("farm0", "farm1")]
    desk.run()
    RingParty.objects.all().delete()
    mark_benign(desk.ana, Entity.objects.get(value="hotel"), "A hotel")
    desk.decide(taken[0], "fraud", roles={entity_of("farm0"): "victim"})
    assert fraud() == {*taken, own[1]}


def test_suggested_roles_apply_until_the_analyst_changes_them(desk, takeover):
    taken, own, _ = takeover
    alert = desk.alert_of(own)
    for name, role in [("farm0", "victim"), ("farm1", "mule"), ("farm2", "mule")]:
        RingParty.objects.create(ring=alert.ring, entity_id=entity_of(name), role=role)
    decided = desk.decide(own, "fraud", roles={entity_of("farm1"): "organiser", entity_of("farm2"): ""})
    assert fraud() == set(taken)
    roles = {member.party.name: member.role for member in members_of(Membership(decided)) if member.role}
    assert roles == {"farm0": "victim", "farm1": "organiser"}


def test_a_verdict_of_legitimate_records_no_suggested_role_and_spares_nothing(desk, takeover):
    own = takeover[1]
    RingParty.objects.create(ring=desk.alert_of(own).ring, entity_id=entity_of("farm0"), role="victim")
    assert not desk.decide(own, "legitimate").decisions.get().roles.exists()
    assert len(labels()) == 5


def test_leaving_out_a_member_leaves_out_all_that_it_paid_or_received(desk, takeover):
    taken, own, _ = takeover
    desk.decide(own, "fraud", left_out_members=[entity_of("farm1"), entity_of("mule")])
    assert fraud() == {taken[0], taken[2], own}


def test_the_suspicious_purchases_on_a_lone_victims_stolen_card_are_fraud(desk):
    ids = [desk.pay("owner") for _ in range(2)]
    desk.run()
    desk.decide(ids[0], "fraud", roles={entity_of("owner"): "victim"})
    assert fraud() == set(ids)
