"""FinCEN's schema, and the rules that it doesn't hold a file to. This shares no code with the exporter."""

import re
from datetime import date
from functools import cache
from xml.etree import ElementTree

import xmlschema

from tests import needs

NS = {"": "www.fincen.gov/base"}
BANNED = {
    *("AKA", "COMPUTER GENERATED", "CUSTOMER", "DBA", "NON CUSTOMER", "NONE", "NOT APPLICABLE", "OTHER", "SAME"),
    *("SAME AS ABOVE", "SEE ABOVE", "SEE NARRATIVE", "SIGNATURE CARD", "T/A", "UNKNOWN", "VARIOUS", "XX"),
}
NAME, PHONE = "PartyName/RawPartyFullName", "PhoneNumber/PhoneNumberText"
ADDRESS = [f"Address/Raw{part}" for part in ("StreetAddress1Text", "CityText", "ZIPCode", "CountryCodeText")]
INSTITUTION = [
    *(NAME, *ADDRESS, "PrimaryRegulatorTypeCode", "PartyIdentification/PartyIdentificationNumberText"),
    "OrganizationClassificationTypeSubtype/OrganizationTypeID",
]
IDS = [f"PartyIdentification[PartyIdentificationTypeCode='{code}']/PartyIdentificationNumberText" for code in (4, 28)]
NEEDED = {"35": [NAME, *ADDRESS, PHONE, *IDS], "37": [NAME], "30": INSTITUTION, "34": INSTITUTION, "8": [NAME, PHONE]}
KNOWN_OR_NOT = {
    "PartyName/RawEntityIndividualLastName": "PartyName/EntityLastNameUnknownIndicator",
    "Address/RawStreetAddress1Text": "Address/StreetAddressUnknownIndicator",
    "Address/RawCityText": "Address/CityUnknownIndicator",
    "Address/RawStateCodeText": "Address/StateCodeUnknownIndicator",
    "Address/RawZIPCode": "Address/ZIPCodeUnknownIndicator",
    "Address/RawCountryCodeText": "Address/CountryCodeUnknownIndicator",
}


@cache
def schema():
    return xmlschema.XMLSchema11(needs.shared("fincen/EFL_SARXBatchSchema.xsd"))


def text(element, path):
    return element.findtext(path, namespaces=NS)


def parties(activity, code):
    return activity.findall(f"Party[ActivityPartyTypeCode='{code}']", NS)


def narrative(activity):
    return "".join(block.text for block in activity.findall("*/ActivityNarrativeText", NS))


def accepted(xml):
    """The file's activities, if it breaks no rule."""
    schema().validate(xml.decode("ascii"))
    assert not re.search(rb"<(?!\?xml|/?fc2:)", xml)
    root = ElementTree.fromstring(xml)
    activities = root.findall("Activity", NS)
    numbers = [element.get("SeqNum") for element in root.iter() if element.get("SeqNum")]
    assert len(numbers) == len(set(numbers))
    assert int(root.get("ActivityCount")) == len(activities)
    assert int(root.get("PartyCount")) == sum(len(parties(each, 33)) for each in activities)
    assert int(root.get("TotalAmount")) == sum(
        int(text(each, "*/TotalSuspiciousAmountText") or 0) for each in activities
    )
    attachments = len(root.findall("*/ActivitySupportDocument", NS))
    assert int(root.get("ActivityAttachmentCount")) == int(root.get("AttachmentCount")) == attachments
    for element in root.iter():
        if not len(element):
            _check_value(element.tag.partition("}")[2], element.text)
    for activity in activities:
        _check_activity(activity)
    return activities


def _check_value(tag, value):
    assert re.fullmatch(r"[ -~]+", value), tag
    assert tag == "ActivityNarrativeText" or value.upper() not in BANNED
    if tag.endswith("DateText"):
        date.fromisoformat(value)
    if tag.endswith("AmountText") or tag == "PhoneNumberText":
        assert value.isdigit(), tag
    if tag in ("RawZIPCode", "PartyIdentificationNumberText", "AccountNumberText"):
        assert value.isalnum(), tag


def _check_activity(activity):
    for code, paths in NEEDED.items():
        (party,) = parties(activity, code)
        assert all(text(party, path) for path in paths), code
    assert parties(activity, 33)
    for subject in parties(activity, 33):
        if text(subject, "AllCriticalSubjectInformationUnavailableIndicator"):
            assert len(parties(activity, 33)) == 1
        else:
            assert all(bool(text(subject, a)) != bool(text(subject, b)) for a, b in KNOWN_OR_NOT.items())
    first, last = (text(activity, f"*/SuspiciousActivity{end}DateText") for end in ("From", "To"))
    assert last is None or first < last
    assert 0 < len(narrative(activity)) <= 17_000
    prior = text(activity, "EFilingPriorDocumentNumber")
    assert prior is None if text(activity, "*/InitialReportIndicator") else re.fullmatch(r"\d{14}", prior)
    if text(activity, "ActivitySupportDocument") is not None:
        assert "CSV" in narrative(activity)
