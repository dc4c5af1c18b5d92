"""Each transaction is in one standing report, however reports follow one another."""

import re

import pytest

from graphml.errors import InputError
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.cases.actions import add_to_case, edit_case, open_case, remove_from_case
from investigations.errors import StaleError
from investigations.reports import actions, workflow
from investigations.reports.contents import Contents
from investigations.reports.filing import record_bsa_id
from tests.investigations.reports.filer import (
    approved,
    case_of,
    decided_case,
    drafted,
    edit_form,
    ids_of,
    refreshed,
    submitted,
    write,
)


@pytest.fixture
def first(desk):
    return record_bsa_id(desk.ana, approved(desk, drafted(desk, case_of(desk))), "31000000000001")


def more_fraud(desk, name, into=None, day=60):
    ids = desk.ring(name, day=day)
    desk.run()
    return set(ids), decided_case(desk, ids[0], into=into)


@pytest.mark.slow
def test_a_second_continuing_report_goes_on_from_the_newest(desk, first):
    more_fraud(desk, "b", first.case)
    second = record_bsa_id(desk.ana, approved(desk, workflow.continue_report(desk.ana, first)), "31000000000002")
    with pytest.raises(InputError, match="no transactions"):
        workflow.continue_report(desk.ana, first)
    ids, _ = more_fraud(desk, "c", first.case, day=120)
    third = Contents(workflow.continue_report(desk.ana, first))
    assert (ids_of(third.report), third.prior_bsa_id, third.cumulative_dollars) == (ids, second.bsa_id, 900)
    assert [review.alert for review in third.sheet.reviews] == [desk.alert_of(min(ids)).pk]


@pytest.mark.slow
@pytest.mark.parametrize("step", [approved, submitted])
def test_an_amendment_leaves_a_continuing_report_its_transactions(desk, first, step):
    more_fraud(desk, "b", first.case)
    step(desk, workflow.continue_report(desk.ana, first))
    assert ids_of(actions.gather_again(desk.ana, workflow.amend_report(desk.ana, first))) == ids_of(first)


@pytest.mark.slow
def test_a_continuing_report_that_was_not_filed_is_not_reopened_into_a_second_filing(desk, first):
    more_fraud(desk, "b", first.case)
    dropped = workflow.decide_not_to_file(desk.ana, first.case, "Too small", workflow.continue_report(desk.ana, first))
    second = workflow.continue_report(desk.ana, first)
    with pytest.raises(StaleError, match="under way"):
        workflow.reopen_report(desk.ana, dropped)
    approved(desk, second)
    with pytest.raises(InputError, match="no transactions"):
        workflow.reopen_report(desk.ana, dropped)


@pytest.mark.slow
def test_of_two_drafts_on_the_same_transactions_only_one_is_approved(desk):
    case = case_of(desk)
    moving, _ = more_fraud(desk, "b", case)
    one, (own, other_case) = drafted(desk, case), more_fraud(desk, "c")
    one = approved(desk, one)
    remove_from_case(desk.ana, case, desk.alert_of(min(moving)))
    add_to_case(desk.ana, other_case, desk.alert_of(min(moving)))
    assert ids_of(drafted(desk, other_case)) == own
    # What was reported stays in the amendments, though its alert has left the case.
    assert ids_of(actions.gather_again(desk.ana, workflow.amend_report(desk.ana, one))) == ids_of(one) > moving


@pytest.mark.slow
def test_a_report_that_its_writer_may_not_see_is_caught_at_approval_and_not_told_of_before(desk, first, api):
    new = [desk.pay(f"late{number}", device="farm", day=2) for number in range(2)]
    desk.run()
    case = open_case(desk.bob, desk.alert_of(new[0]))
    desk.decide(new[0], "fraud", actor=desk.bob)
    report = edit_form(desk, workflow.start_report(desk.bob, case), {"types": ["8/807"]}, actor=desk.bob)
    assert ids_of(report) == {*ids_of(first), *new}
    report = workflow.submit_report(desk.bob, report, report.revision)
    assert api(desk.bob).get(f"reports/{report.pk}").json()["conflicts"] == []
    with pytest.raises(InputError, match=f"case {first.case_id} already holds 3 transactions"):
        workflow.approve_report(desk.pia, report, report.revision)
    report = actions.gather_again(desk.bob, workflow.return_report(desk.pia, report, "Filed already", report.revision))
    assert ids_of(report) == set(new)
    case.refresh_from_db()
    edit_case(desk.bob, case, case.revision, owner=desk.ana)
    assert approved(desk, refreshed(desk, report)).state == "approved"


