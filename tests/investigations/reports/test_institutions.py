"""Several institutions: which one a report names, and what may change when."""

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.models import FilingInstitution, Report
from investigations.reports import workflow
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports.actions import export_xml
from investigations.reports.filer_change import change_institution
from investigations.reports.institution import add_institution, edit_institution, save_institution, set_retired
from ringtrace.demo_reports import INSTITUTION
from tests.desk import audited
from tests.frontend.test_report_pages import post, visitor
from tests.investigations.reports.filer import approved, case_of, decided_case, drafted, edit_form, submitted, write

SISTER = INSTITUTION | {"name": "Sister Trust", "tin": "00-7654321"}


def move(desk, report, filer):
    return change_institution(desk.ana, report, filer, report.revision)


@pytest.fixture
def report(desk):
    return drafted(desk, case_of(desk))


@pytest.fixture
def plain(desk, report):
    return add_institution(desk.admin, "plain", {"name": "Flussbank GmbH"})


@pytest.mark.slow
def test_a_program_that_names_no_institution_keeps_the_first(desk, api, report, plain):
    ana, root = api(desk.ana), api(desk.admin)
    assert ana.post("reports", {"case": case_of(desk, "b").pk}).json()["institution"] == report.filer_id
    assert root.patch("reports/institution", {"city": "Elm"}).json() == {
        **dict.fromkeys(root.get("reports/institution").json(), ""),
        **INSTITUTION,
        **{"city": "Elm", "problems": {}},
    }
    case = case_of(desk, "c")
    assert "no institution 999" in ana.post("reports", {"case": case.pk, "institution": 999}).text
    named = ana.post("reports", {"case": case.pk, "institution": plain.pk}).json()
    assert [each["id"] for each in ana.get(f"reports?institution={plain.pk}").json()["results"]] == [named["id"]]


@pytest.mark.slow
def test_the_case_asks_for_the_institution_only_when_there_is_a_choice(desk, report):
    case, ana = case_of(desk, "b"), visitor(desk.ana)
    assert "Choose the filing institution" not in ana.get(f"/cases/{case.pk}/").text
    plain = add_institution(desk.pia, "plain", {"name": "Flussbank GmbH"})
    assert "Choose the filing institution" in ana.get(f"/cases/{case.pk}/").text
    ana.post(f"/cases/{case.pk}/report/", {"institution": plain.pk, "reason": "Too small"})
    assert case.reports.values_list("filer", "state", "due_on").get() == (plain.pk, "not_filed", None)


def test_reports_started_before_any_institution_go_to_the_first(desk):
    report = submitted(desk, workflow.start_report(desk.ana, case_of(desk)))
    assert report.due_on
    filer = add_institution(desk.admin, "plain", {"name": "Flussbank GmbH"})
    with pytest.raises(StaleError):
        workflow.approve_report(desk.pia, report, report.revision)
    report.refresh_from_db()
    assert (report.filer, report.due_on, Contents(report).problems) == (filer, None, {})


def test_a_draft_moves_there_and_back_with_nothing_lost(desk, report, plain):
    home, due = report.filer, report.due_on
    report = write(desk, edit_form(desk, report, {"note": "Term"}), "Our own words.")
    moved = move(desk, report, plain)
    assert (moved.due_on, moved.narrative) == (None, "Our own words.")
    assert move(desk, report, plain).revision == moved.revision  # sent twice
    with pytest.raises(StaleError):
        move(desk, report, home)
    back = move(desk, moved, home)
    assert (back.due_on, back.details) == (due, report.details)
    history = visitor(desk.ana).get(f"/reports/{report.pk}/history/").text
    assert "Filing institution: Flussbank GmbH" in history


def test_the_form_saves_what_was_typed_as_it_moves_the_report(desk, report, plain):
    key = Contents(report).details.subjects[0].key
    typed = {f"subjects.{key}.city": "Köln", "activity.types": "8/807", "institution": plain.pk}
    page = post(desk.ana, report, "form/save", **typed).text
    assert 'value="Köln"' in page and "Flussbank GmbH" in page and "FinCEN" not in page
    assert Report.objects.get().filer == plain


