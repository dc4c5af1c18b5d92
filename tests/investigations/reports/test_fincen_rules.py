"""The exports against FinCEN's user guide. A page is one of its version 1.6."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from investigations.activity import Party
from investigations.reports.exports import fincen_xml
from investigations.reports.exports.acknowledgement import PRIMARY_WARNINGS
from investigations.reports.exports.as_filed import LABELS, sections_of
from investigations.reports.exports.fincen_xml import batch_xml
from investigations.reports.exports.trial_batch import trial_batch
from investigations.reports.form import codes
from investigations.reports.form.details import Activity, Details, Institution, Person, Subject
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.required_text import required_text, with_missing
from ringtrace.demo_reports import INSTITUTION
from tests import needs
from tests.investigations.reports import fincen_rules
from tests.investigations.reports.fincen_rules import NS, accepted, broken_rules, parties, tag, text, texts
from tests.investigations.reports.sheets import A1, BOSS, MULE, NOW, SHEET, entry
from tests.investigations.reports.varied import approved_contents, problems_of, varied_report

pytestmark = pytest.mark.django_db

ANN = {"first_name": "Ann", "last_name": "Quill", "street": "12 Alder Row", "city": "Boston", "state": "MA"}
ANN |= {
    "zip": "02110",
    "country": "US",
    "tin": "900-12-3456",
    "tin_type": "1",
    "account": "71",
    "relationship": "customer",
}
NAMELESS = dict.fromkeys(ANN.keys() - {"account", "relationship"}, "")


def form_of(*people, institution=None, sheet=None, **activity):
    """Each person is Ann but for what is given."""
    subjects = [Subject(key=f"p{at}", person=Person(**ANN | values)) for at, values in enumerate(people)]
    sheet = sheet or SHEET.model_copy(update={"transactions": SHEET.transactions[:3], "subjects": []})
    activity = Activity(**{"determined_on": date(2024, 5, 1), "types": ["8/807"]} | activity)
    details = Details(activity=activity, subjects=subjects)
    return FilledForm("It is unusual.", sheet, details, Institution(**INSTITUTION | (institution or {})))


def completed(form):
    contents = approved_contents(form)
    return replace(form, narrative=with_missing(form.narrative, required_text(form, None, contents.transactions_file)))


def xml_of(form, **options):
    return batch_xml([approved_contents(form, **options)]).xml


def filed(form):
    assert problems_of(form) == {}
    (activity,) = accepted(xml_of(form))
    return activity


def guide():
    """By printed page."""
    pages = needs.shared("fincen/sar-xml-user-guide.txt").read_text().split("\f")
    return {int(found[1]): page for page in pages if (found := re.search(r"\)\s+(\d+)\s*$", page))}


@pytest.mark.slow
def test_varied_reports_that_pass_the_checks_get_no_error_and_no_warning():
    reports, seen = [varied_report(seed) for seed in range(40)], set()
    for seed, contents in enumerate(reports):
        batch = batch_xml([contents])
        assert broken_rules(batch.xml, batch.attachments) == set(), seed
        seen |= {element.tag.removeprefix("fc2:") for element in batch.root.iter()}
    batch = batch_xml([each for each in reports if len(each.details.subjects) < 10])
    accepted(batch.xml, attachments=batch.attachments)
    assert seen >= {*LABELS, *fincen_rules.ALLOWED["33"].split()}


@pytest.mark.slow
def test_many_more_varied_reports_get_none_either():
    for seed in range(40, 400):
        batch = batch_xml([varied_report(seed)])
        accepted(batch.xml, attachments=batch.attachments)


def test_the_codes_and_their_pages_are_the_guides():
    pages, source = guide(), needs.REPOSITORY / "tests/investigations/reports/fincen_rules.py"
    for code, page in re.findall(r'"([A-H]\d+) p\. (\d+)"', source.read_text()):
        assert re.search(rf"^\s*{code}\*?\s", pages[int(page)], re.MULTILINE), code
    starred = re.findall(r"^\s*([A-H]\d+)\*.*Warning", "\n".join(pages.values()), re.MULTILINE)
    assert sorted(starred) == sorted(PRIMARY_WARNINGS)
    listed = "".join(pages[page] for page in range(89, 93))
    assert all(re.search(rf"^\s*{code.split('/')[1]}\s", listed, re.MULTILINE) for code in codes.ACTIVITIES)


@pytest.mark.parametrize(
    ("rule", "pattern", "broken"),
    [
        ("A0 p. 119", '"UTF-8"', '"utf-8"'),
        ("A3 p. 119", "(?=<fc2:PhoneNumberText>)", "<fc2:PhoneNumberExtensionText>1</fc2:PhoneNumberExtensionText>"),
        ("A8 p. 119", 'SeqNum="3"', 'SeqNum="2"'),
        ("A9 p. 120", 'xsi:schemaLocation="[^"]*"', ""),
        ("A11 p. 120", 'TotalAmount="', 'TotalAmount="1'),
        ("A12 p. 120", 'PartyCount="1"', 'PartyCount="6"'),
        ("B16 p. 121", "InitialReport", "CorrectsAmendsPriorReport"),
        ("B28 p. 122", "InitialReport", "ContinuingActivityReport"),
        ("B39 p. 122", ">807<", ">305<"),
        ("B71 p. 125", r"(?<=FilingDateText>)\d{8}", "20990101"),
        ("C10 p. 125", ">MA<", ">ZZ<"),
        ("C16 p. 126", "02110", "021100000"),
        ("C17 p. 126", "(?<=RawCountryCodeText>)US", "XK"),
        ("C21 p. 126", "900123456", "123456789"),
        ("C41 p. 127", "(?s)<fc2:PartyAssociation .*</fc2:PartyAssociation>", ""),
        ("C42 p. 127", "(?<=TINText>)001234567", "001234568"),
        ("C48 p. 128", "(?s)<fc2:PartyAccountAssociation .*</fc2:PartyAccountAssociation>", ""),
        ("E17 p. 132", "(?=<fc2:OrganizationTypeID>)", "<fc2:OrganizationSubtypeID>101</fc2:OrganizationSubtypeID>"),
        ("G16 p. 135", "PBSA8180", "TDEMO000"),
    ],
)
def test_the_validator_finds_what_is_broken(rule, pattern, broken):
    xml = xml_of(form_of({}))
    assert not broken_rules(xml) and rule in broken_rules(re.sub(pattern, broken, xml.decode()).encode())


@pytest.mark.parametrize(
    ("rule", "field", "typed"),
    [
        ("C41 p. 127", "relationship", {"relationship": ""}),
        ("C43 p. 127", "other_relationship", {"relationship": "other"}),
        ("C57 p. 128", "insider_status", {"relationship": "employee"}),
        ("C45 p. 127", "insider_until", {"relationship": "officer", "insider_status": "resigned"}),
        ("C10 p. 125", "state", {"country": "CA", "state": "NY"}),
        ("C10 p. 125", "state", {"country": "MX", "state": "JA"}),
        ("C13 p. 126", "state", {"country": "PR", "state": "NY"}),
        ("C16 p. 126", "zip", {"country": "GU", "state": "", "zip": "9691"}),
        ("C17 p. 126", "country", {"country": "XK"}),
        ("p. 143", "country", {"country": "UM"}),
        ("C21 p. 126", "tin", {"tin": "123-45-6789"}),
        ("C54 p. 126", "tin_type", {"tin_type": ""}),
        ("p. 149", "tin_type", {"tin_type": "2"}),
        ("C36 p. 127", "birth_date", {"birth_date": "1899-12-31"}),
        ("p. 59", "email", {"email": f"{'a' * 46}@b.co"}),
        ("p. 44", "phone", {"phone": "999 999 9999"}),
        ("p. 143", "city", {"city": "n/a"}),
    ],
)
def test_a_subjects_fault_blocks_approval(rule, field, typed):
    assert problems_of(form_of(typed)).keys() - {"narrative"} == {f"subjects.p0.{field}"}


@pytest.mark.parametrize(
    ("rule", "field", "typed"),
    [
        ("E5 p. 132", "name", {"name": ""}),
        ("E9 p. 132", "tin", {"tin": "12-3456789"}),
        ("E27 p. 133", "state", {"country": "CA"}),
        ("E36 p. 133", "country", {"country": "XK"}),
        ("E41 p. 133", "contact_office", {"contact_office": ""}),
        ("p. 44", "contact_phone", {"contact_phone": "555-0100"}),
        ("p. 164", "regulator", {"organization": "4"}),
    ],
)
def test_an_institutions_fault_blocks_approval(rule, field, typed):
    assert problems_of(form_of({}, institution=typed)).keys() == {f"institution.{field}"}


def test_a_continuing_report_needs_its_cumulative_amount_b28_p122():
    form = form_of({})
    form = replace(form, details=form.details.changed({"continuing": True}))
    assert problems_of(form).keys() == {"activity.earlier_dollars"}


def test_the_control_code_is_fincens_and_the_transmitter_has_no_extension_p44_p50():
    activity = filed(form_of({}, institution={"control_code": "TDEMO000", "contact_phone": "614 555 0100 x7"}))
    assert texts(parties(activity, 35)[0], "*/PartyIdentificationNumberText") == ["001234567", "PBSA8180"]
    assert [text(parties(activity, code)[0], "*/PhoneNumberExtensionText") for code in (35, 8)] == [None, "7"]


@pytest.mark.slow
def test_every_kind_of_institution_and_activity_is_valid_and_a_casino_files_without_a_subtype_p54():
    for kind in codes.ORGANIZATIONS:
        institution = {"organization": kind, "regulator": "7", "other_organization": "Wallet"}
        activity = filed(form_of({}, institution=institution, types=list(codes.ACTIVITIES), other_type="Refunds"))
        subtypes = [text(parties(activity, code)[0], "*/OrganizationSubtypeID") for code in (30, 34)]
        assert kind != "1/102" or subtypes == [None, "102"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (("United States", "Puerto Rico", "00901-0000"), ("PR", "PR", "00901")),
        (("gu", "", "96910-1234"), ("GU", "GU", "969101234")),
        (("Canada", "Québec", "h2x 1y4"), ("CA", "QC", "H2X1Y4")),
        (("MX", "Nuevo León", "64000"), ("MX", "NLE", "64000")),
        (("Germany", "", "80331"), ("DE", None, "80331")),
    ],
)
def test_addresses_are_filed_in_fincens_codes_p39_p143(typed, expected):
    (subject,) = parties(filed(form_of(dict(zip(("country", "state", "zip"), typed, strict=True)))), 33)
    assert tuple(text(subject, f"*/Raw{name}") for name in ("CountryCodeText", "StateCodeText", "ZIPCode")) == expected


def test_a_foreign_state_is_left_blank_and_the_narrative_has_the_full_address_p143():
    form = form_of({"city": "München", "state": "Bayern", "zip": "80331", "country": "DE"})
    assert "Ann Quill is 12 Alder Row, München, Bayern 80331, DE." in problems_of(form)["narrative"]
    assert not [each for each in parties(filed(completed(form)), 33)[0].iter() if "State" in tag(each)]
    assert not problems_of(replace(form, narrative="Ann Quill lives in Munich (Bayern)."))


def test_subjects_who_are_all_unidentified_share_one_record_with_their_accounts_p147():
    people = [NAMELESS | {"account": f"A-{n}", "email": f"u{n}@example.com"} for n in range(120)]
    (subject,) = parties(filed(form_of(*people)), 33)
    assert text(subject, "AllCriticalSubjectInformationUnavailableIndicator") == "Y"
    assert texts(subject, ".//AccountNumberText") == [f"A{n}" for n in range(120)]
    (subject,) = parties(filed(form_of()), 33)
    assert text(subject, "NoKnownAccountInvolvedIndicator") == "Y"


def test_beside_an_identified_subject_the_unidentified_are_told_of_in_the_narrative_p147():
    form = form_of({}, NAMELESS | {"account": "A-9"})
    assert "known only as A-9 has not been identified" in problems_of(form)["narrative"]
    assert len(parties(filed(completed(form)), 33)) == 1


def test_past_99_accounts_the_narrative_has_the_rest_p79():
    form = form_of(*({"account": f"A{n}"} for n in range(101)))
    assert "A99 of Ann Quill and A100 of Ann Quill" in problems_of(form)["narrative"]
    activity = filed(completed(form))
    assert (len(parties(activity, 33)), len(texts(activity, ".//AccountNumberText"))) == (101, 99)


def test_only_a_customers_own_account_is_filed_as_held_here_p152():
    people = [{}, {"relationship": "none"}, {"account": "XXXX 4242"}, {"account": "DE89 3704 0044 0532 0130 00"}]
    holders = filed(form_of(*people)).findall("Party/PartyAccountAssociation/Party", NS)
    said = [
        (text(h, "*/PartyIdentificationNumberText"), text(h, "NonUSFinancialInstitutionIndicator")) for h in holders
    ]
    assert said == [("001234567", None), (None, None), (None, None), (None, "Y")]


def test_only_the_subjects_ip_addresses_are_filed_unless_the_analyst_chooses_p94():
    stranger = Party(20, "account", "ACC-20")
    uses = [(MULE, "2001:db8::1"), (A1, "192.0.2.1"), (A1, "192.0.2.2"), (BOSS, "192.0.2.2"), (stranger, "192.0.2.3")]
    rows = [
        entry(n, NOW, who, BOSS, "5", "USD", True, [Party(30 + int(ip[-1]) + len(ip), "ip", ip)])
        for n, (who, ip) in enumerate(uses)
    ]
    sheet = SHEET.model_copy(update={"transactions": rows})

    def form(**activity):
        made = form_of(sheet=sheet, **activity)
        subjects = [Subject(key=f"e{p.id}", entity=p.id, person=Person(**ANN)) for p in (MULE, BOSS)]
        return replace(made, details=made.details.model_copy(update={"subjects": subjects}))

    assert "IP addresses" in problems_of(form())["narrative"]
    address, shared = filed(completed(form())).findall("ActivityIPAddress", NS)
    assert shared[2].text == "192.0.2.2"
    assert [each.text for each in address] == ["20240402", "12:00:00", "2001:0db8:0000:0000:0000:0000:0000:0001"]
    sheet = sheet.model_copy(update={"widely_used": [41]})
    assert texts(filed(completed(form())), "*/IPAddressText") == [address[2].text]
    chosen = {"192.0.2.2": True, address[2].text: False}
    assert texts(filed(completed(form(ip_addresses=chosen))), "*/IPAddressText") == ["192.0.2.2"]
    attached = approved_contents(form(ip_addresses=chosen)).transactions_file.content.decode()
    assert {ip for _, ip in uses if ip in attached} == {"192.0.2.2"}
    cyber = filed(completed(form(ip_addresses=chosen, types=["11/1102"])))
    assert (texts(cyber, "*/IPAddressText"), texts(cyber, "*/EventValueText")) == ([], ["192.0.2.2"])


def test_the_filing_date_is_never_tomorrow_at_fincen_b71_p9(monkeypatch):
    now = datetime(2025, 3, 4, 2, tzinfo=UTC)
    monkeypatch.setattr(timezone, "now", lambda: now)
    contents = approved_contents(form_of({}))
    assert fincen_xml.local_day() == date(2025, 3, 4)
    for filed_on, expected in [(None, "20250303"), (date(2025, 3, 4), "20250303"), (date(2025, 3, 1), "20250301")]:
        contents.report.filed_on = filed_on
        assert text(accepted(batch_xml([contents]).xml, now=now)[0], "FilingDateText") == expected


def test_what_earlier_checks_let_through_is_filed_with_nothing_fatal_or_primary():
    old = {"relationship": "", "tin": "123456789", "email": f"{'a' * 60}@b.co", "phone": "0000000"}
    people = [old, old | {"country": "XK", "state": "PR"}, old | {"country": "CA", "state": "ZZ"}, old | NAMELESS]
    form = form_of(*people, institution={"control_code": "TDEMO000", "organization": "1/101", "regulator": "7"})
    form = replace(form, details=form.details.changed({"continuing": True}))
    (activity,) = accepted(xml_of(form, kind="continuing", prior_bsa_id="0" * 14))
    assert set(texts(activity, ".//OtherPartyAssociationTypeText")) == {"Suspected party to the reported activity"}
    # "No known account" would be untrue, and this narrative doesn't explain it. C48 needs no correction.
    assert broken_rules(xml_of(form_of(*[old] * 100))) == {"C48 p. 128"}


@pytest.mark.slow
def test_a_test_file_has_the_test_code_25_reports_and_nothing_of_a_customer_g16_p135():
    reports = [approved_contents(form_of({"birth_date": "1980-02-03"})), *map(varied_report, (3, 4, 5, 6, 13, 14))]
    batch = trial_batch(reports)
    assert broken_rules(batch.xml, batch.attachments, test=True) == set() and len(batch.activities) == 25
    accepted(trial_batch([approved_contents(form_of({}))]).xml, test=True)
    sent = batch.xml + b"".join(batch.attachments.values())
    for private in (
        "Quill",
        "Ann",
        "Alder",
        "Boston",
        "900123456",
        "19800203",
        "ACC",
        "198.51",
        "odd",
        "31000012345678",
    ):
        assert private.encode() in batch_xml(reports).xml and private.encode() not in sent, private


def test_a_change_to_any_value_of_the_xml_shows_in_its_words():
    """But for the codes that have one possible value where they stand."""
    fixed = re.compile("(Name|Address|Association|Indicators|ActivityParty)TypeCode|SequenceNumber")
    tried = set()
    for seed in range(40):
        batch = batch_xml([varied_report(seed)]) if seed % 8 != 7 else None
        for parent in batch.activities[0].iter() if batch else []:
            for at, leaf in enumerate(list(parent)):
                if len(leaf) or fixed.search(leaf.tag) or (leaf.tag, leaf.text if "Code" in leaf.tag else "") in tried:
                    continue
                tried.add((leaf.tag, leaf.text if "Code" in leaf.tag else ""))
                before, value = sections_of(batch), leaf.text
                assert not any(
                    re.search(r"\w(Indicator|Text|Code|ID)$", label) for each in before for label, _ in each.lines
                )
                if leaf.tag.endswith("Indicator"):
                    parent.remove(leaf)
                leaf.text = "28" if value != "28" else "1"
                assert sections_of(batch) != before, leaf.tag
                leaf.text = value
                if leaf.tag.endswith("Indicator"):
                    parent.insert(at, leaf)
    assert len(tried) > 80
