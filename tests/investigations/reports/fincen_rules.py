"""A validator of batch files, from FinCEN's schema and its user guide 1.6. It shares no code with the exporter.

A broken rule is named by its error code and page, such as "C41 p. 127", or by its page alone if it has no code. Rules
on elements that Ringtrace never writes are left out, and such an element is an error.
"""

import io
import re
import zipfile
from collections import Counter
from datetime import UTC, date, datetime
from functools import cache
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import phonenumbers
import xmlschema

from tests import needs

NS = {"": "www.fincen.gov/base"}
BANNED = {
    *("AKA", "COMPUTER GENERATED", "CUSTOMER", "DBA", "NON CUSTOMER", "NONE", "NOT APPLICABLE", "OTHER", "SAME"),
    *("SAME AS ABOVE", "SEE ABOVE", "SEE NARRATIVE", "SIGNATURE CARD", "T/A", "UNKNOWN", "VARIOUS", "XX"),
}
TERRITORIES = {"AS", "GU", "MP", "PR", "VI"}
# The phone plans' regions are ISO's countries, but for a few of each.
COUNTRIES = phonenumbers.SUPPORTED_REGIONS - {"AC", "TA", "XK"} | {"AQ", "BV", "GS", "HM", "PN", "TF"}
STATES = {
    "US": "AA AE AK AL AP AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM "
    "NV NY OH OK OR PA RI SC SD TN TX UT VA VT WA WI WV WY",
    "CA": "AB BC MB NB NL NS NT NU ON PE QC SK YT",
    "MX": "AGU BCN BCS CAM CHH CHP CMX COA COL DIF DUR GRO GUA HID JAL MEX MIC MOR NAY NLE OAX PUE QUE ROO SIN SLP SON "
    "TAB TAM TLA VER YUC ZAC",
    **{code: code for code in TERRITORIES},
}
# What each party may have (pp. 14-16 and 106-108), beside its code.
_NAME = "PartyName PartyNameTypeCode RawPartyFullName"
_ADDRESS = "Address RawCityText RawCountryCodeText RawStateCodeText RawStreetAddress1Text RawZIPCode"
_ID = "PartyIdentification PartyIdentificationNumberText PartyIdentificationTypeCode"
_INSTITUTION = (
    f"{_NAME} {_ADDRESS} {_ID} PrimaryRegulatorTypeCode OrganizationClassificationTypeSubtype OrganizationSubtypeID "
    "OrganizationTypeID OtherOrganizationTypeText"
)
INSIDERS = ["Director", "Employee", "Officer", "OwnerShareholder"]
RELATIONSHIPS = [*INSIDERS, "Accountant", "Agent", "Appraiser", "Attorney", "Borrower", "Customer", "OtherRelationship"]
ENDINGS = ["Terminated", "SuspendedBarred", "Resigned"]
ROLES = ["BothPurchaserSenderPayeeReceive", "PayeeReceiver", "PurchaserSender"]
_SUBJECT_INDICATORS = [
    *(*RELATIONSHIPS, *ENDINGS, *ROLES, "NoRelationshipToInstitution", "RelationshipContinues", "UnknownGender"),
    *("AllCriticalSubjectInformationUnavailable", "NoKnownAccountInvolved", "PartyAsEntityOrganization"),
    *(f"{name}Unknown" for name in ("BirthDate", "EntityLastName", "FirstName", "TIN", "IdentificationPresent")),
    *(f"{name}Unknown" for name in ("City", "CountryCode", "StateCode", "StreetAddress", "ZIPCode")),
    "NonUSFinancialInstitution",
]
ALLOWED = {
    "35": f"{_NAME} {_ADDRESS} {_ID} PhoneNumber PhoneNumberText",
    "37": _NAME,
    "30": _INSTITUTION,
    "8": f"{_NAME} PhoneNumber PhoneNumberText PhoneNumberExtensionText",
    "34": f"{_INSTITUTION} NoBranchActivityInvolvedIndicator",
    "33": f"{_ADDRESS} {_ID} {' '.join(f'{name}Indicator' for name in _SUBJECT_INDICATORS)} IndividualBirthDateText "
    "PartyName PartyNameTypeCode RawEntityIndividualLastName RawIndividualFirstName RawIndividualMiddleName "
    "RawIndividualNameSuffixText PhoneNumber PhoneNumberText PhoneNumberExtensionText PhoneNumberTypeCode "
    "PartyOccupationBusiness OccupationBusinessText ElectronicAddress ElectronicAddressText ElectronicAddressTypeCode "
    "PartyAssociation ActionTakenDateText OtherPartyAssociationTypeText SubjectRelationshipFinancialInstitutionTINText "
    "PartyAccountAssociation PartyAccountAssociationTypeCode Account AccountNumberText",
}
ONE_OF_EACH = {"35": "G0 p. 134", "37": "H0 p. 135", "30": "E0 p. 131", "8": "E39 p. 133", "34": "D0 p. 128"}
# For each party: an invalid country and state, no state, a state abroad, and a punctuated and a malformed ZIP code.
ADDRESS_RULES = {
    "33": ("C17 p. 126", "C10 p. 125", "C11 p. 125", "C12 p. 126", "C14 p. 126", "C16 p. 126"),
    "34": ("D31 p. 130", "D24 p. 130", "D25 p. 130", "D26 p. 130", "D28 p. 130", "D30 p. 130"),
    "30": ("E36 p. 133", "E27 p. 133", "E28 p. 133", "E30 p. 133", "E32 p. 133", "E35 p. 133"),
    "35": ("G10 p. 134", "G6 p. 134", "G5 p. 134", "p. 40", "p. 41", "G8 p. 134"),
}
ADDRESS_PARTS = {
    "StreetAddress1Text": ("StreetAddress", "C8 p. 125"),
    "CityText": ("City", "C9 p. 125"),
    "ZIPCode": ("ZIPCode", "C15 p. 126"),
    "CountryCodeText": ("CountryCode", "C18 p. 126"),
}


