import pytest

from graphml.errors import InputError
from investigations.alerts.block_offer import block_entities, block_offer
from investigations.alerts.decisions import undo_decision
from investigations.models import RingParty
from scoring.decisions.lists import active_entries, add_to_list, add_value_to_list
from scoring.events.benign import mark_benign
from scoring.models import Entity
from tests.desk import entity_of, labels


@pytest.fixture
def confirmed(desk):
    desk.entities += 'net = { type = "net" }'
    for number in range(205):
        desk.pay(f"crowd{number}", 0.01, net="carrier" if number > 3 else "office")
    desk.pay("staff", 0.01, net="allowed")
    nets = ["carrier", "hotel", "office", "home", "allowed", "burner"]
    ids = [desk.pay(f"u-{net}", device="farm", net=net, day=1) for net in nets]
    desk.run()
    RingParty.objects.all().delete()
    mark_benign(desk.ana, Entity.objects.get(value="hotel"), "A hotel")
    add_to_list(desk.ana, [entity_of("allowed")], "allow", "Our own")
    roles = {entity_of("u-home"): "victim", entity_of("u-burner"): "mule"}
    return desk.decide(ids[0], "fraud", roles=roles).decisions.get()


def blocked():
    return set(active_entries().filter(kind="block").values_list("entity__value", flat=True))


def test_the_offer_never_holds_a_hub_or_a_benign_or_allowed_entity(desk, confirmed):
    offer = block_offer(confirmed)
    suggested = {each.party.name: each.suggested for each in offer.candidates}
    assert suggested == {"farm": True, "burner": True, "office": False, "home": False, "u-burner": False}
    assert offer.withheld == 3
    for name in ("carrier", "hotel", "allowed", "u-home", "crowd0"):
        with pytest.raises(InputError, match="not on offer"):
            block_entities(desk.ana, confirmed, [entity_of("farm"), entity_of(name)])
    assert blocked() == set()


def test_undo_lifts_the_blocks_of_that_verdict_and_no_others(desk, confirmed):
    add_to_list(desk.bob, [entity_of("burner")], "block", "Seen elsewhere")
    block_entities(desk.ana, confirmed)
    block_entities(desk.ana, confirmed, [entity_of("u-burner")])
    assert blocked() == {"farm", "burner", "u-burner"}
    undo_decision(desk.ana, confirmed)
    assert blocked() == {"burner"}
    with pytest.raises(InputError, match="does not stand"):
        block_entities(desk.ana, confirmed)


def test_the_default_spares_what_was_in_honest_use_first_but_not_a_rings_own_warm_up(desk):
    desk.entities += 'home = { type = "home" }'
    desk.pay("honest", 0.01, home="taken")
    desk.pay("mule-warmed", 0.01, home="warmed")
    desk.pay("thief", 0.01, home="burnt", fraud_known=0)
    homes = ["taken", "warmed", "burnt", "reused"]
    ids = [desk.pay(f"mule-{home}", device="farm", home=home, day=60) for home in homes]
    desk.pay("newcomer", 0.01, home="reused", day=61)
    desk.run()
    roles = {entity_of(f"mule-{home}"): "mule" for home in homes}
    decision = desk.decide(ids[0], "fraud", roles=roles).decisions.get()
    assert [each.party.name for each in block_offer(decision).candidates if each.honest_first] == ["taken"]
    block_entities(desk.ana, decision)
    assert blocked() == {"farm", "warmed", "burnt", "reused"}


def test_only_fraud_is_blocked(desk):
    members = desk.ring("farm")
    desk.run()
    assert block_offer(desk.decide(members[0], "inconclusive").decisions.get()).candidates == []


def test_an_old_customer_whose_address_a_farm_took_is_spared_by_default(desk):
    desk.entities += 'home = { type = "home" }'
    desk.pay("regular", 0.01, home="taken", device="own")
    farm = desk.ring("farm", 5, home="taken", day=85)
    own = desk.pay("regular", 0.01, home="taken", device="own", day=85)
    on_their_device = desk.pay("regular", 0.01, home="taken", device="farm", day=85)
    desk.run()
    assert desk.alert_of(own) == desk.alert_of(farm[0])
    decision = desk.decide(farm[0], "fraud").decisions.get()
    assert decision.roles.get(entity=entity_of("regular")).role == "bystander"
    assert labels() == dict.fromkeys([*farm, on_their_device], "fraud")
    block_entities(desk.ana, decision)
    assert blocked() == {"farm"}


def test_the_offer_judges_a_value_by_all_the_spellings_that_its_block_covers(desk):
    desk.entities += 'email = { type = "email" }'
    desk.pay("lee", 0.01, email="lee@gmail.com")
    emails = ["kim+1@gmail.com", "kim+2@gmail.com", "l.ee@gmail.com"]
    ids = [desk.pay(email[:5], device="farm", email=email, day=1) for email in emails]
    desk.run()
    RingParty.objects.all().delete()
    decision = desk.decide(ids[0], "fraud").decisions.get()
    found = {each.party.name: (each.elsewhere, each.suggested) for each in block_offer(decision).candidates}
    assert [found[email] for email in emails] == [(0, True), (0, True), (1, False)]
    assert {entry.entity.value for entry in block_entities(desk.ana, decision) if entry.spellings} == set(emails[:2])


def test_no_spelling_of_an_allowed_value_is_offered(desk):
    desk.entities += 'email = { type = "email" }'
    ids = [desk.pay(user, device="farm", email=f"{user}+1@gmail.com") for user in ("kim", "lee", "mo")]
    desk.pay("good", 0.01, email="lee@gmail.com", day=1)
    desk.run()
    add_value_to_list(desk.ana, "email", "lee@gmail.com", "allow", "A good customer")
    offer = block_offer(desk.decide(ids[0], "fraud").decisions.get())
    assert {each.party.name for each in offer.candidates if "@" in each.party.name} == {
        "kim+1@gmail.com",
        "mo+1@gmail.com",
    }
