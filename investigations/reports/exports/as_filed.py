"""A report's XML in words, for the form and the PDF. It is read off the XML itself, so it leaves nothing out."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from investigations.reports.contents import Contents
from investigations.reports.exports import xml_nodes as nodes
from investigations.reports.exports.fincen_xml import XmlBatch, batch_xml
from investigations.reports.exports.subjects_xml import RELATIONSHIP_INDICATORS, STATUS_INDICATORS
from investigations.reports.exports.xml_nodes import name_of, value_of
from investigations.reports.form import codes

Line = tuple[str, str]

NARRATIVE = "Narrative"
PARTIES = {
    nodes.TRANSMITTER: "Transmitter",
    nodes.TRANSMITTER_CONTACT: "Transmitter's contact",
    nodes.FILER: "Filing institution",
    nodes.CONTACT_OFFICE: "Contact office",
    nodes.LOCATION: "Where the activity occurred",
    nodes.SUBJECT: "Subject",
}
HEADINGS = {
    "SuspiciousActivity": "Activity",
    "ActivityIPAddress": "IP addresses",
    "CyberEventIndicators": "Cyber event",
    "ActivityNarrativeInformation": NARRATIVE,
}
LABELS = {
    "EFilingPriorDocumentNumber": "Prior report's BSA id",
    "FilingDateText": "Filing date",
    "FilingInstitutionNotetoFinCEN": "Note to FinCEN",
    "OriginalAttachmentFileName": "Attachment",
    "PrimaryRegulatorTypeCode": "Regulator",
    "OtherOrganizationTypeText": "Kind of institution",
    "RawPartyFullName": "Name",
    "RawEntityIndividualLastName": "Last or organization name",
    "RawIndividualFirstName": "First name",
    "RawIndividualMiddleName": "Middle name",
    "RawIndividualNameSuffixText": "Suffix",
    "IndividualBirthDateText": "Date of birth",
    "RawStreetAddress1Text": "Street",
    "RawCityText": "City",
    "RawStateCodeText": "State",
    "RawZIPCode": "ZIP or postal code",
    "RawCountryCodeText": "Country",
    "PhoneNumberText": "Phone",
    "PhoneNumberExtensionText": "Extension",
    "PhoneNumberTypeCode": "Kind of phone",
    "PartyIdentificationNumberText": "Tax id",
    "OccupationBusinessText": "Occupation or business",
    "ElectronicAddressText": "Email",
    "OtherPartyAssociationTypeText": "Which relationship",
    "ActionTakenDateText": "Relationship ended on",
    "SubjectRelationshipFinancialInstitutionTINText": "Relationship is to EIN",
    "AccountNumberText": "Account",
    "CumulativeTotalViolationAmountText": "Cumulative amount in USD",
    "TotalSuspiciousAmountText": "Amount in USD",
    "SuspiciousActivityFromDateText": "From",
    "SuspiciousActivityToDateText": "To",
    "OtherSuspiciousActivityTypeText": "Kind of activity",
    "IPAddressText": "IP address",
    "EventValueText": "Suspicious IP address",
    **dict.fromkeys(("ActivityIPAddressDateText", "CyberEventDateText"), "First used on"),
    **dict.fromkeys(("ActivityIPAddressTimeStampText", "CyberEventTimeStampText"), "At, in UTC"),
    "ActivityNarrativeText": "Text",
}
INDICATORS = {
    "InitialReportIndicator": ("Kind of report", "Initial"),
    "CorrectsAmendsPriorReportIndicator": ("Kind of report", "Amendment"),
    "ContinuingActivityReportIndicator": ("Kind of report", "Continuing"),
    "NoBranchActivityInvolvedIndicator": ("Branch", "None involved"),
    "AllCriticalSubjectInformationUnavailableIndicator": ("Name, address and identification", "All unavailable"),
    "PartyAsEntityOrganizationIndicator": ("Kind", "Organization"),
    "PurchaserSenderIndicator": ("Role", "Sender"),
    "PayeeReceiverIndicator": ("Role", "Receiver"),
    "BothPurchaserSenderPayeeReceiveIndicator": ("Role", "Sender and receiver"),
    "NoKnownAccountInvolvedIndicator": ("Account", "None known"),
    "NonUSFinancialInstitutionIndicator": ("Account held", "Outside the US"),
    "NoAmountInvolvedIndicator": ("Amount in USD", "None involved"),
    "UnknownGenderIndicator": ("Gender", "Unknown"),
    **{
        f"{name}UnknownIndicator": (LABELS.get(value, value), "Unknown")
        for name, value in {
            "EntityLastName": "RawEntityIndividualLastName",
            "FirstName": "RawIndividualFirstName",
            "BirthDate": "IndividualBirthDateText",
            "StreetAddress": "RawStreetAddress1Text",
            "City": "RawCityText",
            "StateCode": "RawStateCodeText",
            "ZIPCode": "RawZIPCode",
            "CountryCode": "RawCountryCodeText",
            "TIN": "PartyIdentificationNumberText",
            "IdentificationPresent": "Form of identification",
        }.items()
    },
    **{name: ("Relationship", codes.RELATIONSHIPS[key]) for key, name in RELATIONSHIP_INDICATORS.items()},
    **{name: ("Status of the relationship", codes.INSIDER_STATUSES[key]) for key, name in STATUS_INDICATORS.items()},
}
_ID_LABELS = {**codes.TIN_TYPES, codes.FOREIGN_TIN: "Foreign tax id", nodes.CONTROL_CODE: "Control code"}
_CODES = {"PrimaryRegulatorTypeCode": codes.REGULATORS, "PhoneNumberTypeCode": {"R": "Home", "W": "Work"}}
# Codes that say only what the heading or the label of a line says.
_IN_THE_LABEL = (
    *("ActivityPartyTypeCode", "PartyNameTypeCode", "PartyIdentificationTypeCode", "ElectronicAddressTypeCode"),
    *("PartyAccountAssociationTypeCode", "CyberEventIndicatorsTypeCode", "ActivityNarrativeSequenceNumber"),
    *("OrganizationSubtypeID", "SuspiciousActivitySubtypeID"),
)
_ORDER = {
    label: at for at, label in enumerate(dict.fromkeys(["Suspicious IP address", "IP address", *LABELS.values()]))
}


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[Line]
    subject: str = ""  # an identified subject's key


def as_filed(contents: Contents) -> list[Section]:
    return sections_of(batch_xml([contents]))


def sections_of(batch: XmlBatch) -> list[Section]:
    (activity,) = batch.activities
    sections: list[Section] = []
    for part in activity:
        heading, lines = heading_of(part), list(_lines(part, activity))
        if sections and sections[-1].heading == heading and name_of(part) != "Party":
            sections[-1].lines.extend(lines)
        else:
            sections.append(Section(heading, lines, batch.subject_keys.get(part, "")))
    return sections


def heading_of(part: Element) -> str:
    """Of one of an activity's children."""
    if name_of(part) == "Party":
        return PARTIES[int(value_of(part, "ActivityPartyTypeCode"))]
    return HEADINGS.get(name_of(part), "Filing")


