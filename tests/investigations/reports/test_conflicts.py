"""An approval never rests on evidence that the case has contradicted."""

from decimal import Decimal

import pytest

from graphml.errors import InputError
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.cases.actions import add_note
from investigations.models import Report
from investigations.reports import actions, workflow
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents
from investigations.reports.narrative_text import Narrative
from tests.desk import entity_of, seq_of
from tests.investigations.reports.filer import (
    approved,
    case_of,
    decided_case,
    drafted,
    edit_form,
    ids_of,
    refreshed,
    submitted,
)


def redecide(desk, verdict=None, **choices):
    undo_decision(desk.ana, current_decision(desk.alert_of("t1")))
    if verdict:
        desk.decide("t1", verdict, "One device", **choices)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (redecide, "verdict of fraud on alert .* was undone"),
        (lambda desk: redecide(desk, "legitimate"), "now decided as legitimate"),
        (lambda desk: redecide(desk, "inconclusive"), "now decided as inconclusive"),
        (lambda desk: redecide(desk, "fraud", left_out=[seq_of("t2")]), r"\(t2\) is cleared, left out"),
        (lambda desk: redecide(desk, "fraud", left_out_members=[entity_of("farm1")]), r"\(t2\) is cleared"),
        (lambda desk: desk.take_back("t2"), r"\(t2\) is cleared, left out, taken back"),
        (lambda desk: desk.amend(["t2"], amount=Decimal(60), base_amount=60.0), r"\(t2\) is amended"),
    ],
)
def test_a_change_under_review_blocks_approval(desk, change, cause):
    report = submitted(desk, drafted(desk, case_of(desk)))
    change(desk)
    with pytest.raises(InputError, match=cause):
        workflow.approve_report(desk.pia, report, report.revision)


@pytest.mark.parametrize("verdict", ["fraud", "legitimate"])
def test_a_first_verdict_that_clears_a_subject_blocks_approval(desk, verdict):
    ids = desk.ring("farm")
    desk.run()
    report = submitted(desk, drafted(desk, decided_case(desk, ids[0])))
    redecide(desk)
    report = submitted(desk, refreshed(desk, report))
    desk.decide("t1", verdict, roles={entity_of("farm1"): "victim"}, spare_own=False)
    with pytest.raises(InputError, match=r"another role to 1 subject \(user farm1\)|3 transactions .* cleared"):
        workflow.approve_report(desk.pia, report, report.revision)


@pytest.mark.slow
def test_new_payments_and_notes_do_not_block_approval(desk):
    report = drafted(desk, case := case_of(desk))
    add_note(desk.ana, case, "Called the bank.")
    later = desk.ring("later", day=40)[0]
    desk.run()
    decided_case(desk, later, into=case)
    assert CaseChanges(report).is_outdated and len(ids_of(approved(desk, report))) == 3


@pytest.mark.slow
def test_taking_a_changed_verdict_in_leaves_no_sentence_that_rests_on_the_old_one(desk, client):
    report = drafted(desk, case_of(desk))
    redecide(desk, "inconclusive")
    report = submitted(desk, actions.gather_again(desk.ana, report))
    with pytest.raises(InputError, match="drafted from a verdict that has since changed"):
        workflow.approve_report(desk.pia, report, report.revision)
    assert any("mule" in each for each in CaseChanges(report).conflicts(desk.pia))
    client.force_login(desk.pia)
    assert "since changed" in client.get(f"/reports/{report.pk}/").text
    assert approved(desk, refreshed(desk, report)).state == "approved"


def test_a_model_s_words_fall_with_the_verdict_until_it_drafts_them_again(desk):
    def worded(report):
        draft = Narrative.of([[("User farm0 lent a hand.", ["E1"])]])
        actions.store_draft(report, desk.ana, draft, Contents(report).sheet, Report.Origin.MODEL)
        return Report.objects.get()

    report = worded(drafted(desk, case_of(desk)))
    redecide(desk, "inconclusive")
    report = actions.gather_again(desk.ana, report)
    assert "lent a hand" in " ".join(CaseChanges(report).conflicts(desk.pia))
    assert CaseChanges(worded(report)).conflicts(desk.pia) == []


def test_the_kinds_of_activity_follow_a_changed_typology_and_keep_those_ticked_by_hand(desk):
    case = case_of(desk)
    redecide(desk, "fraud", typology="account_farm")
    report = edit_form(desk, drafted(desk, case), {"types": ["8/807", "1/114"]})
    redecide(desk, "fraud", typology="stolen_cards")
    assert Contents(actions.gather_again(desk.ana, report)).details.activity.types == ["1/114", "3/305"]
