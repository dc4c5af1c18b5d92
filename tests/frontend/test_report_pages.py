import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from investigations.models import Draft, Exchange, FilingBatch, Report
from investigations.reports.contents import Contents
from investigations.reports.institution import current_institution
from tests.desk import audited
from tests.investigations.reports.filer import (
    acknowledgement,
    approved,
    case_of,
    drafted,
    edit_form,
    subject_of,
    submitted,
    write,
)

MARKUP = "<img src=x onerror=alert(1)>"


def visitor(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def report(desk):
    return drafted(desk, case_of(desk))


def post(user, report, part, **data):
    seen = {"revision": report.revision, "version": report.version}
    return visitor(user).post(f"/reports/{report.pk}/{part}/", seen | data, follow=True)


def test_a_stale_narrative_comes_back_with_the_differences_also_once_in_review(desk, report):
    newer = write(desk, report, "Theirs is here.", desk.pia)
    assert post(desk.ana, report, "autosave", narrative="Mine is here.").status_code == 409
    page = post(desk.ana, report, "write", narrative="Mine is here.")
    assert page.status_code == 409 and "<del>Theirs </del><ins>Mine </ins>" in page.text
    assert "Mine is here.</textarea>" in page.text and "data-autosave" not in page.text
    submitted(desk, newer)
    assert "Mine is here." in post(desk.ana, newer, "write", narrative="Mine is here.").text


@pytest.mark.slow
def test_a_stale_form_keeps_both_peoples_changes(desk, report):
    key = subject_of(report, "farm0").key
    newer = edit_form(desk, report, subjects={key: {"city": "Boston"}}, actor=desk.pia)
    typed = {f"subjects.{key}.last_name": "Voss", f"subjects.{key}.city": "", "activity.types": "8/807"}
    page = post(desk.ana, report, "form/save", **typed)
    assert page.status_code == 409 and 'value="Voss"' in page.text and 'value="Boston"' in page.text
    post(desk.ana, newer, "form/save", **typed | {f"subjects.{key}.city": "Boston", f"subjects.{key}.tin": "12"})
    page = visitor(desk.ana).get(f"/reports/{report.pk}/form/")
    assert f'id="subjects.{key}.tin-problem">A US tax id has 9 digits' in page.text and 'value="Voss"' in page.text


def test_the_forms_buttons_save_what_was_typed_and_change_the_subjects(desk, report):
    first = subject_of(report, "farm0")
    post(desk.ana, report, "form/save", then=f"victim:{first.entity}", **{"activity.note": "FIN-1"})
    report.refresh_from_db()
    post(desk.ana, report, "form/save", then="add", entity="")
    contents = Contents(Report.objects.get())
    assert contents.details.activity.note == "FIN-1" and contents.sheet.victims[0].party.id == first.entity
    assert "Nothing is known" in contents.problems["subjects.p1.last_name"]


@pytest.mark.slow
def test_a_refused_step_keeps_what_was_typed(desk, report):
    page = post(desk.ana, report, "step", step="add_fact", fact="The holder called", source=" ")
    assert page.status_code == 400 and "source is empty" in page.text and 'value="The holder called"' in page.text
    stale = submitted(desk, report)
    post(desk.ana, stale, "step", step="withdraw")
    assert "Name the bank</textarea>" in post(desk.pia, stale, "step", step="return", comment="Name the bank").text


def test_the_page_says_which_paragraphs_are_the_models(desk, report):
    paragraphs = report.narrative.split("\n\n")
    worded = {"composed": MARKUP, "text": paragraphs[1], "by_model": True, "changed": 0.4, "faults": []}
    kept = {"composed": paragraphs[0], "text": paragraphs[0], "by_model": False, "changed": 0, "faults": [MARKUP]}
    fields = {"state": "done", "paragraphs": [kept, worded], "stopped_by": "Slow down."}
    Draft.objects.create(report=report, actor=desk.ana, model="small", revision=1, **fields)
    page = visitor(desk.ana).get(f"/reports/{report.pk}/").text
    assert f"worded 1 of the {len(paragraphs)} paragraphs" in page and '<li value="2"' in page and "Slow down." in page
    compared = visitor(desk.auditor).get(f"/reports/{report.pk}/model/").text
    assert "40% changed" in compared and "Kept as composed" in compared and MARKUP not in compared


@pytest.mark.slow
def test_a_failed_draft_says_why_and_offers_a_retry_or_the_composed_draft(desk, report, settings):
    settings.LLM_MODEL, address = "small", f"/reports/{report.pk}/"
    assert "small is drafting" in post(desk.ana, report, "step", step="draft").text
    assert "HX-Refresh" not in visitor(desk.ana).get(f"{address}drafting/")
    Draft.objects.update(state="failed", cause="time_out", error="The model took too long.")
    Exchange.objects.create(draft=Draft.objects.get(), sent={"asked": "for PARTY_1"}, received=MARKUP, status=200)
    assert "HX-Refresh" in visitor(desk.ana).get(f"{address}drafting/")
    page = visitor(desk.ana).get(address).text
    assert all(words in page for words in ("The model took too long.", "Retry", "Use the composed draft"))
    sent = visitor(desk.auditor).get(f"{address}model/").text
    assert "for PARTY_1" in sent and "&lt;img" in sent
    page = post(desk.ana, report, "step", step="compose").text
    assert "took too long" not in page and "Composed by Ringtrace" in page


@pytest.mark.slow
def test_markup_stays_text_on_every_page_and_looking_is_audited_once(desk):
    report = drafted(desk, case_of(desk, shop=MARKUP))
    report = edit_form(desk, report, {"note": MARKUP}, {subject_of(report, "farm0").key: {"last_name": MARKUP}})
    report = write(desk, report, f"</textarea></script>{MARKUP} paid USD 5.00.")
    for user in (desk.ana, desk.auditor):
        for part in (
            "",
            "form/",
            "evidence/",
            "evidence/?sentence=0",
            "history/",
            "history/?against=1",
            "sentences/0/",
        ):
            page = visitor(user).get(f"/reports/{report.pk}/{part}")
            assert page.status_code == 200 and MARKUP not in page.text, part
    assert [entry.actor for entry in audited("report.viewed")] == [desk.ana, desk.auditor]
    assert "report on case" in visitor(desk.auditor).get("/audit/").text


def test_the_evidence_page_has_the_shared_identifiers(desk, report):
    page = visitor(desk.ana).get(f"/reports/{report.pk}/evidence/")
    assert "<dt>Shared by 3 users</dt><dd>device farm</dd>" in page.text


@pytest.mark.slow
def test_ticked_reports_are_exported_together_and_acknowledged_from_the_list(desk):
    reports, client = [approved(desk, drafted(desk, case_of(desk, name))) for name in "ab"], visitor(desk.pia)
    assert "Choose from 1 to" in client.post("/reports/export/", follow=True).text
    assert b'ActivityCount="2"' in client.post("/reports/export/", {"report": [each.pk for each in reports]}).content
    address = f"/reports/batches/{FilingBatch.objects.get().pk}/acknowledge/"
    assert address in client.get("/reports/").text
    file = SimpleUploadedFile("ack.xml", acknowledgement((1, "31000000000001"), (2, "31000000000002")))
    page = client.post(address, {"file": file}, follow=True).text
    assert "Filed 2" in page and address not in page


@pytest.mark.slow
def test_a_report_says_what_is_left_to_do_before_review_and_after_approval(desk, report):
    def advice():
        page = visitor(desk.ana).get(f"/reports/{report.pk}/").text
        return [words for words in ("Before you submit it", "To file it") if words in page]

    report = edit_form(desk, report, {"types": []})
    assert advice() == ["Before you submit it"]
    report = edit_form(desk, report, {"types": ["8/807"]})
    assert advice() == []
    approved(desk, report)
    assert advice() == ["To file it"]


def test_the_institution_is_entered_once_with_problems_beside_the_fields(desk):
    page = visitor(desk.admin).post("/settings/institution/save/", {"name": "Bank", "tin": "12"}, follow=True).text
    assert current_institution().name == "Bank"
    assert 'id="tin-problem">A US tax id' in page and 'id="city-problem">FinCEN requires this' in page
