import hashlib

import pytest
from django.core.exceptions import PermissionDenied

from accounts.models import AuditEntry
from graphml.errors import InputError
from investigations.cases import open_case
from investigations.models import Report
from investigations.reports.access import visible_reports
from investigations.reports.actions import (
    approve_report,
    compose_again,
    draft_report,
    edit_report,
    return_report,
    submit_report,
)


@pytest.fixture
def case(desk):
    members = desk.ring("farm")
    desk.run()
    return open_case(desk.ana, desk.alert_of(members[0]))


def test_a_report_goes_from_draft_through_a_return_to_approval(desk, case):
    draft_report(desk.ana, case)
    submit_report(desk.ana, case, 1)
    with pytest.raises(InputError, match="comment is empty"):
        return_report(desk.pia, case, " ", 1)
    return_report(desk.pia, case, "Say more.", 1)
    edit_report(desk.ana, case, "More.", 1)
    submit_report(desk.ana, case, 2)
    approve_report(desk.pia, case, 2)

    report = Report.objects.get()
    assert report.digest == hashlib.sha256(f"More.\0{report.evidence}".encode()).hexdigest()
    entries = AuditEntry.objects.filter(target_type="investigations.report").order_by("number")
    steps = ["composed", "submitted", "returned", "edited", "submitted", "approved"]
    assert [entry.action for entry in entries] == [f"report.{step}" for step in steps]
    assert entries.last().details["sha256"] == report.digest


def test_approval_freezes_the_text_and_the_evidence(desk, case):
    draft_report(desk.ana, case)
    submit_report(desk.ana, case, 1)
    approve_report(desk.pia, case, 1)
    frozen = Report.objects.values().get()
    desk.pay("late", device="farm", day=1)
    desk.run()
    for attempt in [
        lambda: edit_report(desk.ana, case, "Changed.", 1),
        lambda: compose_again(desk.ana, case, 1),
        lambda: draft_report(desk.ana, case),
        lambda: submit_report(desk.ana, case, 1),
        lambda: return_report(desk.pia, case, "No.", 1),
        lambda: approve_report(desk.pat, case, 1),
    ]:
        with pytest.raises(InputError):
            attempt()
    assert Report.objects.values().get() == frozen


@pytest.mark.parametrize("part", ["drafted", "edited", "composed again"])
def test_nobody_who_wrote_a_report_can_approve_it(desk, case, part):
    report = draft_report(desk.pia if part == "drafted" else desk.ana, case)
    if part == "edited":
        report = edit_report(desk.pia, case, "Mine.", 1)
    if part == "composed again":
        report = compose_again(desk.pia, case, 1)
    version = edit_report(desk.ana, case, "All rewritten.", report.version).version
    submit_report(desk.ana, case, version)
    with pytest.raises(PermissionDenied, match="someone else"):
        approve_report(desk.pia, case, version)
    assert approve_report(desk.pat, case, version).state == "approved"


def test_nobody_overwrites_or_approves_a_version_they_have_not_seen(desk, case):
    draft_report(desk.ana, case)
    edit_report(desk.pia, case, "First.", 1)
    with pytest.raises(InputError, match="changed since"):
        edit_report(desk.ana, case, "Second.", 1)
    submit_report(desk.ana, case, 2)
    with pytest.raises(InputError, match="changed since"):
        approve_report(desk.pat, case, 1)
    assert Report.objects.values_list("narrative", "state").get() == ("First.", "in_review")


def test_saving_the_same_text_from_a_browser_is_no_edit(desk, case):
    report = draft_report(desk.ana, case)
    assert edit_report(desk.pia, case, report.narrative.replace("\n", "\r\n"), 1).version == 1


def test_only_the_owner_and_approvers_write_and_only_they_and_auditors_see(desk, case):
    for outsider in (desk.bob, desk.admin, desk.auditor):
        with pytest.raises(PermissionDenied):
            draft_report(outsider, case)
    draft_report(desk.ana, case)
    submit_report(desk.ana, case, 1)
    for outsider in (desk.ana, desk.bob, desk.admin, desk.auditor):
        with pytest.raises(PermissionDenied):
            approve_report(outsider, case, 1)
    everyone = [desk.ana, desk.bob, desk.pia, desk.admin, desk.auditor]
    assert [user for user in everyone if visible_reports(user)] == [desk.ana, desk.pia, desk.auditor]


def test_a_case_found_legitimate_has_nothing_to_report(desk, case):
    desk.decide("t1", "legitimate")
    with pytest.raises(InputError, match="nothing to report"):
        draft_report(desk.ana, case)
