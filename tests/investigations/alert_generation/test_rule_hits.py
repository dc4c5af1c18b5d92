import pytest

from investigations.models import Alert
from investigations.rules.templates import fitted_templates
from scoring.models import FeedEvent, RuleHit
from scoring.priorities import Priority
from scoring.rules.actions import RuleTerms, create_rule, edit_rule
from tests.desk import entity_of, ids_in


def live(desk, when, action="alert", state="live", name="Watched", **terms):
    desk.pay("first", None)
    desk.run()
    return create_rule(None, name, RuleTerms(when, action, **terms), state)


def open_alerts():
    return list(Alert.objects.filter(state="open"))


def test_a_structuring_alert_holds_all_the_transfers_of_its_window_with_no_model(desk):
    when = 'total(amount, by=user, within="3d", where=amount >= 9000) > 25000'
    rule = live(desk, when, priority="urgent", typology="structuring")
    desk.pay("ann", None, amount="9500")
    desk.pay("ann", None, day=4)
    transfers = [desk.pay("ann", None, amount="9500", day=4) for _ in range(2)]
    desk.run()
    assert not open_alerts()
    transfers += [desk.pay("ann", None, amount="9500", day=4) for _ in range(4)]
    desk.run()
    RuleHit.objects.update(awaits_alert=True)  # as if the job had died before it ticked them off
    desk.run()
    (alert,) = Alert.objects.all()
    assert set(ids_in(alert)) == set(transfers)
    assert (alert.priority, alert.trigger.typology) == (Priority.URGENT, "structuring")
    assert "“Watched”, version 1" in alert.trigger.reason
    desk.decide(transfers[0], "fraud")
    named = {"id": rule.pk, "name": "Watched", "version": 1, "action": "alert"}
    assert FeedEvent.objects.get(kind="verdict").data["rules"] == [named]


def test_a_pass_through_is_one_alert_on_the_account_in_the_middle(desk):
    desk.entities = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'
    live(desk, 'amount > 250 and total(amount, by=payer, on=payee, within="1d") > 250', typology="pass_through")
    moved = [desk.pay(f"source{number}", None, shop="middle") for number in range(3)]
    moved.append(desk.pay("middle", None, amount="290"))
    desk.run()
    (alert,) = open_alerts()
    assert (set(ids_in(alert)), alert.entity_id) == (set(moved), entity_of("middle"))


def test_200_card_tests_are_one_alert_without_the_shops_honest_customers(desk):
    live(desk, 'amount < 2 and count(by=shop, within="1h", where=amount < 200) > 0', "block")
    desk.pay("honest", 0.01, shop="bakery")
    tests = [desk.pay(f"thief{number}", 0.01, amount="1", shop="bakery") for number in range(200)]
    desk.run()
    (alert,) = open_alerts()
    assert set(ids_in(alert)) == set(tests)


def test_shadow_allow_and_challenge_hits_raise_nothing_and_nor_does_a_row_that_was_taken_back(desk):
    live(desk, "amount > 500", "block", "shadow")
    for action in ("allow", "challenge"):
        create_rule(None, action, RuleTerms("amount > 500", action), "live")
    create_rule(None, "Huge", RuleTerms("amount > 5000", "review"), "live")
    desk.pay("ann", 0.01, amount="900")
    huge = desk.pay("bob", 0.01, amount="9000")
    desk.store()
    desk.take_back(huge)
    desk.run()
    assert (RuleHit.objects.count(), Alert.objects.count()) == (7, 0)
    desk.restore(huge)
    desk.run()
    assert [list(ids_in(alert)) for alert in open_alerts()] == [[huge]]


@pytest.mark.parametrize(("party", "other"), [("user", "shop"), ("shop", "user")])
def test_structuring_is_one_alert_on_whichever_party_has_the_transfers(desk, party, other):
    desk.entities = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'
    desk.pay("first", None)
    desk.run()
    create_rule(None, "Structuring", fitted_templates()["structuring"].terms({}), "live")
    ids = [desk.pay(score=None, amount="9500", **{party: "smurf", other: f"bank{number}"}) for number in range(6)]
    desk.run()
    assert [(alert.entity_id, ids_in(alert)) for alert in open_alerts()] == [(entity_of("smurf"), set(ids))]


@pytest.mark.slow
def test_structuring_takes_in_a_transfer_that_was_passed_as_no_fraud_but_only_once(desk):
    rule = live(desk, 'count(by=user, within="3d", where=amount >= 9000) >= 3', typology="structuring")
    ids = [desk.pay("ann", amount="9500")]
    desk.run()
    passed = desk.decide(ids[0], "legitimate")
    ids += [desk.pay("ann", 0.01, amount="9500") for _ in range(2)]
    desk.run()
    assert [(ids_in(alert), alert.at_stake) for alert in open_alerts()] == [(set(ids), 28500)]
    assert Alert.objects.get(pk=passed.pk).size == 0

    desk.decide(ids[0], "legitimate")
    edit_rule(None, rule, state="live", note="Again")
    later = desk.pay("ann", 0.01, amount="9500")
    desk.run()
    assert [ids_in(alert) for alert in open_alerts()] == [{later}]


@pytest.mark.slow
@pytest.mark.parametrize("is_ring_first", [True, False])
def test_a_ring_that_holds_part_of_a_series_takes_all_of_it_and_gives_it_back_when_it_ends(desk, is_ring_first):
    live(desk, 'count(by=user, within="3d", where=amount >= 9000) >= 3', typology="structuring")
    ring = desk.ring("gang") if is_ring_first else []
    ids = [desk.pay("ann", amount="9500", device="gang")]
    ids += [desk.pay("ann", None, amount="9500") for _ in range(3)]
    other = {desk.pay("bob", None, amount="9500") for _ in range(3)}
    desk.run()
    ring = ring or desk.ring("gang")
    desk.run()
    ids.append(desk.pay("ann", None, amount="9500"))
    desk.run()
    assert {alert.kind: ids_in(alert) for alert in open_alerts()} == {"ring": {*ring, *ids}, "payer": other}
    assert desk.alert_of(ids[0]).at_stake == 5 * 9500 + 300

    desk.take_back(*ring)
    desk.run()
    found = {alert.entity_id: ids_in(alert) for alert in open_alerts()}
    assert found == {entity_of("ann"): set(ids), entity_of("bob"): other}
