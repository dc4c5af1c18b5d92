"""What the pages, the PDF and the API show of a filing, and of FinCEN's answer to it."""

import html
import io
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdf import PdfReader

from graphml.errors import InputError
from investigations.models import FilingBatch
from investigations.reports import actions, workflow
from investigations.reports.contents import Contents
from investigations.reports.exports.actions import export_file, export_xml
from investigations.reports.exports.as_filed import NARRATIVE, as_filed
from investigations.reports.filing import record_acknowledgement, record_bsa_id
from investigations.reports.institution import save_institution
from tests.desk import ENTITIES, audited
from tests.frontend.test_report_pages import post, visitor
from tests.investigations.reports.filer import (
    HOLDER,
    WITH_HOLDERS,
    approved,
    case_of,
    decided_case,
    drafted,
    edit_form,
    subject_of,
    ticked,
    write,
)
from tests.investigations.reports.fincen_rules import NS, accepted, narrative, parties, tag, texts, unzipped

ID, NEXT_ID = "31000000000001", "31000000000002"
IP = '\nip = { type = "ip" }\n'


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page.text)).split())


def form_page(desk, report):
    return visitor(desk.ana).get(f"/reports/{report.pk}/form/")


def filing(desk, report):
    return accepted(export_file(desk.ana, report, "fincen.xml").content)[0]


def with_ips(desk, entities):
    """Of three users, the first is a victim."""
    desk.entities = entities.replace("[subjects", f"{IP}[subjects") if "[subjects" in entities else entities + IP
    ids = [desk.pay(f"u{n}", device="d", ip=f"203.0.113.{n + 1}", day=n, **HOLDER) for n in range(3)]
    desk.run()
    return drafted(desk, decided_case(desk, ids[0], {"u0": "victim"}))


def answer(bsa_id, *errors, number=1):
    """As on p. 118 of the user guide. Each error is a level, a code, a path and a text."""
    listed = "".join(
        f"<EFilingActivityErrorXML><ErrorContextText>EFilingBatchXML/Activity[{number}]/{path}</ErrorContextText>"
        f"<ErrorElementNameText>{path.rpartition('/')[2]}</ErrorElementNameText><ErrorLevelText>{level}</ErrorLevelText>"
        f"<ErrorText>{text}</ErrorText><ErrorTypeCode>{code}</ErrorTypeCode></EFilingActivityErrorXML>"
        for level, code, path, text in errors
    )
    return f'<EFilingActivityXML SeqNum="{number}"><BSAID>{bsa_id}</BSAID>{listed}</EFilingActivityXML>'


def file_of(*answers):
    return f'<EFilingBatchXML xmlns="www.fincen.gov/base" StatusCode="A">{"".join(answers)}</EFilingBatchXML>'.encode()


@pytest.mark.slow
def test_everything_in_the_xml_is_on_the_form_before_approval_and_in_the_pdf(desk):
    report = with_ips(desk, WITH_HOLDERS)
    sender = {"name": "Relay", "tin": "001234568", "phone": "202 555 0100", "street": "Weg 1", "city": "Köln"}
    save_institution(desk.pia, {f"transmitter_{n}": v for n, v in (sender | {"zip": "50667", "country": "de"}).items()})
    person = {"last_name": "Müller, Jr.", "birth_date": "1980-02-03", "email": "a@b.co", "occupation": "Cook"}
    person |= {"relationship": "employee", "insider_status": "resigned", "insider_until": "2020-01-02"}
    report = edit_form(desk, report, {"note": "FIN-1", "other_type": "Refunds"}, {subject_of(report, "u1").key: person})
    report = write(desk, report, "The IP addresses are odd. See the attached CSV file.")
    form = words(form_page(desk, report))
    report = approved(desk, report)
    pages = PdfReader(io.BytesIO(export_file(desk.ana, report, "report.pdf").content)).pages
    pdf = " ".join(" ".join(page.extract_text() for page in pages).split())
    values = [leaf for leaf in filing(desk, report).iter() if re.search("(Text|Name|ZIPCode|FinCEN)$", tag(leaf))]
    assert len(values) > 60
    for leaf in (leaf for leaf in values if not len(leaf)):
        value = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", leaf.text) if "DateText" in leaf.tag else leaf.text
        assert value in form and value in pdf, tag(leaf)
    # Codes and indicators are put in words, which test_fincen_rules.py holds to every value.
    for section in as_filed(Contents(report)):
        for label, value in section.lines:
            assert f"{label}: {value}" in form and (f"{label}: {value}" in pdf or section.heading == NARRATIVE)


