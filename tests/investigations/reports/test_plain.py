"""A plain report, from case to filing, with nothing American in it."""

import io
import re
import zipfile

import pytest
from pypdf import PdfReader

from graphml.errors import InputError
from investigations.models import FilingInstitution
from investigations.reports import actions, workflow
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents, is_intact
from investigations.reports.exports import attachment
from investigations.reports.exports.actions import export_file
from investigations.reports.filing import record_acknowledgement, record_bsa_id, record_rejection
from investigations.reports.form import subjects
from investigations.reports.institution import add_institution, set_retired
from investigations.reports.plain.filing import record_reference
from tests.desk import MAPPING, entity_of
from tests.frontend.test_report_pages import post, visitor
from tests.investigations.reports.filer import (
    WITH_HOLDERS,
    acknowledgement,
    approved,
    case_of,
    drafted,
    edit_form,
    submitted,
    write,
)

FIRM = {"name": "Flussbank GmbH", "zip": "50667", "city": "Köln", "country": "Deutschland", "authority": "FIU Köln"}
HOLDER = {"name": "Jürgen Müller", "street": "Große Straße 7", "city": "Köln", "zip": "50667", "ssn": "12/345"}
CELLS = HOLDER | {"currency": "EUR", "phone": "0221 12", "state": ""}
AMERICAN = re.compile(
    r"(?i)fincen|(?<![a-z])(?:bsa|sar|ein|ssn|usd|ascii|xml)(?![a-z])|dollar|zip (?:code|or)|(?:30|60) days|days left"
    r"|17,000|transmitter|federal|acknowledg|Muller|Jurgen"
)
REFERENCE = "Az. 12/2019-Ä 4111111111111111"


@pytest.fixture
def case(desk, monkeypatch):
    monkeypatch.setattr("tests.desk.MAPPING", MAPPING.replace('"USD", rates = {{ EUR', '"EUR", rates = {{ CHF'))
    desk.entities = WITH_HOLDERS
    add_institution(desk.admin, "plain", FIRM)
    return case_of(desk, size=12, **CELLS)


def pdf_text(content):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)


def shown(desk, api, report):
    """All that the pages, the API and the files say of the report."""
    pia, program, at = visitor(desk.pia), api(desk.pia), f"reports/{report.pk}"
    pages = [f"/{at}/{part}" for part in ("", "form/", "evidence/", "history/", "history/?version=1")]
    pages += [f"/cases/{report.case_id}/", "/reports/", "/settings/institution/"]
    routes = [at + part for part in ("", "/evidence", "/versions", "/versions/1", "/report.pdf", "/transactions.csv")]
    answers = {page: pia.get(page) for page in pages}
    answers |= {each: program.get(each) for each in [*routes, "reports", "reports/institution", "reports/institutions"]}
    assert {each.status_code for each in answers.values()} == {200}
    files = {f"{name} {each.get('Content-Disposition', '')}": each.content for name, each in answers.items()}
    bundle = zipfile.ZipFile(io.BytesIO(program.get(f"{at}/evidence.zip").content))
    files |= {name: bundle.read(name) for name in bundle.namelist()}
    return {name: pdf_text(each) if each[:4] == b"%PDF" else each.decode() for name, each in files.items()}


def american(desk, api, report):
    noise = r'(?:value="|CSRFToken": ")\w{64}'  # tokens are random letters
    texts = {name: re.sub(noise, "", f"{name} {text}") for name, text in shown(desk, api, report).items()}
    return [
        (name, text[max(0, found.start() - 40) : found.end() + 40])
        for name, text in texts.items()
        for found in AMERICAN.finditer(text)
    ]


@pytest.mark.slow
def test_nothing_american_stands_between_a_case_and_its_filing(desk, api, case):
    assert "is due" not in visitor(desk.ana).get(f"/cases/{case.pk}/").text
    report = workflow.start_report(desk.ana, case)
    assert Contents(report).problems == {} and "Jürgen Müller" in report.narrative
    assert american(desk, api, report) == []
    report = approved(desk, report)
    assert american(desk, api, report) == []
    post(desk.ana, report, "step", step="reference", reference=REFERENCE)
    report.refresh_from_db()
    assert (report.state, report.filing_reference, is_intact(report)) == ("filed", REFERENCE, True)
    assert american(desk, api, report) == []
    files = shown(desk, api, report)
    for words in ("Jürgen Müller", "Große Straße 7, 50667 Köln", "EUR 1,200.00", REFERENCE, "FIU Köln"):
        assert words in files["report.pdf"]

    amendment = workflow.amend_report(desk.ana, report)
    assert REFERENCE in amendment.narrative and not Contents(amendment).blockers
    assert american(desk, api, amendment) == []
    amendment = record_reference(desk.ana, approved(desk, amendment), "")
    again = workflow.amend_report(desk.ana, amendment)
    assert again.narrative == f"This report amends an earlier report.\n\n{report.narrative}"
    workflow.decide_not_to_file(desk.ana, case, "No need", again)
    continuing = workflow.continue_report(desk.ana, amendment, case_of(desk, "later", day=40, **CELLS))
    assert american(desk, api, approved(desk, continuing)) == []


