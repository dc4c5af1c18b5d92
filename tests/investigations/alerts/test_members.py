import pytest

from investigations.alerts.detail import members_of
from investigations.alerts.members import Membership
from investigations.cases.actions import open_case
from investigations.models import RingParty
from investigations.reports.evidence import build_evidence
from scoring.events.benign import mark_benign
from scoring.models import Entity
from tests.desk import entity_of, ids_in, labels, seq_of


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
    assert not desk.decide(own, "legitimate", roles={entity_of("farm1"): "mule"}).decisions.get().roles.exists()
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


@pytest.mark.parametrize("how", ["member", "transaction"])
def test_a_member_who_is_left_out_is_not_saved_as_a_mule(desk, takeover, how):
    taken, own, _ = takeover
    for name in ("farm1", "farm2"):
        RingParty.objects.create(ring=desk.alert_of(own).ring, entity_id=entity_of(name), role="mule")
    choices = {"left_out_members": [entity_of("farm1")]} if how == "member" else {"left_out": [seq_of(taken[1])]}
    decided = desk.decide(own, "fraud", **choices)
    assert {each.party.name: each.role for each in members_of(Membership(decided)) if each.role} == {"farm2": "mule"}


def test_a_role_that_was_taken_away_does_not_return_in_the_report(desk, takeover):
    own = takeover[1]
    for name in ("farm1", "farm2"):
        RingParty.objects.create(ring=desk.alert_of(own).ring, entity_id=entity_of(name), role="mule")
    case = open_case(desk.ana, desk.decide(own, "fraud", roles={entity_of("farm1"): ""}))
    assert [each.party.name for each in build_evidence(case).subjects] == ["farm2"]


def test_an_attempt_is_counted_apart_from_the_payments(desk):
    id, _ = desk.pay("u", shop="mart"), desk.pay("u", shop="mart", result="refused")
    desk.run()
    members = {each.party.name: each for each in members_of(Membership(desk.alert_of(id)))}
    assert (members["mart"].received, members["mart"].receipts, members["mart"].received_attempts) == (100, 1, 1)
    assert (members["u"].payments, members["u"].paid_attempts) == (1, 1)