@pytest.mark.slow
def test_a_victims_ip_address_is_shown_and_filed_only_if_ticked_p94(desk):
    report = with_ips(desk, ENTITIES)
    page = form_page(desk, report)
    assert re.findall(r'name="ip_filed" value="([\d.]+)" checked', page.text) == ["203.0.113.2", "203.0.113.3"]
    assert "203.0.113.1 A victim\u2019s Used by user u0" in words(page)
    listed = {"ip_listed": [f"203.0.113.{n}" for n in (1, 2, 3)], "activity.types": "8/807"}
    post(desk.ana, report, "form/save", ip_filed=["203.0.113.1", "203.0.113.3"], **listed)
    report.refresh_from_db()
    assert "IP address 203.0.113.1: filed" in words(visitor(desk.ana).get(f"/reports/{report.pk}/history/"))
    # One that was left as it was goes on following its user.
    report = actions.set_standing(desk.ana, report, subject_of(report, "u2").entity, "victim")
    report = approved(desk, actions.compose_again(desk.ana, report, report.revision))
    assert texts(filing(desk, report), "*/IPAddressText") == ["203.0.113.1"]


def test_one_button_gives_a_relationship_to_all_that_lack_one_c41_p127(desk):
    desk.entities = ENTITIES.replace('type = "user"', 'type = "account"')
    report = workflow.start_report(desk.ana, case_of(desk))
    keys = [each.key for each in Contents(report).details.subjects]
    assert {f"subjects.{key}.relationship" for key in keys} <= Contents(report).problems.keys()
    report = edit_form(desk, report, subjects={keys[0]: {"relationship": "director"}})
    page = form_page(desk, report).text
    assert "relationship:customer" in page and page.count('.insider_status"') >= 1 and "other_relationship" not in page
    post(desk.ana, report, "form/save", then="relationship:customer")
    report.refresh_from_db()
    assert [each.person.relationship for each in Contents(report).details.subjects][:3] == [
        "director",
        *["customer"] * 2,
    ]


@pytest.mark.slow
def test_an_amendment_must_describe_all_its_changes_first_p142(desk):
    desk.entities = WITH_HOLDERS
    first = record_bsa_id(desk.ana, approved(desk, drafted(desk, case_of(desk, **HOLDER))), ID)
    report = workflow.amend_report(desk.ana, first)
    assert "what changed" in Contents(report).problems["narrative"]
    key, body = subject_of(report, "farm0").key, first.narrative
    report = edit_form(desk, report, subjects={key: {"zip": "02111"}})
    assert "corrects the ZIP code of Maria Lena Quill." in Contents(report).problems["narrative"]
    own = "We are correcting the postal address of Ms Quill."
    assert Contents(write(desk, report, f"{body}\n\n{own}")).problems.keys() == {"narrative"}
    report.refresh_from_db()
    report = write(desk, report, f"{own}\n\n{body}")
    assert not Contents(report).problems

    report = edit_form(desk, report, {"types": ["9/920"]})
    report = workflow.submit_report(desk.ana, report, report.revision)
    with pytest.raises(InputError, match="corrects the kinds of activity"):
        workflow.approve_report(desk.pia, report := ticked(desk, report), report.revision)
    report = workflow.withdraw_report(desk.ana, report)
    assert 'value="required_text"' in visitor(desk.ana).get(f"/reports/{report.pk}/").text
    for _ in range(2):
        post(desk.ana, report, "step", step="required_text")
    report.refresh_from_db()
    assert report.narrative == f"This amendment corrects the kinds of activity. {own}\n\n{body}"
    report = write(desk, report, report.narrative.replace(own, "It corrects the ZIP code of Maria Lena Quill."))
    second = record_bsa_id(desk.ana, approved(desk, report), NEXT_ID)

    # The next amendment tells of its own changes, even if they read the same.
    report = edit_form(desk, workflow.amend_report(desk.ana, second), {"types": ["8/807"]})
    assert report.narrative == f"This report amends the report filed under BSA id {NEXT_ID}.\n\n{body}"
    report = approved(desk, actions.add_required_text(desk.ana, report, report.revision))
    assert narrative(filing(desk, report)).count("This amendment corrects") == 1


