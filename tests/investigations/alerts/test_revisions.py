"""A verdict is refused if the money has changed since the analyst read the alert."""

from decimal import Decimal

import pytest

from investigations.alerts.assignment import take_alert
from investigations.alerts.decisions import decide_alert, decide_alerts
from investigations.errors import StaleError
from investigations.models import Alert, Decision
from scoring.events.amendments import CORRECTION
from scoring.events.labels import add_labels
from tests.desk import seq_of

RAISED = {"amount": Decimal(90_000), "base_amount": 90_000.0}
CHANGES = {
    "went from USD 100.00 to USD 90,000.00": ({}, RAISED),
    "was declined": ({"result": "pending"}, {"result": "declined"}),
    "is no longer declined": ({"result": "declined"}, {"result": "completed"}),
    "was taken back": ({}, {"voided": True}),
    "was corrected": ({}, {"voided": True, "source": CORRECTION}),
}


@pytest.mark.parametrize("job_ran", [True, False])
@pytest.mark.parametrize("told", CHANGES)
def test_a_verdict_is_refused_once_and_says_what_changed(desk, api, told, job_ran):
    (before, after), ids = CHANGES[told], desk.ring("farm", size=4)
    desk.store()
    desk.amend(ids[:1], **before)
    desk.run()
    seen, ana = desk.alert_of(ids[1]), api(desk.ana)
    desk.amend(ids[:1], **after)
    if job_ran:
        desk.run()
    verdict = {"verdict": "legitimate", "reason": "Small"}
    for _again in range(2):
        refusal = ana.post(f"alerts/{seen.pk}/decide", verdict | {"revision": seen.revision})
        assert refusal.status_code == 409 and f"Transaction {ids[0]} {told}." in refusal.text
    now = ana.get(f"alerts/{seen.pk}").json()
    assert now["at_stake"] != seen.at_stake
    desk.run()
    assert ana.post(f"alerts/{seen.pk}/decide", verdict | {"revision": now["revision"]}).status_code == 200


def test_the_page_tells_the_change_and_takes_the_verdict_the_second_time(desk, client):
    id = desk.pay("ann")
    desk.run()
    seen = take_alert(desk.ana, desk.alert_of(id))
    desk.amend([id], **RAISED)
    client.force_login(desk.ana)
    verdict = {"verdict": "legitimate", "reason": "Small", "revision": seen.revision}
    page = client.post(f"/alerts/{seen.pk}/decide/", verdict)
    assert page.status_code == 409 and "went from USD 100.00 to USD 90,000.00. Look" in page.text
    verdict["revision"] = page.context["alert"].revision
    assert client.post(f"/alerts/{seen.pk}/decide/", verdict).status_code == 302


def test_a_bulk_verdict_is_refused_whole(desk):
    ids = [desk.pay("ann"), desk.pay("ben")]
    desk.run()
    seen = dict(Alert.objects.values_list("pk", "revision"))
    desk.amend(ids[1:], **RAISED)
    with pytest.raises(StaleError, match="90,000"):
        decide_alerts(desk.ana, seen, "legitimate", "Small")
    assert not Decision.objects.exists()
    assert len(decide_alerts(desk.ana, dict(Alert.objects.values_list("pk", "revision")), "fraud", "Large")) == 2


@pytest.mark.parametrize("job_ran", [True, False])
def test_a_payment_that_completes_for_the_same_amount_is_no_obstacle(desk, job_ran):
    id = desk.pay("ann")
    desk.store()
    desk.amend([id], result="pending", **RAISED)
    desk.run()
    seen = desk.alert_of(id)
    desk.amend([id], result="completed", **{"feature:note": "captured"})
    if job_ran:
        desk.run()
    assert decide_alert(desk.ana, seen, "fraud", "Checked", seen.revision).transactions.count() == 1


def test_the_list_of_decided_alerts_marks_the_contradicted(desk, client):
    ids = [desk.pay(name) for name in ("ann", "ben", "cy")]
    desk.run()
    add_labels(desk.admin, [seq_of(ids[2])], True, "a phone call")
    for id in ids[:2]:
        desk.decide(id, "legitimate")
    add_labels(desk.admin, [seq_of(ids[0])], True, "a chargeback")
    client.force_login(desk.ana)
    for view in ("decided", "all"):
        page = client.get(f"/?show={view}")
        assert page.context["contradicted"] == {desk.alert_of(ids[0]).pk} and page.text.count(">Contradicted<") == 1


def test_an_alert_on_an_unknown_subject_is_refused_in_plain_words(desk, api):
    for subject, told in [
        ({"transaction": "nil"}, "No stored transaction has this id"),
        ({"entity": 7}, "no entity 7"),
    ]:
        refusal = api(desk.ana).post("alerts", subject | {"reason": "A complaint"})
        assert refusal.status_code == 404 and told in refusal.text
