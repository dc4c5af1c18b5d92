from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import audit
from graphml.errors import InputError
from investigations.cases.actions import add_note, merge_case, open_case
from investigations.errors import StaleError
from investigations.models import Alert, Report
from investigations.reports import actions, workflow
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports.actions import record_view
from investigations.reports.institution import save_institution
from investigations.reports.prior_reports import reports_on_parties_of
from tests.desk import audited
from tests.investigations.reports.filer import (
    approved,
    case_of,
    decided_case,
    drafted,
    edit_form,
    subject_of,
    submitted,
    ticked,
    write,
)


@pytest.fixture
def report(desk):
    return drafted(desk, case_of(desk))


def test_a_report_is_returned_and_then_approved(desk, report):
    report = submitted(desk, report)
    with pytest.raises(InputError, match="comment is empty"):
        workflow.return_report(desk.pia, report, " ", report.revision)
    report = workflow.return_report(desk.pia, report, "Say more.", report.revision)
    report = approved(desk, write(desk, report, f"{report.narrative} It is unusual."))
    steps = list(report.steps.order_by("pk").values_list("kind", flat=True))
    assert steps == ["started", "submitted", "returned", "submitted", "approved"]
    assert audited("report.approved")[0].details["sha256"] == report.digest and audit.verify()


@pytest.mark.parametrize(
    "edit",
    [
        lambda desk, report: write(desk, report, f"{report.narrative} Odd.", desk.pia, autosave=True),
        lambda desk, report: edit_form(desk, report, {"note": "FIN-1"}, actor=desk.pia),
        lambda desk, report: actions.add_fact(desk.pia, report, "The holder called.", "Call log"),
        lambda desk, report: actions.add_subject(desk.pia, report, {"last_name": "Voss"}),
        lambda desk, report: actions.compose_again(desk.pia, report, report.revision),
        lambda desk, report: actions.gather_again(desk.pia, report),
    ],
)
def test_nobody_approves_what_they_edited_even_if_it_was_written_over(desk, report, edit):
    report = edit(desk, report)
    report = submitted(desk, write(desk, report, "The activity is unusual.", autosave=True))
    with pytest.raises(PermissionDenied, match="wrote or edited"):
        workflow.approve_report(desk.pia, report, report.revision)
    amendment = workflow.amend_report(
        desk.ana, workflow.approve_report(desk.pat, ticked(desk, report, desk.pat), report.revision)
    )
    with pytest.raises(PermissionDenied, match="wrote or edited"):
        approved(desk, amendment, desk.pia)


def test_holding_every_role_does_not_let_an_author_approve(desk, report):
    everything = desk.user("all", "admin", "approver", "analyst")
    report = submitted(desk, write(desk, report, "It is unusual.", everything))
    for actor in (everything, desk.admin, desk.ana, desk.auditor):
        with pytest.raises(PermissionDenied):
            workflow.approve_report(actor, report, report.revision)


def test_a_contradicted_fact_blocks_approval_until_it_is_in_the_evidence(desk, report):
    said = "The holder reported a further loss of USD 7,431.55."
    report = submitted(desk, write(desk, report, f"{report.narrative} {said}"))
    with pytest.raises(InputError, match=r"1 contradicted sentence.*7,431\.55"):
        workflow.approve_report(desk.pia, report, report.revision)
    report = actions.add_fact(desk.ana, workflow.withdraw_report(desk.ana, report), said, "Call with the holder")
    assert approved(desk, report).state == "approved"


def test_the_narrative_may_state_what_the_form_says(desk, report):
    person = {"first_name": "Ines", "last_name": "Voss", "street": "12 Alder Row", "birth_date": "1980-05-17"}
    report = edit_form(desk, report, subjects={subject_of(report, "farm0").key: person})
    said = "Ines Voss, born on 17 May 1980, of 12 Alder Row, paid USD 100.00."
    assert [each.status for each in Contents(write(desk, report, said)).checked.sentences] == ["supported"]