@cache
def schema():
    return xmlschema.XMLSchema11(needs.shared("fincen/EFL_SARXBatchSchema.xsd"), allow="local")


def text(element, path):
    return element.findtext(path, namespaces=NS)


def texts(element, path):
    return [each.text for each in element.iterfind(path, NS)]


def parties(activity, code):
    return activity.findall(f"Party[ActivityPartyTypeCode='{code}']", NS)


def narrative(activity):
    return "".join(texts(activity, "*/ActivityNarrativeText"))


def tag(element):
    return element.tag.partition("}")[2]


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def accepted(xml, **options):
    """The file's activities, if it gets no error and no warning."""
    schema().validate(xml.decode("ascii"), use_location_hints=False)
    assert broken_rules(xml, **options) == set()
    return ElementTree.fromstring(xml).findall("Activity", NS)


def broken_rules(xml, attachments=None, test=False, now=None):
    """Beyond the schema. `attachments` are the files of their ZIP file, if that is to be checked too."""
    root = ElementTree.fromstring(xml)
    today = (now or datetime.now(UTC)).astimezone(ZoneInfo("America/New_York")).date()
    checks = [
        *_file(xml, root, attachments),
        *(check for leaf in root.iter() if not len(leaf) for check in _value(leaf)),
    ]
    for activity in root.findall("Activity", NS):
        checks += [*_document(activity, today), *_parties(activity, test)]
    return {rule for rule, holds in checks if not holds}


def _has(element, *indicators):
    """How many of them are set."""
    return sum(text(element, f".//{name}Indicator") == "Y" for name in indicators)


def _day(value):
    try:
        return date.fromisoformat(value) if re.fullmatch(r"\d{8}", value or "") else None
    except ValueError:
        return None


def _is_tin(number, foreign=False):
    steps = {(int(b) - int(a)) % 10 for a, b in re.findall(r"(?=(\d)(\d))", number)}
    is_run = number.isdigit() and len(number) > 5 and steps in ({0}, {1}, {9})
    return re.fullmatch(r"[A-Za-z0-9]{1,25}" if foreign else r"\d{9}", number) and not is_run


def _ids(party):
    found = party.findall("PartyIdentification[PartyIdentificationNumberText]", NS)
    return [(text(each, "PartyIdentificationTypeCode"), text(each, "PartyIdentificationNumberText")) for each in found]


