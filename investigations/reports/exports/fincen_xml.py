"""FinCEN's batch XML, schema 1.2. Elements are written in the schema's order."""

import ipaddress
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from graphml.data.entities import entity_kind
from investigations.activity import Party
from investigations.models import Report
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence
from investigations.reports.exports.attachment import attachment_name
from investigations.reports.form import codes
from investigations.reports.form.details import Institution, Subject
from investigations.reports.form.formats import country_code, parse_day, phone_parts, state_code, to_alnum, to_ascii

NAMESPACE = "www.fincen.gov/base"
BLOCK = 4000
MOST_IP_ADDRESSES = 99
TRANSMITTER, TRANSMITTER_CONTACT, FILER, CONTACT_OFFICE, LOCATION, SUBJECT, ACCOUNT_HOLDER = 35, 37, 30, 8, 34, 33, 41
EIN, TIN, CONTROL_CODE = "2", "4", "28"

Value = str | int | bool | date | None


@dataclass(frozen=True)
class XmlBatch:
    xml: bytes
    seq_nums: list[int]  # of each report's Activity


class _Node:
    def __init__(self, element: Element, numbers: Iterator[int]) -> None:
        self._element, self._numbers = element, numbers

    def add(self, tag: str, **values: Value) -> "_Node":
        """A numbered child with its values. Blank and false ones are left out, and a true one is the indicator Y."""
        element = SubElement(self._element, f"fc2:{tag}", SeqNum=str(next(self._numbers)))
        for name, value in values.items():
            if value is not None and value is not False and value != "":
                text = "Y" if value is True else f"{value:%Y%m%d}" if isinstance(value, date) else str(value)
                SubElement(element, f"fc2:{name}").text = text
        return _Node(element, self._numbers)


def batch_xml(reports: Sequence[Contents], today: date) -> XmlBatch:
    """A file has one transmitter: that of the report approved last."""
    attachments = str(sum(each.attachment is not None for each in reports))
    root = Element(
        "fc2:EFilingBatchXML",
        {
            "xmlns:fc2": NAMESPACE,
            "TotalAmount": str(sum(each.dollars or 0 for each in reports)),
            "PartyCount": str(sum(len(each.details.subjects) or 1 for each in reports)),
            "ActivityCount": str(len(reports)),
            "ActivityAttachmentCount": attachments,
            "AttachmentCount": attachments,
        },
    )
    SubElement(root, "fc2:FormTypeCode").text = "SARX"
    sender = max(reports, key=lambda each: each.report.approved_at or each.report.created_at).institution
    batch = _Node(root, count(1))
    for contents in reports:
        _activity(batch, contents, sender, today)
    indent(root)
    xml = b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root) + b"\n"
    return XmlBatch(xml, [int(element.attrib["SeqNum"]) for element in root[1:]])


def narrative_blocks(narrative: str) -> list[str]:
    """Joined, they give the text. None starts or ends with a space, which a reader might trim."""
    text, blocks = to_ascii(narrative), []
    while len(text) > BLOCK:
        cut = next((cut for cut in range(BLOCK, BLOCK - 200, -1) if " " not in text[cut - 1 : cut + 1]), BLOCK)
        blocks.append(text[:cut])
        text = text[cut:]
    return [*blocks, text]


