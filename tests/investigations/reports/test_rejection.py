"""A rejected filing is corrected and filed again as what it was (FinCEN's XML user guide, p. 136)."""

import io
import zipfile
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from graphml.errors import InputError
from investigations.cases.actions import edit_case, merge_case
from investigations.errors import StaleError
from investigations.models import FilingBatch, Report, ReportedTransaction
from investigations.reports import actions, workflow
from investigations.reports.contents import Contents, is_intact
from investigations.reports.days import local_day
from investigations.reports.exports.actions import export_file, export_xml
from investigations.reports.filing import record_acknowledgement, record_bsa_id, record_rejection
from tests.frontend.test_report_pages import visitor
from tests.investigations.reports.filer import (
    acknowledgement,
    approved,
    case_of,
    completed,
    decided_case,
    drafted,
    edit_form,
    ids_of,
    refreshed,
    submitted,
    ticked,
    write,
)
from tests.investigations.reports.test_exports import pdf_text

ONE, TWO = "31000000000001", "31000000000002"


@pytest.fixture
def first(desk):
    return approved(desk, drafted(desk, case_of(desk)))


def xml(desk, report):
    return export_file(desk.ana, Report.objects.get(pk=report.pk), "fincen.xml").content.decode()


def continued(desk, report):
    later = desk.ring("later", day=60)[0]
    desk.run()
    decided_case(desk, later, into=report.case)
    return workflow.continue_report(desk.ana, report)


def amended(desk, report):
    return edit_form(desk, workflow.amend_report(desk.ana, report), {"note": "FIN-1"})


def test_a_rejected_initial_report_is_filed_again_as_initial_after_a_new_approval(desk, first):
    for _ in range(2):
        (rejected,) = record_acknowledgement(desk.ana, acknowledgement((1, "", "Bad TIN"), status="R"), first)
    assert rejected.steps.filter(kind="rejected").count() == 1
    with pytest.raises(StaleError, match="Correct it"):
        workflow.amend_report(desk.ana, rejected)
    correction = workflow.correct_report(desk.ana, rejected)
    assert (correction.state, correction.narrative, correction.due_on) == ("draft", first.narrative, first.due_on)
    with pytest.raises(StaleError, match="has a correction"):
        workflow.correct_report(desk.ana, rejected)
    filing = xml(desk, approved(desk, correction))
    assert "InitialReportIndicator>Y" in filing and "PriorDocumentNumber" not in filing and "Amends" not in filing
    rejected.refresh_from_db()
    assert is_intact(rejected) and rejected.days_left(first.due_on) is None
    for again in (lambda: xml(desk, rejected), lambda: record_bsa_id(desk.ana, rejected, ONE)):
        with pytest.raises(StaleError, match="correction"):
            again()


@pytest.mark.slow
@pytest.mark.parametrize("follow", [amended, continued])
def test_a_rejected_sequel_keeps_its_kind_and_takes_its_priors_present_id(desk, first, follow):
    sequel = approved(desk, follow(desk, first))
    record_bsa_id(desk.ana, first, ONE)
    correction = workflow.correct_report(desk.ana, record_rejection(desk.ana, sequel, "Schema error"))
    correction = approved(desk, correction)
    assert (correction.kind, ids_of(correction)) == (sequel.kind, ids_of(sequel))
    assert f"PriorDocumentNumber>{ONE}<" in xml(desk, correction)


@pytest.mark.slow
def test_a_whole_file_is_rejected_and_its_reports_are_corrected_in_order(desk, first):
    second = approved(desk, continued(desk, first))
    export_xml(desk.ana, [first, second])
    first, second = record_acknowledgement(desk.ana, acknowledgement(status="R"), FilingBatch.objects.get())
    later = workflow.correct_report(desk.ana, second)
    with pytest.raises(InputError, match="must be corrected first"):
        approved(desk, later)
    earlier = record_bsa_id(desk.ana, approved(desk, workflow.correct_report(desk.ana, first)), ONE)
    later = Contents(approved(desk, refreshed(desk, later)))
    assert (later.report.prior, later.prior_bsa_id, later.cumulative_dollars) == (earlier, ONE, 600)


@pytest.mark.parametrize("is_approved", [False, True])
def test_the_amendment_of_a_rejected_report_becomes_its_correction(desk, first, is_approved):
    amendment = amended(desk, first)
    amendment = approved(desk, amendment) if is_approved else amendment
    record_rejection(desk.ana, first, "Schema error")
    amendment.refresh_from_db()
    correction = (
        workflow.correct_report(desk.ana, amendment) if is_approved else actions.gather_again(desk.ana, amendment)
    )
    assert (correction.kind, correction.prior, Contents(correction).details.activity.note) == ("initial", None, "FIN-1")
    assert correction.due_on == first.due_on and "amend" not in correction.narrative


def test_only_a_writer_records_a_rejection_and_no_author_approves_the_correction(desk):
    report = drafted(desk, case_of(desk))
    report = approved(desk, write(desk, report, f"{report.narrative} Odd.", desk.pia), desk.pat)
    with pytest.raises(StaleError, match="not rejected"):
        workflow.correct_report(desk.ana, report)
    with pytest.raises(PermissionDenied):
        record_rejection(desk.auditor, report, "No")
    correction = workflow.correct_report(desk.ana, record_rejection(desk.ana, report, "Schema error"))
    with pytest.raises(PermissionDenied, match="wrote or edited"):
        approved(desk, correction, desk.pia)