def test_a_filing_problem_blocks_approval(desk, report):
    save_institution(desk.admin, {"contact_office": ""})
    with pytest.raises(InputError, match=r"1 filing problem.*institution\.contact_office"):
        approved(desk, report)


def test_nobody_approves_a_version_that_they_have_not_seen(desk, report):
    seen = submitted(desk, report)
    submitted(desk, write(desk, workflow.withdraw_report(desk.ana, seen), "It is unusual."))
    with pytest.raises(StaleError):
        workflow.approve_report(desk.pia, seen, seen.revision)


def test_approval_freezes_the_report_against_every_later_change(desk, report):
    report = approved(desk, report)
    frozen = Report.objects.values().get()
    add_note(desk.ana, report.case, "Later")
    save_institution(desk.pia, {"name": "Renamed Bank"})
    for change in (
        lambda: write(desk, report, "Changed."),
        lambda: edit_form(desk, report, {"note": "x"}),
        lambda: actions.gather_again(desk.ana, report),
        lambda: workflow.decide_not_to_file(desk.ana, report.case, "No", report),
    ):
        with pytest.raises(StaleError, match="Amend it"):
            change()
    assert Report.objects.values().get() == frozen and is_intact(report)
    assert "Example Harbor" in Contents(report).institution.name
    workflow.amend_report(desk.ana, report)
    with pytest.raises(StaleError, match="has an amendment"):
        workflow.amend_report(desk.ana, report)


def test_the_deadline_runs_from_the_determination_not_the_alert_or_the_draft(desk):
    case, today = case_of(desk), timezone.now().date()
    Alert.objects.update(decided_at=timezone.now() - timedelta(days=12))
    report = drafted(desk, case)
    assert report.days_left(today) == 18
    assert edit_form(desk, report, {"determined_on": today - timedelta(days=31)}).days_left(today) == -1


def test_a_decision_not_to_file_is_recorded_and_can_be_reopened(desk):
    case = case_of(desk)
    with pytest.raises(InputError, match="reason is empty"):
        workflow.decide_not_to_file(desk.ana, case, "")
    report = workflow.decide_not_to_file(desk.ana, case, "Under the threshold.")
    assert report.days_left(timezone.now().date()) is None and len(Contents(report).sheet.transactions) == 3
    with pytest.raises(StaleError, match="already has a report"):
        workflow.start_report(desk.ana, case)
    report = workflow.reopen_report(desk.ana, report)
    assert report.state == "draft" and report.narrative and report.steps.get(kind="not_filed").text


@pytest.mark.slow
def test_a_case_shows_its_parties_earlier_reports_to_those_who_may_see_them(desk, report):
    report = approved(desk, report)
    again = [desk.pay(user, device="other", day=90) for user in ("farm0", "x", "y")]
    desk.run()
    case = decided_case(desk, again[1])
    assert list(reports_on_parties_of(desk.ana, case)) == [report]
    assert not reports_on_parties_of(desk.bob, case)
    sequel = workflow.continue_report(desk.ana, report, case)
    assert (sequel.case, sequel.prior, len(Contents(sequel).sheet.transactions)) == (case, report, 3)


def test_reports_follow_a_merge_of_cases(desk, report):
    report = approved(desk, report)
    other = desk.ring("other")[0]
    desk.run()
    target = open_case(desk.ana, desk.alert_of(other))
    report.case.refresh_from_db()
    merge_case(desk.ana, report.case, target, report.case.revision)
    assert is_intact(target.reports.get())


def test_a_viewing_is_looked_up_among_the_entries_of_its_own_report(desk):
    report = drafted(desk, case_of(desk))
    with CaptureQueriesContext(connection) as queries:
        record_view(desk.ana, report)
    record_view(desk.ana, report)
    assert len(audited("report.viewed")) == 1
    if connection.vendor == "sqlite":
        sql = next(each["sql"] for each in queries if "accounts_auditentry" in each["sql"])
        assert "audit_by_target" in str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