def _file(xml, root, attachments):
    activities, opening = root.findall("Activity", NS), re.search(rb"<[^?][^>]*>", xml)[0].decode()
    yield "A0 p. 119", xml.startswith(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    yield "p. 8", len(xml) <= 60_000_000
    yield "F60 p. 120", not re.search(rb"<(?!\?xml|/?fc2:)", xml)
    yield "A9 p. 120", 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"' in opening
    yield "A9 p. 120", re.search(r'xsi:schemaLocation="www.fincen.gov/base \S*EFL_SARXBatchSchema.xsd"', opening)
    numbers = [element.get("SeqNum", "") for element in root.iter() if len(element) and element is not root]
    yield "A8 p. 119", len(numbers) == len(set(numbers)) and all(map(str.isdigit, numbers))
    yield "A10 p. 120", root.get("ActivityCount") == str(len(activities))
    yield "A11 p. 120", root.get("TotalAmount") == str(sum(map(int, texts(root, ".//TotalSuspiciousAmountText"))))
    yield "A12 p. 120", root.get("PartyCount") == str(sum(len(parties(each, 33)) for each in activities))
    named = {
        f"{each.get('SeqNum')}_{name}" for each in activities for name in texts(each, "*/OriginalAttachmentFileName")
    }
    yield "A13 p. 120", root.get("ActivityAttachmentCount") == str(len(named))
    yield "A14 p. 120", root.get("AttachmentCount") == str(len(named))
    if attachments is not None:
        yield "F0 p. 134", attachments.keys() <= named
        yield "F1 p. 134", named <= attachments.keys()
        yield "p. 14", all(name.endswith(".csv") and len(file) <= 10**6 for name, file in attachments.items())
    for code in (35, 37):
        said = {tuple(leaf.text for leaf in party.iter()) for each in activities for party in parties(each, code)}
        yield "p. 3", len(said) <= 1


def _value(leaf):
    name, value = tag(leaf), leaf.text or ""
    yield "A16 p. 120", re.fullmatch(r"[ -~]*", value)
    yield "p. 6", value and value == value.strip()
    yield "p. 143", name == "ActivityNarrativeText" or value.upper() not in BANNED
    if name.endswith("Indicator"):
        yield "B0 p. 121", value == "Y"
    if name.endswith("AmountText"):
        yield "B20 p. 121", re.fullmatch(r"[1-9]\d{0,14}", value) or (value == "0" and name.startswith("Cumulative"))
    if name == "PhoneNumberText":
        yield "p. 44", re.fullmatch(r"\d{1,16}", value) and len(set(value)) > 1
    if name in ("PartyIdentificationNumberText", "AccountNumberText"):
        yield "p. 143", value.isalnum()
    if name in ("IPAddressText", "EventValueText"):
        is_v4 = re.fullmatch(r"[1-9]\d*(\.\d+){3}", value) and max(map(int, value.split("."))) < 256
        yield "B42 p. 123", is_v4 or re.fullmatch(r"[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}", value)
    if name in ("ActivityIPAddressDateText", "CyberEventDateText"):
        yield "B43 p. 123", _day(value)
    if name.endswith("TimeStampText"):
        yield "B44 p. 123", re.fullmatch(r"([01]\d|2[0-3])(:[0-5]\d){2}", value)
    if name == "ElectronicAddressText":
        yield "C38 p. 127", re.fullmatch(r"\S+@\S+\.\S+", value) and len(value) <= 50


def _document(activity, today):
    filed = _day(text(activity, "FilingDateText"))
    yield "B71 p. 125", filed and date(2000, 1, 1) <= filed <= today
    initial, continuing = _has(activity, "InitialReport"), _has(activity, "ContinuingActivityReport")
    later, prior = (
        continuing or _has(activity, "CorrectsAmendsPriorReport"),
        text(activity, "EFilingPriorDocumentNumber"),
    )
    yield "B14 p. 121", initial or later
    yield "B15 p. 121", not (initial and later)
    yield "B16 p. 121", prior is not None or not later
    yield "B18 p. 121", prior is None or later
    yield "B19 p. 121", prior is None or re.fullmatch(r"\d{14}", prior)
    amount, cumulative = (
        text(activity, f"*/{name}AmountText") for name in ("TotalSuspicious", "CumulativeTotalViolation")
    )
    yield "B21 p. 121", amount or _has(activity, "NoAmountInvolved")
    yield "B22 p. 122", not (amount and _has(activity, "NoAmountInvolved"))
    yield "B28 p. 122", cumulative or not continuing
    yield "B29 p. 122", continuing or not cumulative
    yield "B30 p. 122", not cumulative or int(cumulative) >= int(amount or 0)
    first, last = (text(activity, f"*/SuspiciousActivity{end}DateText") for end in ("From", "To"))
    yield "B24 p. 122", _day(first)
    yield "B25 p. 122", last is None or (_day(last) and first < last)
    kinds = activity.findall("*/SuspiciousActivityClassification", NS)
    subtypes = [text(each, "SuspiciousActivitySubtypeID") for each in kinds]
    yield "B32 p. 122", kinds
    yield "p. 93", len(subtypes) == len(set(subtypes))
    for kind, subtype in zip(kinds, subtypes, strict=True):
        is_other = subtype.endswith("999")
        yield "B39 p. 122", subtype[: -3 if is_other else -2] == text(kind, "SuspiciousActivityTypeID")
        yield "B40 p. 122", is_other == bool(text(kind, "OtherSuspiciousActivityTypeText"))
    addresses = texts(activity, "*/IPAddressText")
    yield "p. 94", len(addresses) <= 99 and not (addresses and "11" in texts(activity, ".//SuspiciousActivityTypeID"))
    yield "B47 p. 123", set(texts(activity, "*/CyberEventIndicatorsTypeCode")) <= {"1", "8"}
    blocks = texts(activity, "*/ActivityNarrativeSequenceNumber")
    yield "F5 p. 134", blocks and all(texts(activity, "*/ActivityNarrativeText"))
    yield "F4 p. 134", blocks == list("12345"[: len(blocks)])


def _parties(activity, test):
    for code, rule in ONE_OF_EACH.items():
        yield rule, len(parties(activity, code)) == 1
    subjects = parties(activity, 33)
    yield "C0 p. 125", 1 <= len(subjects) <= 999
    yield "p. 79", len(activity.findall(".//Party[ActivityPartyTypeCode='41']", NS)) <= 99
    yield "p. 147", len(subjects) == 1 or not any(_has(s, "AllCriticalSubjectInformationUnavailable") for s in subjects)
    tins = {number for code in (30, 34) for party in parties(activity, code) for _, number in _ids(party)}
    for party in activity.findall("Party", NS):
        code = text(party, "ActivityPartyTypeCode")
        allowed = {"Party", "ActivityPartyTypeCode", *ALLOWED[code].split()}
        yield "A3 p. 119", {tag(each) for each in party.iter()} <= allowed
        yield "p. 48", max(Counter(kind for kind, _ in _ids(party)).values(), default=1) == 1
        yield "B4 p. 121", texts(party, "*/PartyNameTypeCode") in ([], ["L"])
        if code != "33":
            yield "E5 p. 132" if code == "30" else "p. 34", text(party, "PartyName/RawPartyFullName")
        if code in ("35", "30", "34"):
            yield "p. 35", all(text(party, f"Address/Raw{part}") for part in ADDRESS_PARTS)
        for address in party.findall("Address", NS):
            yield from _address(address, code)
        if code == "35":
            ids = dict(_ids(party))
            yield "G15 p. 135", ids.keys() == {"4", "28"}
            yield "G16 p. 135", ids.get("28") == ("TBSATEST" if test else "PBSA8180")
            yield "G12 p. 134", _is_tin(ids.get("4", ""))
            yield "p. 44", len(text(party, "PhoneNumber/PhoneNumberText") or "") == 10
        if code == "8":
            yield "E42 p. 133", text(party, "PhoneNumber/PhoneNumberText")
        if code in ("30", "34"):
            yield from _institution(party, code)
        if code == "33":
            yield from _subject(party)
            yield from _relationships(party, tins)
            yield from _accounts(party)


def _address(address, code):
    country, state, postal = (text(address, f"Raw{name}") for name in ("CountryCodeText", "StateCodeText", "ZIPCode"))
    valid_country, valid_state, has_state, no_state, plain, american = ADDRESS_RULES[code]
    yield valid_country, country is None or country in COUNTRIES
    if country in STATES:
        yield valid_state, state is None or state in STATES[country].split()
        yield has_state, bool(state) != bool(_has(address, "StateCodeUnknown"))
    else:
        yield no_state, state is None
        yield "p. 41", not _has(address, "StateCodeUnknown")
    yield plain, postal is None or postal.isalnum()
    if postal and country in {"US", *TERRITORIES}:
        yield american, re.fullmatch(r"\d{5}((?!0000|9999)\d{4})?", postal)


def _institution(party, code):
    kind, subtype = text(party, "*/OrganizationTypeID"), text(party, "*/OrganizationSubtypeID") or ""
    regulator, ids, filer = text(party, "PrimaryRegulatorTypeCode"), _ids(party), code == "30"
    yield "E2 p. 132" if filer else "D7 p. 129", regulator
    yield "p. 164", regulator == "7" or kind not in ("1", "3", "4")
    yield "E7 p. 132" if filer else "D20 p. 130", [kind for kind, _ in ids] in (["1"], ["2"], ["9"])
    yield "E9 p. 132" if filer else "D21 p. 130", all(_is_tin(number, kind == "9") for kind, number in ids)
    has_subtypes = kind == "5" or (kind == "1" and not filer)
    yield "E15 p. 132" if filer else "D10 p. 129", subtype.startswith(kind) or not has_subtypes
    yield "E17 p. 132" if filer else "D12 p. 129", has_subtypes or not subtype
    yield "E13 p. 132" if filer else "D5 p. 129", (kind == "999") == bool(text(party, "*/OtherOrganizationTypeText"))
    yield "D37 p. 131", filer or _has(party, "NoBranchActivityInvolved")


def _subject(party):
    yield "C51 p. 128", _has(party, *ROLES) <= 1
    for phone in party.findall("PhoneNumber", NS):
        yield "p. 45", text(phone, "PhoneNumberTypeCode")
    born = text(party, "IndividualBirthDateText")
    if _has(party, "AllCriticalSubjectInformationUnavailable"):
        critical = [party.find(name, NS) for name in ("PartyName", "Address", "PartyIdentification")]
        yield "p. 147", critical == [None] * 3 and not born and not _has(party, "BirthDateUnknown")
        return

    def given_or_unknown(path, name):
        return bool(text(party, path)) != bool(_has(party, f"{name}Unknown"))

    yield "C3 p. 125", given_or_unknown("*/RawEntityIndividualLastName", "EntityLastName")
    for part, (name, rule) in ADDRESS_PARTS.items():
        yield rule, given_or_unknown(f"Address/Raw{part}", name)
    known = [each for each in party.iter() if tag(each).startswith("Raw")]
    yield "p. 147", known or _ids(party) or born
    yield "C19 p. 126", given_or_unknown("PartyIdentification/PartyIdentificationNumberText", "TIN")
    yield "C22 p. 126", _has(party, "IdentificationPresentUnknown")
    is_entity = _has(party, "PartyAsEntityOrganization")
    for kind, number in _ids(party):
        yield "C54 p. 126", kind in ("1", "2", "9")
        yield "C21 p. 126", _is_tin(number, kind == "9")
        yield "p. 149", kind != "2" or is_entity
    if is_entity:
        yield "C53 p. 125", not _has(party, "UnknownGender")
        personal = [each for each in party.iter() if re.search("RawIndividual|FirstName|BirthDate", tag(each))]
        yield "p. 147", not personal
    else:
        yield "C4 p. 125", given_or_unknown("*/RawIndividualFirstName", "FirstName")
        yield "C35 p. 127", given_or_unknown("IndividualBirthDateText", "BirthDate")
        yield "C36 p. 127", not born or (_day(born) and born >= "1900")
        yield "p. 27", _has(party, "UnknownGender")


def _relationships(party, tins):
    relationships = party.findall("PartyAssociation", NS)
    yield "C41 p. 127", relationships
    yield "p. 62", len(relationships) <= 1 or not _has(party, "NoRelationshipToInstitution")
    for each in relationships:
        yield "C41 p. 127", _has(each, *RELATIONSHIPS, "NoRelationshipToInstitution")
        yield "C42 p. 127", text(each, "SubjectRelationshipFinancialInstitutionTINText") in tins
        yield "C43 p. 127", _has(each, "OtherRelationship") == bool(text(each, "OtherPartyAssociationTypeText"))
        yield "C45 p. 127", _has(each, *ENDINGS) == bool(_day(text(each, "ActionTakenDateText")))
        yield "C57 p. 128", bool(_has(each, *INSIDERS)) == _has(each, *ENDINGS, "RelationshipContinues")


def _accounts(party):
    accounts = party.find("PartyAccountAssociation", NS)
    yield "C47 p. 128", accounts is None or not _has(party, "NoKnownAccountInvolved")
    yield "C48 p. 128", accounts is not None or _has(party, "NoKnownAccountInvolved")
    if accounts is not None:
        yield "C50 p. 128", text(accounts, "PartyAccountAssociationTypeCode") == "7"
        for holder in accounts.findall("Party", NS):
            yield "p. 79", text(holder, "ActivityPartyTypeCode") == "41"
            yield "p. 81", all(kind == "4" and _is_tin(number, foreign=True) for kind, number in _ids(holder))
            for account in holder.findall("Account", NS):
                yield "p. 83", text(account, "AccountNumberText")
                yield "p. 84", text(account, "*/PartyAccountAssociationTypeCode") == "5"