def test_a_filed_report_is_not_rejected_and_a_mistaken_rejection_is_mended_by_its_id(desk, first):
    filed = record_bsa_id(desk.ana, record_rejection(desk.ana, first, "Wrong report"), ONE)
    assert not filed.rejected_at
    with pytest.raises(StaleError, match=f"BSA id {ONE}"):
        record_acknowledgement(desk.ana, acknowledgement(status="R"), filed)
    record_acknowledgement(desk.ana, acknowledgement((1, ONE, "Bad ZIP")), filed)
    assert "Bad ZIP" in filed.steps.order_by("pk").last().text


def exports_of(desk, report):
    report = Report.objects.get(pk=report.pk)
    with zipfile.ZipFile(io.BytesIO(export_file(desk.ana, report, "evidence.zip").content)) as bundle:
        dated = ("report.pdf", "filing/attachments.zip", "SHA256SUMS")  # they hold the time of their making
        files = {name: bundle.read(name) for name in bundle.namelist() if name not in dated}
    return xml(desk, report), pdf_text(desk, report), files


@pytest.mark.slow
@pytest.mark.parametrize("before_the_upgrade", [False, True])
def test_a_frozen_reports_exports_outlast_changes_to_its_prior_and_its_case(desk, first, before_the_upgrade):
    record_bsa_id(desk.ana, first, ONE)
    sequel = continued(desk, first)
    sequel = approved(desk, write(desk, sequel, f"{sequel.narrative} A CSV file is attached."))
    before = exports_of(desk, sequel)
    if before_the_upgrade:
        held = set(ReportedTransaction.objects.values_list("report", "external_id"))
        Report.objects.update(as_approved={})
        ReportedTransaction.objects.all().delete()
        import_module("investigations.migrations.0010_report_chains").fill_in(apps, None)
        assert set(ReportedTransaction.objects.values_list("report", "external_id")) == held
    record_bsa_id(desk.ana, first, TWO)
    first.case.refresh_from_db()
    case = edit_case(desk.ana, first.case, first.case.revision, title="Renamed")
    merge_case(desk.ana, case, case_of(desk, "other"), case.revision)
    assert exports_of(desk, sequel) == before and ONE in before[0]


@pytest.mark.slow
@pytest.mark.parametrize("follow", [amended, continued])
def test_a_sequel_is_not_approved_under_an_id_that_its_prior_has_lost(desk, first, follow):
    record_bsa_id(desk.ana, first, ONE)
    sequel = ticked(desk, submitted(desk, follow(desk, first)))
    record_bsa_id(desk.ana, first, TWO)
    with pytest.raises(InputError, match="names the prior report wrongly"):
        workflow.approve_report(desk.pia, sequel, sequel.revision)
    sequel = actions.gather_again(desk.ana, workflow.withdraw_report(desk.ana, sequel))
    filing = xml(desk, approved(desk, sequel))
    assert (filing.count(TWO), filing.count(ONE)) == (2, 0)


def test_a_second_amendment_drops_only_the_sentences_on_the_first_one_s_changes(desk, first):
    amendment = workflow.amend_report(desk.ana, first)
    amendment = approved(desk, write(desk, amendment, f"This amendment corrects a typo. {first.narrative}"))
    again = workflow.amend_report(desk.ana, amendment)
    assert again.narrative == f"This report amends an earlier report.\n\n{first.narrative}"


def test_an_acknowledged_report_s_xml_is_the_one_that_was_sent(desk, first, monkeypatch):
    sent, later = xml(desk, first), timezone.now() + timedelta(days=3)
    monkeypatch.setattr(timezone, "now", lambda: later)
    (filed,) = record_acknowledgement(desk.ana, acknowledgement((1, ONE)), first)
    assert xml(desk, filed) == sent


@pytest.mark.slow
def test_an_approved_sequel_warns_of_its_prior_s_corrected_id(desk, first):
    record_bsa_id(desk.ana, first, ONE)
    page = f"/reports/{approved(desk, amended(desk, first)).pk}/"
    assert "To file it" in visitor(desk.ana).get(page).text
    record_bsa_id(desk.ana, first, TWO)
    shown = visitor(desk.ana).get(page).text
    assert f"now recorded as {TWO}" in shown and "To file it" not in shown


@pytest.mark.slow
def test_a_replaced_report_is_offered_for_no_filing(desk, first):
    correction = approved(desk, workflow.correct_report(desk.ana, record_rejection(desk.ana, first, "Schema error")))
    ana = visitor(desk.ana)
    listed = ana.get("/reports/").text
    assert "fincen.xml" not in ana.get(f"/reports/{first.pk}/").text and f'value="{first.pk}"' not in listed
    assert listed.index(str(correction.pk)) < listed.index(str(first.pk))
    assert "then edited" not in ana.get(f"/reports/{correction.pk}/").text


def test_a_primary_warning_gives_the_report_and_its_amendment_a_deadline(desk, first):
    record_bsa_id(desk.ana, first, ONE, remarks="WARN C41: No relationship")
    assert workflow.amend_report(desk.ana, first).due_on == local_day() + timedelta(days=30)
    assert visitor(desk.ana).get("/reports/").text.count("30 days left") == 2


def test_an_amendment_tells_of_no_change_that_was_taken_back(desk, first):
    amendment, key = workflow.amend_report(desk.ana, first), Contents(first).details.subjects[0].key
    amendment = completed(desk, edit_form(desk, amendment, {"note": "FIN-1"}, {key: {"phone": "617 555 0142"}}))
    assert Contents(amendment).problems == {}
    for change, words in [(({"note": ""}, None), "note"), (({"note": "A"}, {key: {"phone": ""}}), "phone number")]:
        amendment = edit_form(desk, amendment, *change)
        assert f"no such change: “This amendment corrects the {words}" in Contents(amendment).problems["narrative"]
