from decimal import Decimal

import pytest

from graphml.errors import InputError
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.cases.actions import open_case
from investigations.models import Alert, Ring
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents
from investigations.reports.evidence_items import describe, earlier_id
from investigations.reports.workflow import start_report
from scoring.decisions.lists import add_to_list, remove_from_list
from scoring.models import Answer
from tests.desk import entity_of, seq_of


def report_on(desk, id):
    return start_report(desk.ana, open_case(desk.ana, desk.alert_of(id)))


def farm(desk):
    ids = desk.ring("farm")
    desk.run()
    Ring.objects.update(pattern="account farm")
    Alert.objects.update(pattern="account farm")
    return ids[0]


def test_the_look_back_has_each_partys_completed_payments_of_the_90_days_before(desk):
    desk.pay("ann", 0.01, amount="900", shop="kiosk", day=-91)
    desk.pay("ann", 0.01, amount="12.5", shop="corner", device="own", day=-60)
    desk.pay("ann", 0.01, amount="30", shop="corner", device="own", day=-50)
    desk.pay("ann", 0.01, amount="800", shop="corner", result="declined", day=-45)
    desk.pay("ann", 0.01, amount="-30", shop="corner", day=-40)
    id = desk.pay("ann", amount="500", shop="kiosk", device="own")
    desk.run()
    sheet = Contents(report_on(desk, id)).sheet
    ann, kiosk = sheet.look_back.parties
    assert (sheet.look_back.days, ann.payments, ann.largest, ann.currency) == (90, 2, Decimal(30), "USD")
    assert (ann.familiar, kiosk.side, kiosk.payments, kiosk.largest) == ([entity_of("own")], "payee", 0, None)
    assert list(describe(sheet, [earlier_id(ann.party, "payer")]).values()) == [
        "In the 90 days before the activity, user ann made 2 payments, the largest of USD 30.00. "
        "Seen with it then too: device own"
    ]


def test_days_with_known_fraud_are_not_given_as_a_partys_usual_past(desk):
    desk.pay("stranger", 0.01, day=-80)
    desk.pay("ann", 0.01, amount="400", device="thief", day=-60, fraud_known=-50)
    id = desk.pay("ann", amount="500", shop="kiosk", device="thief")
    desk.run()
    assert [each.party for each in Contents(report_on(desk, id)).sheet.look_back.parties] == [entity_of("kiosk")]


@pytest.mark.parametrize(("oldest", "days"), [(-20, 20), (-3, None)])
def test_the_look_back_reaches_no_further_than_the_records(desk, oldest, days):
    desk.pay("stranger", 0.01, day=oldest)
    id = desk.pay("ann")
    desk.run()
    look_back = Contents(report_on(desk, id)).sheet.look_back
    assert (look_back and look_back.days) == days


def test_the_sheet_has_the_blocks_in_force_and_the_live_answers_that_were_not_allow(desk):
    first, second, _ = desk.ring("farm")
    desk.run()
    add_to_list(desk.ana, [entity_of("farm0")], "block", "Fraud")
    [lifted] = add_to_list(desk.ana, [entity_of("farm1")], "block", "Fraud")
    remove_from_list(desk.ana, lifted)
    add_to_list(desk.ana, [entity_of("farm2")], "allow", "Known")
    for id, decision in [(first, "block"), (second, "allow")]:
        Answer.objects.create(transaction_id=seq_of(id), decision=decision, held=False, reasons=[])
    sheet = Contents(report_on(desk, first)).sheet
    assert ([each.party.name for each in sheet.blocks], sheet.live_decisions) == (["farm0"], {seq_of(first): "block"})


@pytest.mark.parametrize(
    ("given", "typology", "types"), [({}, "account_farm", ["8/807"]), ({"typology": "structuring"}, None, ["1/114"])]
)
def test_a_verdicts_typology_defaults_from_the_ring_and_suggests_the_activity_types(desk, api, given, typology, types):
    id = farm(desk)
    alert = desk.alert_of(id)
    body = {"verdict": "fraud", "reason": "Checked", "revision": alert.revision} | given
    api(desk.ana).post(f"alerts/{alert.pk}/decide", body)
    contents = Contents(report_on(desk, id))
    assert [current_decision(alert).typology] == contents.sheet.typologies() == [typology or given["typology"]]
    assert contents.details.activity.types == types


@pytest.mark.slow
def test_another_typology_outdates_a_report_and_an_undo_keeps_the_choice(desk, client):
    id = farm(desk)
    alert = desk.alert_of(id)
    desk.decide(id, "fraud", typology="scam")
    report = report_on(desk, id)
    assert not CaseChanges(report).is_outdated
    undo_decision(desk.ana, current_decision(alert))
    client.force_login(desk.ana)
    assert '<option value="scam" selected>' in client.get(f"/alerts/{alert.pk}/").text
    desk.decide(id, "fraud")
    assert current_decision(alert).typology == "scam"
    undo_decision(desk.ana, current_decision(alert))
    form = {"verdict": "fraud", "reason": "Checked", "revision": desk.alert_of(id).revision, "typology": "layering"}
    assert "<dd>Layering</dd>" in client.post(f"/alerts/{alert.pk}/decide/", form, follow=True).text
    assert CaseChanges(report).is_outdated


@pytest.mark.parametrize(
    ("verdict", "typology", "cause"), [("fraud", "arson", "is one of"), ("legitimate", "scam", "Only")]
)
def test_a_typology_must_be_known_and_go_with_fraud(desk, verdict, typology, cause):
    with pytest.raises(InputError, match=cause):
        desk.decide(farm(desk), verdict, typology=typology)
