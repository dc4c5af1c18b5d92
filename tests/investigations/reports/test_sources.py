import csv
import io
from dataclasses import replace

import pytest

from investigations.alerts.outside_alerts import OutsideAlert, bring_in_alert
from investigations.alerts.titles import alert_title
from investigations.cases.actions import open_case
from investigations.reports.composer import compose
from investigations.reports.composer.verifier import Verifier
from investigations.reports.contents import Contents
from investigations.reports.exports.actions import export_file
from investigations.reports.fact_check import check
from investigations.reports.narrative_text import Narrative
from investigations.rings.job import update_stored_rings
from tests.investigations import three_sources
from tests.investigations.reports import fincen_rules
from tests.investigations.reports.filer import approved, drafted, edit_form
from tests.investigations.reports.random_sheets import random_sheet, with_events
from tests.investigations.reports.sheets import SHEET
from tests.investigations.reports.test_exports import pdf_text
from tests.investigations.three_sources import ORDERS, SIGN_INS, TRANSFERS, alert_of, flag, score
from tests.scoring import several_sources

EURO_RATE = {"rates": {"EUR": {"dollars": "1.1", "source": "The central bank"}}}


def filed(desk, report):
    (activity,) = fincen_rules.accepted(export_file(desk.ana, report, "fincen.xml").content)
    return activity


def statuses(contents):
    return {each.text: each.status for each in contents.checked.sentences}


@pytest.mark.slow
def test_a_report_tells_of_events_as_events_and_counts_no_money_for_them(takeover, desk):
    report = approved(desk, edit_form(desk, drafted(desk, takeover.whole_case()), EURO_RATE))
    told = statuses(Contents(report))
    for sentence in [
        "It also covers one sign-in event on 1 March 2019, in which no money moved.",
        'On 1 March 2019 at 10:00, sign-in event 1 ("password reset") was recorded for user ann with device rig and '
        "IP address 192.0.2.7, 10 minutes before transaction 1.",
        "Device rig links users ann, ben and cal, and appears on three sign-in events.",
    ]:
        assert told[sentence] == "supported"
    assert "four transactions totaling EUR 7,000.00 and USD 600.00" in report.narrative
    assert "contradicted" not in told.values()
    assert fincen_rules.text(filed(desk, report), "*/TotalSuspiciousAmountText") == "8300"
    lines = csv.DictReader(io.StringIO(export_file(desk.ana, report, "transactions.csv").content.decode()))
    assert [(line["source"], line["record"], line["amount"]) for line in lines if line["id"] == "1"] == [
        (SIGN_INS, "related sign-in event", ""),
        (ORDERS, "transaction", "100"),
        (TRANSFERS, "transaction", "7000"),
    ]
    printed = pdf_text(desk, report)
    assert "4 transactions and 1 sign-in event" in printed
    assert "Related events, with no amount" in printed
    assert " 0.00" not in printed


@pytest.mark.slow
def test_a_report_on_events_alone_is_filed_with_no_amount(takeover, desk):
    report = approved(desk, drafted(desk, takeover.case_of_one_sign_in()))
    assert "It covers one sign-in event on 2 March 2019, in which no money moved." in report.narrative
    assert "contradicted" not in statuses(Contents(report)).values()
    assert not Contents(report).checked.missing
    activity = filed(desk, report)
    assert fincen_rules.text(activity, "*/NoAmountInvolvedIndicator") == "Y"
    assert fincen_rules.text(activity, "*/SuspiciousActivityFromDateText") == "20190302"
    assert fincen_rules.texts(activity, ".//IPAddressText") == ["203.0.113.9"]
    assert not fincen_rules.texts(activity, ".//PurchaserSenderIndicator")
    assert "USD 0" not in pdf_text(desk, report)