@pytest.mark.slow
def test_the_same_search_finds_plenty_in_a_report_to_fincen(desk, api):
    assert len({name for name, _ in american(desk, api, drafted(desk, case_of(desk)))}) > 8


def test_none_of_fincens_limits_apply(desk, case, monkeypatch):
    monkeypatch.setattr(subjects, "MOST_SUBJECTS", 5)
    monkeypatch.setattr(attachment, "LARGEST_ATTACHMENT", 300)
    report = workflow.start_report(desk.ana, case)
    person = {"last_name": "Unknown", "first_name": "Ü" * 60, "state": "Nordrhein-Westfalen", "country": "Deutschland"}
    report = actions.add_subject(desk.ana, report, person)
    contents = Contents(write(desk, report, report.narrative + f"\nIt is{' very' * 4000} odd."))
    assert (len(contents.details.subjects), contents.transactions_file.rows) == (13, 12)
    assert contents.problems == {} and not [each for each in contents.checked.missing if each.kind == "length"]


def test_the_checks_that_hold_anywhere_still_block_approval(desk, case):
    report = actions.add_subject(desk.ana, workflow.start_report(desk.ana, case), {})
    key = Contents(report).details.subjects[0].key
    report = edit_form(desk, report, {"determined_on": "2098-01-01"}, {key: {"birth_date": "31.12.80", "email": "x"}})
    fields = ["activity.determined_on", f"subjects.{key}.birth_date", f"subjects.{key}.email", "subjects.p1.last_name"]
    assert list(Contents(report).problems) == fields
    with pytest.raises(InputError, match="4 filing problems"):
        approved(desk, report)


@pytest.mark.slow
def test_each_regime_refuses_the_others_fields_and_filing(desk, api, case):
    ana, report = api(desk.ana), workflow.start_report(desk.ana, case)
    at = f"reports/{report.pk}"
    for change in (
        {"activity": {"note": "Term"}},
        {"subjects": {Contents(report).details.subjects[0].key: {"tin_type": "1"}}},
    ):
        assert "has no field" in ana.patch(at, change | {"revision": report.revision}).text
    assert ana.post(f"{at}/reference", {"reference": "A"}).status_code == 409
    report = approved(desk, workflow.withdraw_report(desk.ana, submitted(desk, report)))
    with pytest.raises(InputError, match="plain report"):
        record_bsa_id(desk.ana, report, "31000000000001")
    with pytest.raises(InputError, match="plain report"):
        record_acknowledgement(desk.ana, acknowledgement((1, "")), report)
    for body in ({"reference": "x" * 101}, {"reference": "A", "filed_on": "2001-01-01"}):
        assert ana.post(f"{at}/reference", body).status_code == 400
    first, again, corrected = (ana.post(f"{at}/reference", {"reference": each}).json() for each in "AAB")
    assert first == again and (corrected["state"], corrected["filing_reference"]) == ("filed", "B")
    FilingInstitution.objects.update(regime="fincen")
    with pytest.raises(InputError, match="BSA id"):
        record_reference(desk.ana, report, "C")


@pytest.mark.slow
def test_a_rejected_plain_report_is_corrected_at_its_retired_institution(desk, api, case):
    report = record_rejection(desk.ana, approved(desk, workflow.start_report(desk.ana, case)), "Anlage fehlt")
    add_institution(desk.admin, "plain", {"name": "Neubank AG"})
    set_retired(desk.admin, report.filer, True)
    assert american(desk, api, report) == []
    correction = approved(desk, workflow.correct_report(desk.ana, report))
    assert correction.filer == report.filer and american(desk, api, correction) == []
    assert record_reference(desk.ana, correction, "B 2").state == "filed"


@pytest.mark.slow
def test_a_filing_that_was_handed_over_can_still_be_rejected_and_no_reference_is_a_warning(desk, case):
    report = record_reference(desk.ana, approved(desk, workflow.start_report(desk.ana, case)), "Az C2 19")
    assert "To amend" not in visitor(desk.ana).get("/reports/").text
    assert "Record a rejection" in visitor(desk.ana).get(f"/reports/{report.pk}/").text
    report = record_rejection(desk.ana, report, "Anlage fehlt")
    assert (report.state, report.filed_on, report.filing_reference) == ("approved", None, "")
    assert workflow.correct_report(desk.ana, report).kind == "initial"


@pytest.mark.slow
def test_an_amendment_follows_its_prior_s_corrected_reference(desk, case):
    report = record_reference(desk.ana, approved(desk, workflow.start_report(desk.ana, case)), "A 1")
    amendment = workflow.amend_report(desk.ana, report)
    record_reference(desk.ana, report, "Az. 12/2019")
    assert CaseChanges(amendment).conflicts(desk.pia)
    amendment = actions.gather_again(desk.ana, amendment)
    assert "A 1" not in amendment.narrative
    assert approved(desk, write(desk, amendment, f"{amendment.narrative} Odd.")).state == "approved"


def test_the_authority_s_pdf_names_the_victims_and_tells_nothing_of_the_review(desk, case):
    report = workflow.start_report(desk.ana, case)
    report = submitted(desk, actions.set_standing(desk.ana, report, entity_of("farm0"), "victim"))
    text = pdf_text(export_file(desk.ana, report, "report.pdf").content)
    assert "not subjects\nJürgen Müller (user farm0)" in text and "Submitted" not in text