@pytest.mark.slow
def test_two_continuing_reports_in_two_cases_end_up_one_after_the_other(desk, first):
    one, two = (workflow.continue_report(desk.ana, first, more_fraud(desk, name)[1]) for name in "bc")
    two = edit_form(desk, two, {"earlier_dollars": "1300"})  # with a report from before Ringtrace
    one = approved(desk, one)
    with pytest.raises(InputError, match="has since been amended, continued"):
        approved(desk, two)
    two = approved(desk, refreshed(desk, two))
    assert (two.prior, Contents(two).cumulative_dollars) == (one, 1900)


@pytest.mark.slow
def test_what_an_amendment_took_out_can_be_reported_again_and_counts_once(desk, first):
    desk.take_back("t1")
    amendment = approved(desk, refreshed(desk, workflow.amend_report(desk.ana, first)))
    desk.restore("t1")
    desk.run()
    again = workflow.continue_report(desk.ana, amendment)
    assert (ids_of(amendment), ids_of(again), Contents(again).cumulative_dollars) == ({"t2", "t3"}, {"t1"}, 300)


def test_an_amendment_does_not_drop_what_is_suspicious_again(desk, first):
    desk.take_back("t1")
    amendment = refreshed(desk, workflow.amend_report(desk.ana, first))
    desk.restore("t1")
    with pytest.raises(InputError, match=r"\(t1\) is missing"):
        approved(desk, amendment)


@pytest.mark.slow
def test_a_report_whose_activity_was_all_cleared_can_still_be_amended(desk, first, client):
    undo_decision(desk.ana, current_decision(desk.alert_of("t1")))
    desk.decide("t1", "legitimate", "A family's tablet")
    client.force_login(desk.ana)
    assert "now decided as legitimate" in client.get(f"/reports/{first.pk}/").text
    amendment = actions.gather_again(desk.ana, workflow.amend_report(desk.ana, first))
    amendment = approved(desk, write(desk, amendment, "The activity was later found to be legitimate."))
    assert {entry.standing for entry in Contents(amendment).sheet.transactions} == {"legitimate"}


@pytest.mark.slow
def test_an_amendment_after_a_verdict_of_legitimate_retracts(desk, first):
    undo_decision(desk.ana, current_decision(desk.alert_of("t1")))
    desk.decide("t1", "legitimate", "A family's tablet")
    amendment = actions.gather_again(desk.ana, workflow.amend_report(desk.ana, first))
    with pytest.raises(InputError, match="drafted from a verdict that has since changed"):
        approved(desk, amendment)
    amendment = approved(desk, refreshed(desk, amendment))
    text, ticked = amendment.narrative, [each.sentence.text for each in Contents(amendment).doubtful]
    assert "The institution no longer regards the reported activity as suspicious." in ticked
    for said in [
        "This amendment withdraws the finding of suspicious activity.",
        "All three transactions were later found to be legitimate.",
        "withdraws what it had alleged against users farm0, farm1 and farm2",
        "found the activity to be legitimate",
    ]:
        assert said in text
    assert not re.search("mule|fraud|suspected|is suspicious|subjects? (is|are)|suggests", text)


@pytest.mark.slow
def test_a_continuing_report_gives_the_prior_period_and_amount_and_the_cumulative_amount(desk, first):
    desk.pay("late", device="b", day=60, amount="25.5")
    more_fraud(desk, "b", first.case)
    second = approved(desk, workflow.continue_report(desk.ana, first))
    more_fraud(desk, "c", first.case, day=120)
    third = Contents(workflow.continue_report(desk.ana, second))
    assert {
        "The prior report covered four transactions involving USD 325.50 on 30 April 2019.",
        "The cumulative amount of this report and two earlier reports is USD 925.50.",
    } <= {each.text for each in third.checked.sentences if each.status == "supported"}
    assert "prior report" not in first.narrative


@pytest.mark.slow
def test_an_approved_report_says_what_no_report_holds(desk, first, client):
    client.force_login(desk.ana)
    assert "no report holds" not in client.get(f"/reports/{first.pk}/").text
    more_fraud(desk, "b", first.case)
    assert "3 transactions that no report holds" in client.get(f"/reports/{first.pk}/").text