@pytest.mark.slow
def test_the_fact_check_holds_a_sentence_on_events_against_the_events(takeover, desk):
    sheet = Contents(drafted(desk, takeover.whole_case())).sheet
    expected = {
        "User ann signed in from device rig on 1 March 2019.": "not_checkable",
        "Three users shared one device.": "not_checkable",
        "Ten minutes after a password reset, user ben paid USD 200.00.": "not_checkable",
        "There were three sign-ins from IP address 192.0.2.7.": "not_checkable",
        "User ann signed in from device rig on 4 March 2019.": "contradicted",
        "User ann signed in from IP address 192.0.2.99.": "contradicted",
        "User mo signed in from device rig.": "contradicted",
        "There were five sign-ins from IP address 192.0.2.7.": "contradicted",
        "Ten minutes after a password reset, user ben paid USD 950.00.": "contradicted",
        "User ben paid USD 200.00 on 1 March 2019.": "supported",
        "There were five transactions.": "contradicted",
    }
    assert {text: check(Narrative(text=text), sheet).sentences[0].status for text in expected} == expected


@pytest.mark.slow
def test_a_report_holds_a_row_without_its_namesakes_in_other_sources(takeover, desk):
    score(ORDERS, "1")
    update_stored_rings()
    case = open_case(desk.ana, alert_of(ORDERS, "1"))
    takeover.decide(alert_of(ORDERS, "1"))
    approved(desk, drafted(desk, case))
    case = open_case(desk.ana, flag(SIGN_INS, "1"))
    takeover.decide(alert_of(SIGN_INS, "1"))
    assert [event.id for event in Contents(approved(desk, drafted(desk, case))).sheet.events] == ["1"]


@pytest.mark.parametrize("seed", range(60, 78))
def test_no_composed_sentence_on_a_sheet_with_events_is_contradicted(seed):
    sheet = with_events(random_sheet(seed, size=[2, 5, 15][seed % 3]), seed)
    checked = Verifier(sheet).check(compose(sheet))
    assert [(each.text, each.problems) for each in checked.contradicted] == []
    assert [each.message for each in checked.missing if each.kind != "reason"] == []


def test_a_transaction_of_a_further_source_is_cited_with_it_and_told_from_its_namesake():
    first, second = SHEET.transactions[:2]
    second = replace(second, id=first.id, source_id=2, source=TRANSFERS)
    sheet = SHEET.reporting([first, second], subjects=[], victims=[], particulars=[])
    text = compose(sheet).text
    assert "(transaction TX-901)" in text and "(transaction TX-901 of source transfers)" in text
    expected = {
        "Transaction TX-901 of source transfers was for USD 850.50.": "supported",
        "Transaction TX-901 of source transfers was for USD 1,200.00.": "contradicted",
    }
    assert {text: check(Narrative(text=text), sheet).sentences[0].status for text in expected} == expected


def test_another_systems_alert_on_several_payers_is_on_them_all_and_is_told_as_its(takeover, desk):
    sent = OutsideAlert("IdP", "ato", transactions=["1", "2", "3"], transaction_source=SIGN_INS)
    alert = bring_in_alert(desk.ana, sent)[0].alert
    update_stored_rings()
    assert (alert_title(alert), alert.items.count()) == ("Chosen transactions", 3)
    case = open_case(desk.ana, alert)
    takeover.decide(alert, typology="account_takeover")
    contents = Contents(drafted(desk, case))
    told = statuses(contents)
    assert "The victims appear to be users ann, ben and cal." in told
    assert [status for text, status in told.items() if text.startswith("Another system raised")] == ["supported"]
    assert "monitoring" not in " ".join(told)


@pytest.mark.slow
def test_a_source_that_names_no_currency_is_reported_in_the_base_currency(desk, monkeypatch):
    monkeypatch.setattr(three_sources, "store_transfers", several_sources.store_transfers)
    report = approved(desk, drafted(desk, three_sources.Takeover(desk).whole_case()))
    assert "four transactions totaling USD 7,600.00" in report.narrative
    assert "contradicted" not in statuses(Contents(report)).values()
    assert fincen_rules.text(filed(desk, report), "*/TotalSuspiciousAmountText") == "7600"
