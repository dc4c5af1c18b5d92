"""FinCEN's batch XML, by schema 1.2 and the user guide 1.6, whose pages are cited."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from xml.etree.ElementTree import Element, SubElement, indent, tostring
from zoneinfo import ZoneInfo

from django.utils import timezone

from investigations.models import Report
from investigations.reports.contents import Contents
from investigations.reports.days import local_day
from investigations.reports.exports import xml_nodes as nodes
from investigations.reports.exports.attachment import attachment_name
from investigations.reports.exports.subjects_xml import add_subjects
from investigations.reports.exports.xml_nodes import PREFIX, Node, Value, name_of, value_of
from investigations.reports.form import codes
from investigations.reports.form.addresses import filed_address
from investigations.reports.form.details import Institution
from investigations.reports.form.formats import phone_parts, to_ascii
from investigations.reports.form.ip_addresses import filed_ip_addresses

NAMESPACE = "www.fincen.gov/base"
SCHEMA = "https://www.fincen.gov/base/EFL_SARXBatchSchema.xsd"
PRODUCTION_CODE = "PBSA8180"  # every filer's control code (p. 50)
FINCEN_TIME = ZoneInfo("America/New_York")
BLOCK = 4000
SUSPICIOUS_IP_ADDRESS = 8

Attachments = dict[str, bytes]


@dataclass(frozen=True)
class XmlBatch:
    root: Element
    attachments: Attachments  # under the names that they need in their ZIP file (p. 170)
    subject_keys: dict[Element, str]  # by the subject's record

    @property
    def activities(self) -> list[Element]:
        return self.root[1:]

    @property
    def seq_nums(self) -> list[int]:
        return [int(activity.attrib["SeqNum"]) for activity in self.activities]

    @property
    def xml(self) -> bytes:
        indent(self.root)
        return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(self.root) + b"\n"


def filing_day() -> date:
    """Today, unless that is still tomorrow at FinCEN, which rejects such a file (p. 9)."""
    return min(local_day(), timezone.localdate(timezone=FINCEN_TIME))


def batch_xml(reports: Sequence[Contents]) -> XmlBatch:
    """A file has one transmitter: that of the report approved last."""
    root = Element(PREFIX + "EFilingBatchXML")
    SubElement(root, PREFIX + "FormTypeCode").text = "SARX"
    sender = max(reports, key=lambda each: each.report.approved_at or each.report.created_at).institution
    batch, parent, today = XmlBatch(root, {}, {}), Node(root, count(1)), filing_day()
    for contents in reports:
        activity = _activity(parent, contents, min(contents.report.filed_on or today, today))
        if contents.attachment:
            name = attachment_name(contents.report)
            activity.add("ActivitySupportDocument", OriginalAttachmentFileName=name)
            batch.attachments[f"{activity.element.attrib['SeqNum']}_{name}"] = contents.attachment.content
        _transmitter(activity, sender)
        _institution(activity, contents.institution)
        batch.subject_keys.update(add_subjects(activity, contents.filled_form))
        _what_happened(activity, contents)
        _ip_addresses(activity, contents)
        for number, block in enumerate(narrative_blocks(contents.report.narrative), 1):
            activity.add(
                "ActivityNarrativeInformation", ActivityNarrativeSequenceNumber=number, ActivityNarrativeText=block
            )
    parties = [party for activity in batch.activities for party in activity if name_of(party) == "Party"]
    root.attrib = {
        "ActivityCount": str(len(reports)),
        "TotalAmount": str(sum(each.dollars or 0 for each in reports)),
        "PartyCount": str(sum(value_of(party, "ActivityPartyTypeCode") == str(nodes.SUBJECT) for party in parties)),
        "ActivityAttachmentCount": str(len(batch.attachments)),
        "AttachmentCount": str(len(batch.attachments)),
        "xsi:schemaLocation": f"{NAMESPACE} {SCHEMA}",
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xmlns:fc2": NAMESPACE,
    }
    return batch


def narrative_blocks(narrative: str) -> list[str]:
    """Joined, they give the text. None starts or ends with a space, which a reader might trim."""
    text, blocks = to_ascii(narrative), []
    while len(text) > BLOCK:
        cut = next((cut for cut in range(BLOCK, BLOCK - 200, -1) if " " not in text[cut - 1 : cut + 1]), BLOCK)
        blocks.append(text[:cut])
        text = text[cut:]
    return [*blocks, text]


def _activity(batch: Node, contents: Contents, filed_on: date) -> Node:
    report, details = contents.report, contents.details
    activity = batch.add(
        "Activity",
        EFilingPriorDocumentNumber=contents.prior_bsa_id,
        FilingDateText=filed_on,
        FilingInstitutionNotetoFinCEN=to_ascii(details.activity.note),
    )
    activity.add(
        "ActivityAssociation",
        ContinuingActivityReportIndicator=details.continuing,
        CorrectsAmendsPriorReportIndicator=report.kind == Report.Kind.AMENDMENT,
        InitialReportIndicator=report.kind == Report.Kind.INITIAL,
    )
    return activity


def _named_party(activity: Node, code: int, name: str, **values: Value) -> Node:
    party = activity.add("Party", ActivityPartyTypeCode=code, **values)
    party.add("PartyName", PartyNameTypeCode="L", RawPartyFullName=to_ascii(name))
    return party


def _transmitter(activity: Node, institution: Institution) -> None:
    values = institution.transmitter()
    party = _named_party(activity, nodes.TRANSMITTER, values["name"])
    party.add_address(filed_address(values))
    if phone := phone_parts(values["phone"]):
        party.add("PhoneNumber", PhoneNumberText=phone[0])  # with no extension (p. 44)
    party.add_id(values["tin"], nodes.TIN)
    party.add_id(PRODUCTION_CODE, nodes.CONTROL_CODE)
    _named_party(activity, nodes.TRANSMITTER_CONTACT, institution.transmitter_contact)


def _institution(activity: Node, institution: Institution) -> None:
    kind, _, subtype = institution.organization.partition("/")

    def describe(code: int) -> None:
        party = _named_party(
            activity,
            code,
            institution.name,
            NoBranchActivityInvolvedIndicator=code == nodes.LOCATION,
            PrimaryRegulatorTypeCode=institution.regulator,
        )
        party.add_address(filed_address(institution.model_dump()))
        party.add_id(institution.tin, codes.EIN)
        party.add(
            "OrganizationClassificationTypeSubtype",
            OrganizationSubtypeID=(code, kind) != (nodes.FILER, codes.CASINO) and subtype,  # p. 54
            OrganizationTypeID=kind,
            OtherOrganizationTypeText=kind == codes.OTHER_ORGANIZATION and to_ascii(institution.other_organization),
        )

    describe(nodes.FILER)
    office = _named_party(activity, nodes.CONTACT_OFFICE, institution.contact_office)
    if phone := phone_parts(institution.contact_phone):
        office.add("PhoneNumber", PhoneNumberExtensionText=phone[1], PhoneNumberText=phone[0])
    describe(nodes.LOCATION)


def _what_happened(activity: Node, contents: Contents) -> None:
    days = sorted({entry.time.date() for entry in contents.stored_sheet.reported})
    # Without the earlier amount, the cumulative one is the total of what is known (p. 86).
    cumulative = contents.cumulative_dollars or contents.dollars
    happened = activity.add(
        "SuspiciousActivity",
        CumulativeTotalViolationAmountText=contents.details.continuing and cumulative,
        NoAmountInvolvedIndicator=contents.dollars == 0,
        SuspiciousActivityFromDateText=days[0] if days else None,
        SuspiciousActivityToDateText=days[-1] if len(days) > 1 else None,
        TotalSuspiciousAmountText=contents.dollars or None,
    )
    other = to_ascii(contents.details.activity.other_type)
    for code in dict.fromkeys([*contents.details.activity.types, *([codes.OTHER_ACTIVITY] if other else [])]):
        kind, _, subtype = code.partition("/")
        happened.add(
            "SuspiciousActivityClassification",
            OtherSuspiciousActivityTypeText=code == codes.OTHER_ACTIVITY and other,
            SuspiciousActivitySubtypeID=subtype,
            SuspiciousActivityTypeID=kind,
        )


def _ip_addresses(activity: Node, contents: Contents) -> None:
    """Those of a cyber event are filed as its indicators (p. 94)."""
    is_cyber_event = any(code.startswith(codes.CYBER_EVENT) for code in contents.details.activity.types)
    for ip in filed_ip_addresses(contents.stored_sheet, contents.details):
        day, time = ip.first_used.date(), f"{ip.first_used:%H:%M:%S}"
        if is_cyber_event:
            activity.add(
                "CyberEventIndicators",
                CyberEventDateText=day,
                CyberEventIndicatorsTypeCode=SUSPICIOUS_IP_ADDRESS,
                CyberEventTimeStampText=time,
                EventValueText=ip.address,
            )
        else:
            activity.add(
                "ActivityIPAddress",
                ActivityIPAddressDateText=day,
                ActivityIPAddressTimeStampText=time,
                IPAddressText=ip.address,
            )
