"""Numbered elements of FinCEN's XML, and the parts that its parties share."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from xml.etree.ElementTree import Element, SubElement

from investigations.reports.form.addresses import FiledAddress
from investigations.reports.form.formats import to_alnum

PREFIX = "fc2:"
TRANSMITTER, TRANSMITTER_CONTACT, FILER, CONTACT_OFFICE, LOCATION, SUBJECT, ACCOUNT_HOLDER = 35, 37, 30, 8, 34, 33, 41
TIN, CONTROL_CODE = "4", "28"

Value = str | int | bool | date | None


@dataclass(frozen=True)
class Node:
    element: Element
    numbers: Iterator[int]

    def add(self, tag: str, **values: Value) -> "Node":
        """A numbered child with its values. Blank and false ones are left out, and a true one is the indicator Y.

        The schema has a party's code first, and every other value in alphabetical order.
        """
        element = SubElement(self.element, PREFIX + tag, SeqNum=str(next(self.numbers)))
        for name in sorted(values, key=lambda name: (name != "ActivityPartyTypeCode", name.lower())):
            if (value := values[name]) is not None and value is not False and value != "":
                text = "Y" if value is True else f"{value:%Y%m%d}" if isinstance(value, date) else str(value)
                SubElement(element, PREFIX + name).text = text
        return Node(element, self.numbers)

    def add_address(self, address: FiledAddress, **indicators: bool) -> None:
        self.add(
            "Address",
            RawCityText=address.city,
            RawCountryCodeText=address.country,
            RawStateCodeText=address.state,
            RawStreetAddress1Text=address.street,
            RawZIPCode=address.zip,
            **indicators,
        )

    def add_id(self, number: str, kind: str) -> None:
        self.add(
            "PartyIdentification", PartyIdentificationNumberText=to_alnum(number), PartyIdentificationTypeCode=kind
        )


def name_of(element: Element) -> str:
    return element.tag.removeprefix(PREFIX)


def value_of(element: Element, name: str) -> str:
    return next((child.text or "" for child in element if name_of(child) == name), "")
