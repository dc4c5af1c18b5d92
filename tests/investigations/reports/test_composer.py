from dataclasses import replace

import pytest

from investigations.cases.actions import add_note, open_case
from investigations.reports.composer import Topic, compose, plan
from investigations.reports.composer.grounds import links
from investigations.reports.composer.names import Names
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence, Particulars, build_evidence
from investigations.reports.evidence_items import describe
from investigations.reports.fact_check import check
from investigations.reports.workflow import start_report
from scoring.models import Entity
from tests.desk import seq_of
from tests.investigations.reports.filer import case_of, drafted, edit_form, refreshed, subject_of
from tests.investigations.reports.sheets import A2, BOSS, SHEET


def sheet_of(desk, id):
    return build_evidence(open_case(desk.ana, desk.alert_of(id)))


def problems(narrative, sheet):
    return [(each.text, problem.message) for each in check(narrative, sheet).contradicted for problem in each.problems]


def test_it_says_who_what_when_where_why_and_how_with_exact_totals(desk):
    desk.timezone = "Pacific/Honolulu"  # 09:00 UTC is the evening before
    desk.pay("ann", device="farm", shop="corner", amount="0.1", fraud_known=0)
    id = desk.pay("ben", device="farm", shop="corner", amount="12345678901234.2", day=1)
    desk.pay("cat", device="farm", shop="kiosk", amount="7.125", currency="EUR", day=2)
    desk.pay("cat", device="farm", shop="kiosk", amount="50", result="declined", day=2)
    desk.run()
    desk.decide(id, "fraud", "One device.")
    sheet = Evidence.model_validate_json(sheet_of(desk, id).model_dump_json())
    narrative = compose(sheet)
    for fact in [
        "This report concerns suspected collusion between buyers and sellers",
        "four transactions from three users to two shops between 28 February and 2 March 2019",
        "three transactions totaling EUR 7.125 and USD 12,345,678,901,234.30 were completed",
        "One transaction of USD 50.00 was attempted but not completed",
        "Device farm was used by users ann, ben and cat",
        "On 28 February 2019 at 23:00, user ann paid USD 0.10 to shop corner (transaction t1)",
        "a payment of USD 50.00 from user cat to shop kiosk was attempted but not completed",
        "one of the transactions was reported as fraud",
        'found the activity to be fraud. The reason given was: "One device."',
    ]:
        assert fact in narrative.text
    assert (problems(narrative, sheet), check(narrative, sheet).missing) == ([], [])
    assert check(narrative.edited("On 1 March 2019, ann paid USD 12,345,678,901,234.20 to corner."), sheet).contradicted


def test_the_sheet_has_decided_roles_with_victims_apart_and_without_what_was_left_out(desk):
    left_out, *others = desk.ring("farm", size=4)
    desk.run()
    users = dict(Entity.objects.filter(type="user").values_list("value", "pk"))
    roles = {users["farm1"]: "victim", users["farm2"]: "organiser", users["farm3"]: "bystander"}
    desk.decide(left_out, "fraud", "One device.", left_out=[seq_of(left_out)], roles=roles)
    case = open_case(desk.ana, desk.alert_of(others[0]))
    add_note(desk.ana, case, "The first is honest.")
    sheet = build_evidence(case)
    assert [each.id for each in sheet.transactions] == others
    assert [note.text for note in sheet.notes] == ["The first is honest."]
    assert [(each.party.name, each.role) for each in sheet.subjects if each.party.type == "user"] == [
        ("farm2", "organiser")
    ]
    assert [each.party.name for each in sheet.victims] == ["farm1"]
    assert "farm0" not in compose(sheet).text


@pytest.mark.parametrize(("strangers", "ties"), [(2, True), (16, False)])
def test_an_identifier_that_strangers_mostly_use_is_cited_as_no_tie(desk, strangers, ties):
    desk.entities += 'ip = { type = "ip" }'
    for number in range(strangers):
        desk.pay(f"stranger{number}", 0.01, ip="203.0.113.9", day=-100)
    sheet = Contents(start_report(desk.ana, case_of(desk, ip="203.0.113.9"))).sheet
    assert len(sheet.transactions) == 3 and "Device farm was used by" in compose(sheet).text
    assert ("203.0.113.9" in compose(sheet).text) == ties


