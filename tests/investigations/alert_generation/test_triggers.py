"""Alerts that come from no score."""

import pytest

from investigations.alert_generation.triggers import raise_alerts
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.alerts.titles import alert_title
from investigations.models import Alert, Trigger
from investigations.queues.budgets import open_alerts
from investigations.queues.next_alert import neighbour_of
from scoring.decisions.lists import add_value_to_list, remove_from_list
from scoring.events.labels import add_labels
from scoring.models import FeedEvent, Transaction
from scoring.priorities import Priority
from scoring.serving.live import answer_transactions
from tests.desk import ids_in, seq_of


def hit(ids, name="Card tests", **fields):
    trigger = Trigger(key=name, source="rule", type=name, reason=f"It met the rule {name}.", **fields)
    return raise_alerts(trigger, map(seq_of, ids))


def test_a_hit_needs_no_score_and_comes_before_money(desk):
    large, quiet = desk.pay("ann", amount="9000"), [desk.pay("bo", None), desk.pay("bo", 0.01)]
    low = desk.pay("cy", 0.01, amount="900000")
    desk.run()
    assert hit(quiet) == {desk.alert_of(quiet[0]).pk}
    hit([low], "Large", priority=Priority.LOW)
    revision = desk.alert_of(quiet[0]).revision
    assert hit(quiet) == set()
    desk.scores[quiet[0]] = 0.02
    desk.run()
    order = list(open_alerts())
    assert [ids_in(alert) for alert in order] == [set(quiet), {large}, {low}]
    assert (order[0].priority, order[0].trigger.type, order[0].revision) == (Priority.HIGH, "Card tests", revision)
    assert [neighbour_of(order[1], after) for after in (False, True)] == [order[0], order[2]]


@pytest.mark.slow
def test_an_attack_that_arrives_row_by_row_is_one_alert_and_goes_on_after_a_verdict(desk):
    ids = [desk.pay(f"u{number}", 0.9 if number == 3 else 0.01) for number in range(14)]
    desk.run()
    for id in ids[:12]:
        hit([id])
    [burst] = open_alerts()
    assert (alert_title(burst), ids_in(burst)) == ("Card tests, 1 March 2019", set(ids[:12]))
    desk.decide(ids[0], "fraud")
    hit(ids[12:])
    assert [(alert.kind, ids_in(alert)) for alert in open_alerts()] == [(Alert.Kind.BURST, set(ids[12:]))]
    undo_decision(desk.ana, current_decision(burst))
    desk.run()
    assert [ids_in(alert) for alert in open_alerts()] == [set(ids)]


def test_each_suspected_launderer_has_an_alert(desk):
    ids = [desk.pay(f"u{number}", 0.01) for number in range(12)]
    desk.run()
    assert len(hit(ids, typology="structuring")) == 12


def test_a_listed_party_raises_an_alert_while_it_is_listed_and_needs_no_model(desk):
    desk.pay("ann", None, device="seen")
    desk.store()
    watch = add_value_to_list(desk.ana, "device", "seen", "watch", "Police request")
    add_value_to_list(desk.ana, "user", "bo", "block", "Sanctioned", priority=Priority.URGENT)
    add_value_to_list(desk.ana, "user", "cy", "block", "Fraud")
    add_value_to_list(desk.ana, "user", "cy", "watch", "Fraud", priority=Priority.LOW)
    from_file = desk.pay("di", None, device="seen")
    desk.store()

    def send(id, user, device):
        row = {"id": id, "time": "2019-03-02", "amount": 5, "currency": "USD", "user": user, "device": device}
        return answer_transactions(None, [row])[0][1].decision

    assert [send("a", "ed", "seen"), send("b", "bo", "x"), send("c", "cy", "y")] == ["allow", "block", "block"]
    remove_from_list(desk.ana, watch)
    send("late", "ed", "seen")
    desk.run()
    desk.run()
    assert [(alert_title(alert), alert.trigger.source, ids_in(alert)) for alert in open_alerts()] == [
        ("User bo", "block list", {"b"}),
        ("Device seen", "watch list", {from_file, "a"}),
        ("User cy", "watch list", {"c"}),
    ]
    assert "watch" not in str(list(FeedEvent.objects.values()))


@pytest.mark.slow
def test_a_chargeback_closes_a_fraud_rules_alert_but_none_on_laundering_or_a_listed_party(desk):
    tested, structured = desk.pay("ann", 0.01), desk.pay("bo", 0.01)
    desk.run()
    hit([tested])
    hit([structured], "Structuring", typology="structuring")
    add_value_to_list(desk.ana, "user", "cy", "watch", "Police request")
    watched = desk.pay("cy", 0.01, fraud_known=0)
    desk.store()
    add_labels(desk.ana, [seq_of(tested), seq_of(structured)], True, "chargeback")
    desk.run()
    assert {(*ids_in(alert), alert.priority) for alert in open_alerts()} == {(structured, 2), (watched, 2)}
    desk.decide(watched, "suspicious")
    desk.decide(structured, "fraud")
    desk.run()
    assert not open_alerts()


@pytest.mark.slow
def test_a_watched_partys_row_that_is_imported_again_keeps_its_verdict(desk):
    desk.pay("ann", 0.01)
    desk.run()
    add_value_to_list(desk.ana, "user", "bo", "watch", "Police request")
    watched = desk.pay("bo", 0.01)
    again = [desk.waiting[0] | {"shop": "corrected"}]
    desk.run()
    decided = desk.decide(watched, "suspicious")
    desk.take_back(watched)
    desk.waiting = again
    desk.run()
    assert Transaction.with_voided.filter(external_id=watched).count() == 2
    assert list(Alert.objects.all()) == [decided]