def _lines(element: Element, parent: Element) -> Iterator[Line]:
    if "SeqNum" not in element.attrib:
        if name_of(element) not in _IN_THE_LABEL:
            yield _line(name_of(element), element.text or "", parent)
        return
    if name_of(element) == "Party":  # its name comes before what is ticked
        children = sorted(element, key=lambda child: name_of(child) != "PartyName")
    else:
        children = list(element)
    lines = [line for child in children for line in _lines(child, element)]
    if value_of(element, "ActivityPartyTypeCode") == str(nodes.ACCOUNT_HOLDER):
        lines = [("Account held at EIN" if label == "Tax id" else label, value) for label, value in lines]
    elif all("SeqNum" not in child.attrib for child in element):
        lines.sort(key=lambda line: _ORDER.get(line[0], -1))
    yield from lines


def _line(name: str, value: str, parent: Element) -> Line:
    match name:
        case "OrganizationTypeID":
            code = "/".join(filter(None, [value, value_of(parent, "OrganizationSubtypeID")]))
            return "Kind of institution", {codes.CASINO: "Casino or card club", **codes.ORGANIZATIONS}.get(code, code)
        case "SuspiciousActivityTypeID":
            code = f"{value}/{value_of(parent, 'SuspiciousActivitySubtypeID')}"
            return "Kind of activity", {codes.OTHER_ACTIVITY: "Another kind", **codes.ACTIVITIES}.get(code, code)
        case "PartyIdentificationNumberText":
            return _ID_LABELS.get(value_of(parent, "PartyIdentificationTypeCode"), LABELS[name]), value
    if name.endswith("DateText"):
        value = f"{value[:4]}-{value[4:6]}-{value[6:]}"
    return INDICATORS.get(name) or (LABELS.get(name, name), _CODES.get(name, {}).get(value, value))