def _activity(batch: _Node, contents: Contents, sender: Institution, today: date) -> None:
    report, details, sheet = contents.report, contents.details, contents.sheet
    activity = batch.add(
        "Activity",
        EFilingPriorDocumentNumber=contents.prior_bsa_id,
        FilingDateText=report.filed_on or today,
        FilingInstitutionNotetoFinCEN=to_ascii(details.activity.note),
    )
    activity.add(
        "ActivityAssociation",
        ContinuingActivityReportIndicator=details.continuing,
        CorrectsAmendsPriorReportIndicator=report.kind == Report.Kind.AMENDMENT,
        InitialReportIndicator=report.kind == Report.Kind.INITIAL,
    )
    if contents.attachment:
        activity.add("ActivitySupportDocument", OriginalAttachmentFileName=attachment_name(report))
    _transmitter(activity, sender)
    _institution(activity, contents.institution)
    payers = {entry.payer.id for entry in sheet.transactions if entry.payer}
    payees = {entry.payee.id for entry in sheet.transactions if entry.payee}
    for subject in details.subjects:
        _subject(activity, subject, contents.institution, subject.entity in payers, subject.entity in payees)
    if not details.subjects:
        activity.add("Party", ActivityPartyTypeCode=SUBJECT, AllCriticalSubjectInformationUnavailableIndicator=True)
    _what_happened(activity, contents)
    for address, day in list(_ip_addresses(sheet).items())[:MOST_IP_ADDRESSES]:
        activity.add("ActivityIPAddress", ActivityIPAddressDateText=day, IPAddressText=address)
    for number, block in enumerate(narrative_blocks(report.narrative), 1):
        activity.add(
            "ActivityNarrativeInformation", ActivityNarrativeSequenceNumber=number, ActivityNarrativeText=block
        )


def _named_party(activity: _Node, code: int, name: str, **values: Value) -> _Node:
    party = activity.add("Party", ActivityPartyTypeCode=code, **values)
    party.add("PartyName", PartyNameTypeCode="L", RawPartyFullName=to_ascii(name))
    return party


def _transmitter(activity: _Node, institution: Institution) -> None:
    values = institution.transmitter()
    party = _named_party(activity, TRANSMITTER, values["name"])
    _address(party, values)
    _phone(party, values["phone"])
    _identify(party, values["tin"], TIN)
    _identify(party, institution.control_code.upper(), CONTROL_CODE)
    _named_party(activity, TRANSMITTER_CONTACT, institution.transmitter_contact)


def _institution(activity: _Node, institution: Institution) -> None:
    kind, _, subtype = institution.organization.partition("/")

    def describe(code: int) -> None:
        party = _named_party(
            activity,
            code,
            institution.name,
            NoBranchActivityInvolvedIndicator=code == LOCATION,
            PrimaryRegulatorTypeCode=institution.regulator,
        )
        _address(party, institution.model_dump())
        _identify(party, institution.tin, EIN)
        party.add(
            "OrganizationClassificationTypeSubtype",
            OrganizationSubtypeID=subtype,
            OrganizationTypeID=kind,
            OtherOrganizationTypeText=kind == codes.OTHER_ORGANIZATION and to_ascii(institution.other_organization),
        )

    describe(FILER)
    _phone(_named_party(activity, CONTACT_OFFICE, institution.contact_office), institution.contact_phone)
    describe(LOCATION)


def _subject(activity: _Node, subject: Subject, institution: Institution, paid: bool, was_paid: bool) -> None:
    person, individual = subject.person, subject.person.kind != "organization"
    party = activity.add(
        "Party",
        ActivityPartyTypeCode=SUBJECT,
        BirthDateUnknownIndicator=individual and not person.birth_date,
        BothPurchaserSenderPayeeReceiveIndicator=paid and was_paid,
        IndividualBirthDateText=parse_day(person.birth_date),
        NoKnownAccountInvolvedIndicator=not person.account,
        PartyAsEntityOrganizationIndicator=not individual,
        PayeeReceiverIndicator=was_paid and not paid,
        PurchaserSenderIndicator=paid and not was_paid,
    )
    party.add(
        "PartyName",
        EntityLastNameUnknownIndicator=not to_ascii(person.last_name),
        FirstNameUnknownIndicator=individual and not to_ascii(person.first_name),
        PartyNameTypeCode="L",
        RawEntityIndividualLastName=to_ascii(person.last_name),
        RawIndividualFirstName=to_ascii(person.first_name),
        RawIndividualMiddleName=to_ascii(person.middle_name),
    )
    _address(party, person.model_dump(), mark_unknown=True)
    _phone(party, person.phone)
    if person.tin:
        _identify(party, person.tin, person.tin_type)
    else:
        party.add("PartyIdentification", TINUnknownIndicator=True)
    party.add("PartyIdentification", IdentificationPresentUnknownIndicator=True)
    if occupation := to_ascii(person.occupation):
        party.add("PartyOccupationBusiness", OccupationBusinessText=occupation)
    if person.email:
        party.add("ElectronicAddress", ElectronicAddressText=to_ascii(person.email), ElectronicAddressTypeCode="E")
    if person.relationship:
        party.add(
            "PartyAssociation",
            CustomerIndicator=person.relationship == "customer",
            NoRelationshipToInstitutionIndicator=person.relationship == "none",
            SubjectRelationshipFinancialInstitutionTINText=to_alnum(institution.tin),
        )
    if person.account:
        accounts = party.add("PartyAccountAssociation", PartyAccountAssociationTypeCode=7)
        holder = accounts.add("Party", ActivityPartyTypeCode=ACCOUNT_HOLDER)
        if person.relationship == "customer":
            _identify(holder, institution.tin, TIN)
        account = holder.add("Account", AccountNumberText=to_alnum(person.account))
        account.add("PartyAccountAssociation", PartyAccountAssociationTypeCode=5)