def test_with_only_a_hub_in_common_sharing_is_no_ground_for_suspicion():
    ground, every = "This overlap suggests", [each.id for row in SHEET.transactions for each in row.identifiers]
    assert ground in compose(SHEET).text
    assert ground not in compose(SHEET.model_copy(update={"widely_used": every})).text


def test_every_sentence_cites_items_that_the_sheet_has():
    narrative = compose(SHEET)
    for sentence in check(narrative, SHEET).sentences:
        ids = narrative.citations[sentence.text]
        assert list(describe(SHEET, ids)) == ids != []
    assert "she had lost $2,500. This information is taken from Call log." in narrative.text


def test_a_reason_with_figures_that_the_evidence_lacks_is_not_quoted():
    review = SHEET.reviews[0].model_copy(update={"reason": "Bob Ray says that $99 went to ACC-9."})
    assert "Bob Ray" not in compose(SHEET.model_copy(update={"reviews": [review]})).text


def about(topic, **changes):
    return " ".join(
        s.text for each in plan(SHEET.model_copy(update=changes)) if each.topic is topic for s in each.statements
    )


def test_a_person_is_introduced_with_their_account_and_then_called_by_name_unless_another_bears_it():
    assert "identified Viktor Hale (account ACC-5005) as an organizer" in about(Topic.SUBJECTS)
    assert "USD 5,200.00 to Viktor Hale (transaction" in about(Topic.MOVEMENT)
    assert "USD 5,200.00 to Viktor Hale (account ACC-5005)" in about(Topic.MOVEMENT, holders={A2.id: "Viktor Hale"})


def test_a_subject_who_is_only_on_the_form_is_named():
    outsider = Particulars(names=["Rex Stone"], is_subject=True)
    said = about(Topic.SUBJECTS, subjects=[], particulars=[outsider])
    assert "The subjects include Rex Stone." in said and "No subject" not in said


def test_no_subject_is_both_named_and_unidentified(desk):
    def name(report, user, last_name):
        person = {"last_name": last_name, "first_name": last_name and "Ann", "kind": "individual"}
        return edit_form(desk, report, subjects={subject_of(report, user).key: person})

    report = refreshed(desk, name(drafted(desk, case_of(desk, size=3)), "farm0", "Lee"))
    assert "Ann Lee (user farm0)" in report.narrative and "investigation identified" not in report.narrative
    assert "known only as user farm1" in report.narrative
    report = name(report, "farm1", "Ray")
    assert report.narrative.count("known only as") == 1 and "known only as user farm2" in report.narrative
    for key in [each.key for each in Contents(report).details.subjects if not each.person.name]:
        report = edit_form(desk, report, subjects={key: {"last_name": "Voss"}})
    assert "not been identified" not in report.narrative


def test_a_name_that_was_taken_off_the_form_is_not_used():
    nameless = Particulars(entity=BOSS.id, details=["ACC-5005"], is_subject=True)
    assert "Hale" not in about(Topic.SUBJECTS, holders={BOSS.id: "Viktor Hale"}, particulars=[nameless])


def test_a_verdicts_typology_overrules_the_rings_pattern_and_a_taken_over_payer_paid_nothing():
    reviews = [SHEET.reviews[0].model_copy(update={"typology": "account_takeover"})]
    assert "money mule activity" in about(Topic.SUMMARY) and "fan-in" in about(Topic.GROUNDS)
    assert "suspected account takeover" in about(Topic.SUMMARY, reviews=reviews)
    assert "fan-in" not in about(Topic.GROUNDS, reviews=reviews)
    assert "account ACC-2002 sent USD 850.50" in about(Topic.MOVEMENT)
    assert "USD 850.50 went from account ACC-2002" in about(Topic.MOVEMENT, reviews=reviews)


def test_an_identifier_of_payees_is_not_said_to_be_used_by_their_payers():
    rows = [replace(row, payee_links=("device",)) for row in SHEET.transactions]
    sheet = SHEET.model_copy(update={"transactions": rows})
    said = " ".join(each.text for each in links(sheet, Names(sheet, 8)))
    assert "Device dev-12b links Viktor Hale and shop Café Müller" in said and "dev-77a" not in said