@pytest.mark.slow
def test_a_primary_warning_is_work_until_its_amendment_is_filed_p136(desk, api):
    desk.entities = WITH_HOLDERS
    other, report = (approved(desk, drafted(desk, case_of(desk, name, **HOLDER))) for name in "ab")
    _, activity = accepted(export_xml(desk.ana, [other, report]).content)
    subject = parties(activity, 33)[0]
    at = f"Party[{subject.get('SeqNum')}]/PartyIdentification[{subject.find('PartyIdentification', NS).get('SeqNum')}]"
    minor = [("WARN", "C4", "Party[9999]/RawIndividualFirstName", "No first name.")]
    errors = [*minor * 120, ("WARN", "C21", f"{at}/PartyIdentificationNumberText", "An invalid\nnumber string.")]
    content = file_of(answer(NEXT_ID, *minor), answer(ID, *errors, number=activity.get("SeqNum")))
    other, report = record_acknowledgement(desk.ana, content, FilingBatch.objects.get())
    report = record_bsa_id(desk.ana, report, "31000000000003")

    def listed():
        return words(visitor(desk.ana).get("/reports/"))

    page = words(visitor(desk.ana).get(f"/reports/{report.pk}/"))
    assert "requires an amendment" in page and "Primary C21 Maria Lena Quill: Tax id. An invalid number string." in page
    assert "Secondary C4 First name. No first name." in page
    assert "call for no further amendment" in words(visitor(desk.ana).get(f"/reports/{other.pk}/"))
    assert listed().count("To amend") == 1 and listed().index("To amend") < listed().index(f"Case {other.case_id}:")
    corrections = api(desk.ana).get(f"reports/{report.pk}").json()["corrections"]
    assert corrections["amend_by"] == str(report.filed_on + timedelta(days=30))
    assert (corrections["findings"][0]["code"], corrections["findings"][0]["severity"]) == ("C21", "primary")

    amendment = workflow.amend_report(desk.ana, report)
    assert "Primary C21 Maria Lena Quill" in words(form_page(desk, amendment))
    amendment = approved(desk, amendment)
    assert "To amend" in listed()
    record_bsa_id(desk.ana, amendment, "31000000000004")
    assert "To amend" not in listed()


@pytest.mark.slow
def test_a_rejections_causes_stay_in_view_while_it_is_corrected(desk):
    report = approved(desk, drafted(desk, case_of(desk)))
    filer = parties(filing(desk, report), 30)[0].get("SeqNum")
    content = file_of(
        answer("", ("FATAL", "E27", f"Party[{filer}]/RawStateCodeText", "An invalid <b>state.".replace("<", "&lt;")))
    )
    page = post(desk.ana, report, "step", step="acknowledge", file=SimpleUploadedFile("a.xml", content))
    cause = "Fatal E27 Filing institution: State. An invalid <b>state."
    assert cause in words(page) and "<b>state" not in page.text
    assert cause in words(form_page(desk, workflow.correct_report(desk.ana, report)))


@pytest.mark.slow
def test_a_test_file_comes_from_the_pages_and_the_api_and_awaits_no_acknowledgement_p50(desk, api):
    report, client, key = approved(desk, drafted(desk, case_of(desk, size=12))), visitor(desk.ana), api(desk.ana)
    page = client.get(f"/reports/{report.pk}/").text
    assert "files/fincen-test.zip" in page and "files/attachments.zip" in page
    for download in (
        client.get(f"/reports/{report.pk}/files/fincen-test.zip"),
        client.post("/reports/export/", {"report": report.pk, "test": ""}),
        key.get(f"reports/{report.pk}/fincen-test.zip"),
        key.post("reports/fincen.xml", {"reports": [str(report.pk)], "test": True, "attachments": True}),
    ):
        xml, attached = unzipped(download.content).values()
        assert b"farm" not in xml + b"".join(unzipped(attached).values()) and "TEST" in download["Content-Disposition"]
    assert len(accepted(xml, attachments=unzipped(attached), test=True)) == 25
    assert not FilingBatch.objects.exists() and audited("report.exported")[0].details["format"] == "FinCEN test XML"
    xml, attached = unzipped(client.post("/reports/export/", {"report": report.pk}).content).values()
    accepted(xml, attachments=unzipped(attached))
