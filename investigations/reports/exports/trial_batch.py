"""A batch for FinCEN's test system, whose procedure asks for 25 to 50 reports with no customer's data in them."""

import re
from collections.abc import Sequence
from itertools import cycle, islice
from xml.etree.ElementTree import Element

from investigations.reports.contents import Contents
from investigations.reports.exports import xml_nodes as nodes
from investigations.reports.exports.fincen_xml import XmlBatch, batch_xml
from investigations.reports.exports.xml_nodes import name_of, value_of

TEST_CODE = "TBSATEST"
FEWEST_REPORTS = 25
STAND_INS = {
    "EFilingPriorDocumentNumber": "0" * 14,
    "IndividualBirthDateText": "19800102",
    "ActionTakenDateText": "20200102",
    "PartyIdentificationNumberText": "999001234",  # no SSN, ITIN or EIN is issued so
    "PhoneNumberText": "2025550100",
    "ElectronicAddressText": "subject@example.com",
    "RawZIPCode": "20220",
    **dict.fromkeys(("IPAddressText", "EventValueText"), "192.0.2.1"),
}
# What isn't known to be harmless is replaced, so an element that is added later can't leak.
_KEPT = re.compile(
    r".*(Indicator|TypeCode|[Tt]ypeID|DateText|StampText|AmountText|SequenceNumber|CodeText|TINText|FileName)"
)
_CSV = b"id,time,amount,currency,outcome,payer,payee\r\n1,2020-01-02T03:04:05+00:00,1.00,USD,completed,Test,Test\r\n"


def trial_batch(reports: Sequence[Contents]) -> XmlBatch:
    """The reports' own elements, codes, dates and amounts, with the institution's details. A few are repeated."""
    batch = batch_xml(list(islice(cycle(reports), max(len(reports), FEWEST_REPORTS))))
    for part in (part for activity in batch.activities for part in activity):
        if value_of(part, "ActivityPartyTypeCode") in ("", str(nodes.SUBJECT)):
            _replace_values(part)
        for id in (id for id in part if value_of(id, "PartyIdentificationTypeCode") == nodes.CONTROL_CODE):
            id[0].text = TEST_CODE
    batch.attachments.update(dict.fromkeys(batch.attachments, _CSV))
    return batch


def _replace_values(part: Element) -> None:
    for element in part.iter():
        name = name_of(element)
        if element.text and (name in STAND_INS or not _KEPT.fullmatch(name)):
            element.text = STAND_INS.get(name) or _filler(element.text)


def _filler(text: str) -> str:
    return "".join(islice(cycle("1357" if text.isdigit() else "Test"), len(text)))
