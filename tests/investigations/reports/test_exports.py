import csv
import hashlib
import io
import random
import zipfile
from dataclasses import replace
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from pypdf import PdfReader

from graphml.errors import InputError
from investigations.models import FilingBatch, Report
from investigations.reports import actions, workflow
from investigations.reports.contents import Contents
from investigations.reports.exports import attachment
from investigations.reports.exports.actions import export_file, export_xml
from investigations.reports.exports.fincen_xml import narrative_blocks
from investigations.reports.filing import record_bsa_id
from investigations.reports.institution import save_institution
from tests.desk import audited
from tests.investigations.reports.filer import (
    HOLDER,
    WITH_HOLDERS,
    approved,
    case_of,
    decided_case,
    drafted,
    edit_form,
    subject_of,
    write,
)
from tests.investigations.reports.fincen_rules import NS, accepted, narrative, parties, text, unzipped

OPINION = "The pattern has no apparent lawful purpose & is <unusual>."


def filing(desk, report):
    (activity,) = accepted(export_file(desk.ana, report, "fincen.xml").content)
    return activity


def pdf_text(desk, report):
    pages = PdfReader(io.BytesIO(export_file(desk.ana, report, "report.pdf").content)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.mark.slow
def test_a_known_subject_is_filed_from_the_mapped_columns(desk):
    desk.entities = WITH_HOLDERS
    activity = filing(desk, approved(desk, drafted(desk, case_of(desk, amount="100.01", **HOLDER))))
    subject = parties(activity, 33)[0]
    assert {(each.tag.partition("}")[2], each.text) for each in subject.iter()} >= {
        ("CustomerIndicator", "Y"),
        ("RawEntityIndividualLastName", "Quill"),
        ("RawIndividualFirstName", "Maria"),
        ("RawIndividualMiddleName", "Lena"),
        ("RawStateCodeText", "MA"),
        ("RawZIPCode", "021101234"),
        ("RawCountryCodeText", "US"),
        ("PhoneNumberText", "6175550142"),
        ("PartyIdentificationNumberText", "900123456"),
        ("PurchaserSenderIndicator", "Y"),
    }
    assert text(activity, "*/TotalSuspiciousAmountText") == "301"
    assert text(activity, "*/SuspiciousActivityFromDateText") == "20190301"
    assert text(activity, "*/SuspiciousActivityToDateText") is None


def test_with_no_subject_known_one_is_filed_as_unavailable_and_the_deadline_doubles(desk):
    report = drafted(desk, case_of(desk))
    due = report.due_on
    for subject in Contents(report).details.subjects:
        report = actions.remove_subject(desk.ana, report, subject.key)
    assert (report.due_on - due).days == 30
    report = actions.compose_again(desk.ana, report, report.revision)
    (subject,) = parties(filing(desk, approved(desk, report)), 33)
    assert text(subject, "AllCriticalSubjectInformationUnavailableIndicator") == "Y"


def test_victims_are_never_filed_as_subjects(desk):
    report = drafted(desk, case_of(desk, roles={"farm0": "victim", "farm1": "victim"}))
    victim = Contents(report).sheet.victims[0].party
    with pytest.raises(InputError, match="victim is never a subject"):
        actions.set_standing(desk.ana, report, victim.id, "subject")
    activity = filing(desk, approved(desk, report))
    accounts = {each.text for each in activity.iterfind(".//AccountNumberText", NS)}
    assert "farm2" in accounts and not accounts & {"farm0", "farm1"}


def test_names_in_any_script_are_filed_in_ascii_and_printed(desk):
    names = {
        "José Müller-Łukasiewicz": ("Muller-Lukasiewicz", "José Müller-Łukasiewicz"),
        "Иван Петров": ("Petrov", "Иван Петров"),
        "伟 王": ("Wang", "Wei Wang"),
        "Quill, Ann <b>&": ("Quill", "Ann <b>& Quill"),
    }
    desk.entities = WITH_HOLDERS
    ids = [desk.pay(f"holder{at}", device="shared", **HOLDER | {"name": name}) for at, name in enumerate(names)]
    desk.run()
    report = drafted(desk, decided_case(desk, ids[0]))
    report = approved(desk, write(desk, report, f"{report.narrative}\n\nIt is odd — “or so it seems” 🙂."))
    activity, printed = filing(desk, report), pdf_text(desk, report)
    for subject, (filed, shown) in zip(parties(activity, 33), names.values(), strict=True):
        assert text(subject, "PartyName/RawEntityIndividualLastName") == filed
        assert filed in narrative(activity) and shown in printed


@pytest.mark.slow
def test_a_long_narrative_fills_five_blocks_and_a_longer_one_is_not_approved(desk):
    report = drafted(desk, case_of(desk))
    fitting = "\n".join([OPINION] * (17_000 // (len(OPINION) + 1)))
    over = write(desk, report, fitting[:-30] + "€" * 30)
    assert len(over.narrative) < 17_000 and "17,000" in Contents(over).problems["narrative"]
    report = approved(desk, write(desk, over, fitting))
    activity = filing(desk, report)
    assert len(activity.findall("ActivityNarrativeInformation", NS)) == 5
    assert narrative(activity) == fitting.replace("\n", " ")
    assert pdf_text(desk, report).count("no apparent lawful purpose") == fitting.count(OPINION)


def test_blocks_join_to_the_narrative_and_none_has_a_space_at_an_end():
    rng = random.Random(0)
    for _ in range(30):
        words = " ".join("x" * rng.randint(1, rng.choice([2, 9, 5000])) for _ in range(5000))[:17_000].strip()
        blocks = narrative_blocks(words)
        assert "".join(blocks) == words and len(blocks) <= 5
        assert all(block == block.strip() and len(block) <= 4000 for block in blocks)


@pytest.mark.parametrize("prior", ["31000012345678", ""])
def test_an_amendment_carries_the_prior_id_or_zeros(desk, prior):
    first = approved(desk, drafted(desk, case_of(desk)))
    if prior:
        first = record_bsa_id(desk.ana, first, prior)
    before = export_file(desk.ana, first, "fincen.xml").content
    amendment = workflow.amend_report(desk.ana, first)
    amendment = edit_form(desk, amendment, subjects={subject_of(amendment, "farm0").key: {"last_name": "Voss"}})
    activity = filing(desk, approved(desk, amendment))
    assert text(activity, "EFilingPriorDocumentNumber") == (prior or "0" * 14)
    assert text(activity, "*/CorrectsAmendsPriorReportIndicator") == "Y" and "amends" in narrative(activity)
    assert export_file(desk.ana, Report.objects.get(pk=first.pk), "fincen.xml").content == before


@pytest.mark.slow
def test_a_continuing_report_covers_only_what_is_new_with_a_cumulative_amount(desk):
    first = record_bsa_id(desk.ana, approved(desk, drafted(desk, case := case_of(desk))), "31000012345678")
    with pytest.raises(InputError, match="no transactions that the earlier report didn't cover"):
        workflow.continue_report(desk.ana, first)
    later = desk.ring("later", 4, day=60)[0]
    desk.run()
    decided_case(desk, later, into=case)
    activity = filing(desk, approved(desk, workflow.continue_report(desk.ana, first)))
    assert text(activity, "*/ContinuingActivityReportIndicator") == "Y"
    assert text(activity, "EFilingPriorDocumentNumber") == "31000012345678"
    assert text(activity, "*/TotalSuspiciousAmountText") == "400"
    assert text(activity, "*/CumulativeTotalViolationAmountText") == "700"


def test_another_currency_needs_a_recorded_rate_and_attempts_count(desk):
    first = desk.pay("a", device="d", amount="100.10", currency="EUR")
    desk.pay("b", device="d", amount="-20", day=1)
    desk.pay("c", device="d", amount="5", result="declined", day=2)
    desk.run()
    report = drafted(desk, decided_case(desk, first))
    assert set(Contents(report).problems) == {"activity.rates.EUR.dollars", "activity.rates.EUR.source"}
    report = edit_form(desk, report, {"rates": {"EUR": {"dollars": "1,1", "source": "ECB"}}})
    assert "decimal point" in Contents(report).problems["activity.rates.EUR.dollars"]
    report = edit_form(desk, report, {"rates": {"EUR": {"dollars": "1.1", "source": "ECB, 1 March 2019"}}})
    activity = filing(desk, report := approved(desk, report))
    assert text(activity, "*/TotalSuspiciousAmountText") == "136"
    assert text(activity, "*/SuspiciousActivityToDateText") == "20190303"
    assert "1.1 (ECB, 1 March 2019)" in pdf_text(desk, report)


@pytest.mark.slow
def test_a_batch_holds_many_reports_and_their_attachments(desk):
    small, large = (approved(desk, drafted(desk, case_of(desk, *ring))) for ring in [("a", 3), ("b", 12)])
    download = export_xml(desk.pia, [small, large, small], with_attachments=True)
    xml, attached = unzipped(download.content).values()
    _, second = accepted(xml, attachments=unzipped(attached))
    ((name, rows),) = unzipped(attached).items()
    assert name == f"{second.get('SeqNum')}_{text(second, '*/OriginalAttachmentFileName')}"  # p. 170
    assert len(rows.splitlines()) == 13 and download.name.startswith("SARXST.")
    assert len(audited("report.exported")) == 2
    alone = [export_file(desk.ana, large, name).content for name in ("fincen.xml", "attachments.zip")]
    accepted(alone[0], attachments=unzipped(alone[1]))
    with pytest.raises(InputError, match="has no attachment"):
        export_file(desk.ana, small, "attachments.zip")


@pytest.mark.slow
def test_a_batch_over_fincens_size_is_refused_and_leaves_no_record_p8(desk, monkeypatch):
    reports = [approved(desk, drafted(desk, case_of(desk, name))) for name in "ab"]
    monkeypatch.setattr("investigations.reports.exports.actions.LARGEST_BATCH", 15_000)
    with pytest.raises(InputError, match="Export fewer reports"):
        export_xml(desk.ana, reports)
    assert not FilingBatch.objects.exists() and export_xml(desk.ana, reports[:1])


def test_a_separate_transmitter_is_filed(desk):
    report = drafted(desk, case_of(desk))
    sender = {"name": "Relay", "tin": "001234568", "phone": "202 555 0100 x12", "street": "Weg 1", "city": "Köln"}
    sender |= {"zip": "50667", "country": "de"}
    save_institution(desk.admin, {f"transmitter_{name}": value for name, value in sender.items()})
    assert text(parties(filing(desk, approved(desk, report)), 35)[0], "Address/RawCityText") == "Koln"


@pytest.mark.slow
def test_the_attachment_keeps_to_a_megabyte_and_to_text(desk):
    sheet = Contents(drafted(desk, case_of(desk, shop="=cmd|é"))).sheet
    many = [replace(sheet.transactions[0], seq=n, amount=Decimal(n), base_amount=n) for n in range(15_000)]
    cut = attachment.attachment_of(sheet.model_copy(update={"transactions": many}))
    rows = list(csv.DictReader(io.StringIO(cut.content.decode("ascii"))))
    assert 980_000 < len(cut.content) <= 1_000_000 and cut.is_cut and len(rows) == cut.rows
    assert rows[-1]["amount"] == "14999" and rows[0]["payee"] == "'=cmd|e"


def test_a_cut_attachment_must_be_described(desk, monkeypatch):
    monkeypatch.setattr(attachment, "LARGEST_ATTACHMENT", 700)
    report = drafted(desk, case_of(desk, size=14))
    said = Contents(report).attachment.description
    assert said in report.narrative and not Contents(report).blockers
    assert said in Contents(write(desk, report, "See the attached CSV file.")).problems["narrative"]


def test_the_bundle_proves_its_files_and_the_hash_of_approval(desk):
    report = actions.add_fact(desk.ana, drafted(desk, case_of(desk)), "The bank called.", "Call log")
    report = approved(desk, report)
    bundle = zipfile.ZipFile(io.BytesIO(export_file(desk.auditor, report, "evidence.zip").content))
    sums = bundle.read("SHA256SUMS").splitlines(keepends=True)
    for digest, name in (line.decode().split() for line in sums):
        assert hashlib.sha256(bundle.read(name)).hexdigest() == digest
    assert hashlib.sha256(b"".join(sums[:4])).hexdigest() == report.digest
    assert b"Call log" in bundle.read("evidence.json") and accepted(bundle.read("filing/fincen.xml"))


def test_only_an_approved_and_unaltered_report_is_exported_for_filing(desk):
    report = drafted(desk, case_of(desk))
    with pytest.raises(InputError, match="not approved"):
        export_file(desk.ana, report, "fincen.xml")
    assert "NOT APPROVED" in pdf_text(desk, report)
    report = approved(desk, report)
    with pytest.raises(PermissionDenied):
        export_file(desk.admin, report, "report.pdf")
    report.narrative += " And more."
    with pytest.raises(InputError, match="no longer matches the hash"):
        export_file(desk.ana, report, "fincen.xml")
