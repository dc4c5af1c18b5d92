import pytest

from investigations.alert_generation import hot_payees
from investigations.alerts.titles import alert_title
from investigations.queues.budgets import open_alerts


def queue():
    return sorted((alert_title(alert), alert.size) for alert in open_alerts())


def test_a_payers_suspicious_transactions_are_one_alert(desk):
    desk.pay("u")
    desk.pay("u", 0.1)
    desk.run()
    desk.pay("u", day=1)
    desk.run()
    assert queue() == [("User u", 2)]


def test_suspicion_concentrated_at_a_payee_is_one_alert_but_a_popular_shop_is_not(desk):
    for number in range(3):
        desk.pay(f"a{number}", shop="small")
        desk.pay(f"b{number}", shop="popular")
    for number in range(7):
        desk.pay(f"c{number}", 0.01, shop="small")
    for number in range(40):
        desk.pay(f"d{number}", 0.01, shop="popular")
    desk.run()
    assert queue() == [("Shop small", 3), ("User b0", 1), ("User b1", 1), ("User b2", 1)]


def test_blanks_fall_back_to_the_payee_then_an_identifier_then_the_day(desk):
    desk.pay("honest", 0.01)
    for _ in range(2):
        desk.pay("", shop="shop")
        desk.pay("", shop="", device="device")
        desk.pay("", shop="", device="")
    desk.run()
    assert queue() == [("Device device", 2), ("Shop shop", 2), ("Unlinked transactions of 1 March 2019", 2)]


def test_a_mapping_without_roles_groups_by_the_most_shared_identifier(desk):
    desk.entities = 'user = { type = "user" }\ndevice = { type = "device" }'
    desk.pay("a", device="shared")
    desk.pay("b", device="shared")
    desk.run()
    assert queue() == [("Device shared", 2)]


def test_a_mapping_without_entities_has_one_alert_a_day(desk):
    desk.entities = ""
    for user in "ab":
        desk.pay(user)
        desk.run()
    assert queue() == [("Unlinked transactions of 1 March 2019", 2)]


def test_known_fraud_on_the_payer_is_context(desk):
    desk.pay("u", None, fraud_known=1)
    desk.pay("u", shop="corner", day=2)
    desk.run()
    (alert,) = open_alerts()
    assert (alert.size, alert.summary) == (1, "Paid shop corner · 1 known fraud")


@pytest.mark.slow
def test_a_hub_is_judged_by_its_newest_trade_however_much_came_before(desk, monkeypatch):
    monkeypatch.setattr(hot_payees, "NEWEST_AT_PAYEE", 16)
    for number in range(60):
        desk.pay(f"a{number}", 0.01, shop="hub")
    for number in range(4):
        (
            desk.pay(f"c{number}", shop="hub"),
            desk.pay(f"d{number}", 0.01, shop="hub"),
            desk.pay(f"e{number}", 0.01, shop="hub"),
        )
        desk.run()
        assert len(queue()) == (number + 1 if number < 3 else 1)
    assert queue() == [("Shop hub", 4)]


@pytest.mark.slow
def test_a_hub_that_is_hit_one_payment_at_a_time_becomes_one_alert(desk):
    for number in range(250):
        desk.pay(f"a{number}", 0.01, shop="hub")
        desk.pay(f"b{number}", 0.01, shop="other")
    for number in range(14):
        desk.pay(f"c{number}", shop="hub")
        if number >= 9:
            desk.run()
    assert queue() == [("Shop hub", 14)]
