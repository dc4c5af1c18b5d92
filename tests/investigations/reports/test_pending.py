"""Reports on pending payments, and on transactions that change after the evidence was gathered."""

from dataclasses import replace
from decimal import Decimal
from itertools import product

import pytest

from investigations.reports import actions
from investigations.reports.composer import compose
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports.attachment import attachment_of
from investigations.reports.fact_check import check
from investigations.reports.narrative_text import Narrative
from tests.desk import seq_of
from tests.investigations.reports.filer import approved, case_of, drafted
from tests.investigations.reports.sheets import SHEET
from tests.investigations.reports.test_exports import pdf_text


def with_results(**results):
    """By place, such as `t2="pending"`."""
    entries = [
        replace(entry, completed=result == "completed", pending=result == "pending")
        for place, entry in enumerate(SHEET.transactions)
        for result in [results.get(f"t{place}", entry.result)]
    ]
    return SHEET.model_copy(update={"transactions": entries})


def status(text, sheet):
    return min(sentence.status for sentence in check(Narrative(text=text), sheet).sentences)


@pytest.mark.parametrize(
    ("text", "true_of"),
    [
        ("A payment of $2,431.75 from ACC-3003 to ACC-4004 was pending.", {"pending"}),
        ("The $2,431.75 payment from ACC-3003 is still pending.", {"pending"}),
        ("ACC-3003 made a pending payment of $2,431.75.", {"pending"}),
        ("ACC-3003 attempted to pay $2,431.75 to ACC-4004.", {"declined"}),
        ("A payment of $2,431.75 from ACC-3003 was declined.", {"declined"}),
        ("A payment of $2,431.75 from ACC-3003 was not completed.", {"pending", "declined"}),
        ("ACC-3003 paid $2,431.75 to ACC-4004.", {"completed"}),
        ("ACC-3003 paid $2,431.75 to ACC-4004, which is frozen pending a review.", {"completed"}),
    ],
)
@pytest.mark.parametrize("result", ["pending", "completed", "declined"])
def test_the_checker_tells_pending_payments_from_the_others(text, true_of, result):
    assert (status(text, with_results(t2=result)) == "contradicted") == (result not in true_of)


@pytest.mark.slow
def test_a_composed_narrative_holds_for_any_mix_of_results():
    for results in product(["pending", "completed", "declined"], repeat=3):
        first, second, rest = results
        sheet = with_results(**{f"t{place}": rest for place in range(8)} | {"t0": first, "t3": second})
        narrative = compose(sheet)
        checked = check(narrative, sheet)
        assert [(each.text, each.problems) for each in checked.contradicted] == []
        assert [gap for gap in checked.missing if gap.kind == "total"] == []
        assert ("pending" in narrative.text) == ("pending" in results)
        assert ("attempt" in narrative.text) == ("declined" in results)
        assert attachment_of(sheet).content.count(b'"pending"') == sum(each.pending for each in sheet.transactions)


def test_the_pdf_keeps_pending_money_apart(desk):
    case = case_of(desk)
    desk.amend(["t1"], result="pending")
    report = drafted(desk, case)
    printed = pdf_text(desk, report)
    assert "Pending USD 100.00" in printed and "ttempt" not in printed


@pytest.mark.slow
def test_a_draft_shows_that_its_transactions_changed_and_takes_that_in(desk, client):
    report = drafted(desk, case_of(desk, size=4))
    desk.amend(["t1"], **{"feature:note": "nothing that a report says"})
    assert not CaseChanges(report).is_outdated
    desk.amend(["t1"], amount=Decimal(60), base_amount=60.0)
    assert CaseChanges(report).is_outdated
    desk.amend(["t2"], result="pending")
    desk.take_back("t3")
    desk.run()
    client.force_login(desk.ana)
    page = client.get(f"/reports/{report.pk}/evidence/").text
    assert (page.count("Since amended"), page.count("Since taken back")) == (2, 1)

    report = actions.gather_again(desk.ana, report)
    entries = Contents(report).sheet.transactions
    assert [(each.id, each.amount, each.outcome) for each in entries] == [
        ("t1", 60, "completed"),
        ("t2", 100, "pending"),
        ("t4", 100, "completed"),
    ]
    assert not CaseChanges(report).is_outdated and Contents(report).checked.contradicted


@pytest.mark.slow
def test_an_approved_report_stays_as_it_is_and_says_what_changed(desk, client, api):
    report = approved(desk, drafted(desk, case_of(desk)))
    client.force_login(desk.pia)
    attachment = client.get(f"/reports/{report.pk}/files/transactions.csv").content
    assert attachment.count(b'"completed"') == 3
    desk.amend(["t1"], result="declined")
    desk.take_back("t2", "t3")
    desk.run()
    report.refresh_from_db()
    assert is_intact(report) and client.get(f"/reports/{report.pk}/files/transactions.csv").content == attachment
    assert "stays as it was approved" in client.get(f"/reports/{report.pk}/").text
    changes = {"t1": "amended", "t2": "taken back", "t3": "taken back"}
    answer = api(desk.pia).get(f"reports/{report.pk}").json()
    assert answer["revised_transactions"] == {str(seq_of(id)): change for id, change in changes.items()}