@pytest.mark.slow
def test_only_an_initial_draft_moves_and_sequels_keep_their_priors_institution(desk, report, plain):
    home = report.filer
    with pytest.raises(PermissionDenied):
        change_institution(desk.bob, report, plain, report.revision)
    report = submitted(desk, report)
    with pytest.raises(StaleError):
        move(desk, report, plain)
    report = approved(desk, workflow.withdraw_report(desk.ana, report))
    with pytest.raises(StaleError):
        move(desk, report, plain)
    set_retired(desk.admin, home, True)
    amendment = workflow.amend_report(desk.ana, report)
    assert amendment.filer == home and "institution" not in Contents(amendment).problems
    with pytest.raises(InputError, match="stays with that institution"):
        move(desk, amendment, plain)
    workflow.decide_not_to_file(desk.ana, report.case, "No need", amendment)
    later = desk.ring("later", day=40)
    desk.run()
    assert workflow.continue_report(desk.ana, report, decided_case(desk, later[0])).filer == home
    assert is_intact(Report.objects.get(pk=report.pk)) and export_xml(desk.ana, [report]).content


@pytest.mark.slow
def test_a_retired_institution_takes_no_new_report_and_its_drafts_must_move(desk, report, plain):
    home = set_retired(desk.admin, report.filer, True)
    with pytest.raises(InputError, match="only institution in use"):
        set_retired(desk.admin, plain, True)
    with pytest.raises(StaleError, match="is retired"):
        workflow.start_report(desk.ana, case_of(desk, "b"), home)
    assert workflow.start_report(desk.ana, case_of(desk, "c")).filer == plain
    report = Report.objects.get(pk=report.pk)
    assert "is retired" in visitor(desk.ana).get(f"/reports/{report.pk}/form/").text
    with pytest.raises(InputError, match="is retired"):
        approved(desk, report)
    set_retired(desk.admin, home, False)
    assert approved(desk, workflow.withdraw_report(desk.ana, report)).filer == home
    assert len(audited("institution.retired")) == len(audited("institution.restored")) == 1


def test_a_regime_never_changes_and_bad_input_changes_nothing(desk, api, report, plain):
    root, at = api(desk.admin), f"reports/institutions/{plain.pk}"
    before = root.get("reports/institutions").json()
    for answer, cause in [
        (root.patch(at, {"regime": "fincen"}), "never changes"),
        (root.patch(at, {"city": "Köln", "regulator": "2"}), "no field"),
        (root.patch(f"reports/institutions/{report.filer_id}", {"authority": "FIU"}), "no field"),
        (root.post("reports/institutions", {"regime": "plain", "name": "flussbank gmbh"}), "already called"),
        (root.post("reports/institutions", {"regime": "plain"}), "legal name"),
    ]:
        assert answer.status_code == 400 and cause in answer.text
    assert root.get("reports/institutions").json() == before
    assert root.patch(at, {"regime": "plain", "retired": True}).json()["retired"]


def test_the_page_adds_edits_and_retires(desk):
    save_institution(None, INSTITUTION)
    root, save = visitor(desk.admin), "/settings/institution/save/"
    page = root.post(f"{save}?new=plain", {"name": "", "city": "Köln"})
    assert page.status_code == 400 and 'value="Köln"' in page.text
    root.post(f"{save}?new=plain", {"name": "<b>Fluss</b>"})
    filer = FilingInstitution.objects.get(regime="plain")
    page = root.post(f"{save}?id={filer.pk}", {"city": "Bonn", "then": "retire"}, follow=True).text
    assert "&lt;b&gt;Fluss&lt;/b&gt; is retired" in page and 'value="Bonn"' in page and "<b>Fluss" not in page
    assert 'value="Ashmere"' in root.get("/settings/institution/").text
    assert {root.get(f"/settings/institution/?{bad}").status_code for bad in ("id=x", "id=999", "new=x")} == {404}


@pytest.mark.slow
def test_institutions_share_a_batch_only_under_one_transmitter(desk, report, plain):
    """The user guide, p. 3."""

    def report_of(filer, name):
        draft = workflow.start_report(desk.ana, case_of(desk, name), filer)
        return approved(desk, edit_form(desk, draft, {"types": ["8/807"]}) if filer.is_fincen else draft)

    first, sister = approved(desk, report), add_institution(desk.pia, "fincen", SISTER)
    with pytest.raises(InputError, match="different transmitters"):
        export_xml(desk.ana, [first, report_of(sister, "b")])
    sender = Contents(first).institution.transmitter()
    shared = report_of(edit_institution(desk.pia, sister, {f"transmitter_{k}": v for k, v in sender.items()}), "c")
    assert b"Sister Trust" in export_xml(desk.ana, [first, shared]).content
    with pytest.raises(InputError, match="plain report"):
        export_xml(desk.ana, [first, report_of(plain, "d")])