def _what_happened(activity: _Node, contents: Contents) -> None:
    days = [entry.time.date() for entry in contents.sheet.transactions]
    happened = activity.add(
        "SuspiciousActivity",
        CumulativeTotalViolationAmountText=contents.cumulative_dollars,
        NoAmountInvolvedIndicator=not contents.dollars,
        SuspiciousActivityFromDateText=min(days),
        SuspiciousActivityToDateText=max(days) if max(days) > min(days) else None,
        TotalSuspiciousAmountText=contents.dollars or None,
    )
    other = to_ascii(contents.details.activity.other_type)
    for code in dict.fromkeys([*contents.details.activity.types, *([codes.OTHER_ACTIVITY] if other else [])]):
        kind, subtype = code.split("/")
        happened.add(
            "SuspiciousActivityClassification",
            OtherSuspiciousActivityTypeText=code == codes.OTHER_ACTIVITY and other,
            SuspiciousActivitySubtypeID=subtype,
            SuspiciousActivityTypeID=kind,
        )


def _ip_addresses(sheet: Evidence) -> dict[str, date]:
    """Each with the day of its first use. Those that strangers use too come last, since only so many are filed."""
    first: dict[Party, date] = {}
    for entry in sheet.transactions:
        for party in entry.parties.values():
            first.setdefault(party, entry.time.date())
    found, widely_used = {}, set(sheet.widely_used)
    for party in sorted(first, key=lambda party: party.id in widely_used):
        if entity_kind(party.type) == "ip":
            with suppress(ValueError):
                found[str(ipaddress.ip_address(party.name.partition("%")[0]))] = first[party]
    return found


def _address(party: _Node, values: Mapping[str, str], mark_unknown: bool = False) -> None:
    street, city, postal = to_ascii(values["street"]), to_ascii(values["city"]), to_alnum(values["zip"]).upper()
    state, country = state_code(values["state"]), country_code(values["country"])
    party.add(
        "Address",
        CityUnknownIndicator=mark_unknown and not city,
        CountryCodeUnknownIndicator=mark_unknown and not country,
        RawCityText=city,
        RawCountryCodeText=country,
        RawStateCodeText=state,
        RawStreetAddress1Text=street,
        RawZIPCode=postal,
        StateCodeUnknownIndicator=mark_unknown and not state,
        StreetAddressUnknownIndicator=mark_unknown and not street,
        ZIPCodeUnknownIndicator=mark_unknown and not postal,
    )


def _phone(party: _Node, phone: str) -> None:
    if parts := phone_parts(phone):
        party.add("PhoneNumber", PhoneNumberExtensionText=parts[1], PhoneNumberText=parts[0])


def _identify(party: _Node, number: str, kind: str) -> None:
    party.add("PartyIdentification", PartyIdentificationNumberText=to_alnum(number), PartyIdentificationTypeCode=kind)
