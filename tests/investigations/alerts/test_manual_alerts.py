import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.alerts.assignment import release_alert, take_alert
from investigations.alerts.detail import earlier_verdicts, evidence_of
from investigations.alerts.manual_alerts import open_alert_on, open_case_on
from investigations.alerts.members import Membership
from investigations.cases.actions import add_to_case, open_case
from investigations.cases.queries import cases_with_counts
from investigations.queues.actions import set_threshold
from investigations.queues.budgets import open_alerts
from investigations.queues.overview import overview
from scoring.models import Entity, Fact, Transaction
from tests.desk import audited, ids_in, seq_of


def on(id):
    return {"transaction": Transaction.objects.get(external_id=id), "reason": "A complaint"}


def on_entity(value):
    return {"entity": Entity.objects.get(value=value), "reason": "The police ask"}


def test_an_alert_on_a_transaction_with_no_score_stays_and_can_be_decided(desk):
    id = desk.pay("u", None, amount="70")
    desk.pay("other", 0.01)
    desk.run()
    alert = open_alert_on(desk.ana, **on(id))
    assert (alert.kind, alert.holder, alert.size, alert.at_stake) == ("payer", desk.ana, 1, 70)
    assert audited("alert.opened")[0].details == {"reason": "A complaint", "transaction": id, "transactions": 1}
    release_alert(desk.ana, alert)
    set_threshold(desk.admin, 0.9)
    desk.pay("u", 0.01)
    desk.run()
    assert (list(open_alerts()), ids_in(alert)) == ([alert], {id})
    desk.decide(id, "fraud")
    assert Fact.objects.get(transaction__external_id=id).value == "fraud"


def test_a_subject_keeps_its_one_alert_and_its_holder(desk):
    suspicious, quiet = desk.pay("u"), desk.pay("u", 0.01)
    desk.run()
    alert = take_alert(desk.bob, desk.alert_of(suspicious))
    for target in (on(suspicious), on(quiet), on_entity("u")):
        assert open_alert_on(desk.ana, **target) == alert
    (now,) = open_alerts()
    assert (now.holder, now.size, now.revision) == (desk.bob, 2, alert.revision + 1)
    assert now.opened_for == "A complaint\nThe police ask"


def test_an_alert_on_an_entity_takes_its_recent_transactions_that_no_alert_has(desk):
    desk.pay("old", 0.01, shop="corner")
    recent = desk.pay("u", 0.01, shop="corner", device="phone", day=40)
    desk.pay("v", shop="corner", day=41)
    ring = desk.ring("farm", day=41)
    desk.run()
    alert = open_alert_on(desk.ana, **on_entity("corner"))
    assert (alert.kind, ids_in(alert)) == ("payee", {recent})
    assert open_alert_on(desk.ana, **on_entity("farm0")) == desk.alert_of(ring[0])


def test_a_complaint_brings_back_what_was_passed_but_not_what_was_confirmed(desk):
    passed, confirmed = desk.pay("u"), desk.pay("v")
    desk.run()
    earlier, fraud = desk.decide(passed, "legitimate"), desk.decide(confirmed, "fraud")
    again = open_alert_on(desk.bob, **on(passed))
    assert (again != earlier, again.size, earlier.decisions.get().transactions.count()) == (True, 1, 1)
    with pytest.raises(InputError, match="already decided as fraud"):
        open_alert_on(desk.bob, **on(confirmed))
    alert, case = open_case_on(desk.bob, **on(confirmed))
    assert (alert, list(case.alerts.all())) == (fraud, [fraud])
    assert open_case_on(desk.ana, **on(confirmed))[1] == case


def test_opening_needs_the_role_a_reason_and_one_target(desk):
    id = desk.pay("u", 0.01)
    desk.run()
    with pytest.raises(PermissionDenied):
        open_alert_on(desk.auditor, **on(id))
    for target in (on(id) | {"reason": ""}, on(id) | on_entity("u"), {"reason": "x"}):
        with pytest.raises(InputError):
            open_alert_on(desk.ana, **target)
    assert not open_alerts()


def test_a_complaint_about_a_customer_has_the_payment_that_was_passed_beside_the_others(desk):
    confirmed = desk.pay("u")
    desk.run()
    desk.decide(confirmed, "fraud")
    with pytest.raises(InputError, match="already decided as fraud"):
        open_alert_on(desk.bob, **on_entity("u"))
    disputed, quiet = desk.pay("u"), desk.pay("u", 0.01)
    desk.run()
    desk.decide(disputed, "legitimate")
    alert = open_alert_on(desk.bob, **on_entity("u"))
    assert (ids_in(alert), alert.size, alert.known_nearby) == ({disputed, quiet}, 2, [seq_of(confirmed)])


def test_a_payment_that_is_reviewed_again_counts_once(desk):
    disputed = desk.pay("u", amount="70")
    desk.pay("u", amount="30")
    desk.run()
    case = open_case(desk.ana, desk.alert_of(disputed))
    earlier = desk.decide(disputed, "legitimate")
    again = open_alert_on(desk.ana, **on(disputed))
    add_to_case(desk.ana, case, again)
    summary = f"{earlier.summary} · 1 transaction reviewed again"
    earlier.refresh_from_db()
    assert (earlier.size, earlier.at_stake, earlier.summary, again.at_stake) == (1, 30, summary, 70)
    told = f"1 transaction of this verdict, worth USD 70.00, went to alert {again.pk} to be reviewed again."
    assert told in evidence_of(Membership(earlier))
    assert (cases_with_counts().get().at_stake, overview(30).backlog.at_stake) == (100, 70)
    desk.decide(disputed, "fraud")
    assert (cases_with_counts().get().at_stake, overview(30).results.total.caught) == (100, 70)


def test_the_verdict_on_a_later_complaint_is_not_called_earlier(desk, client):
    disputed, _ = desk.pay("u"), desk.pay("u")
    desk.run()
    first = desk.decide(disputed, "legitimate")
    open_alert_on(desk.ana, **on(disputed))
    second = desk.decide(disputed, "inconclusive")
    assert ([each.alert for each in earlier_verdicts(second)], list(earlier_verdicts(first))) == ([first], [])
    client.force_login(desk.ana)
    assert "Later: inconclusive" in client.get(f"/alerts/{first.pk}/").text
    assert "Earlier: legitimate" in client.get(f"/alerts/{second.pk}/").text
