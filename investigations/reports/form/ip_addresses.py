"""The IP addresses in a report's evidence, and which of them are filed. FinCEN asks for the subjects' own (p. 94)."""

import ipaddress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from graphml.data.entity_kinds import entity_kind
from investigations.activity import Party
from investigations.reports.evidence import Evidence
from investigations.reports.form.details import Details

MOST_IP_ADDRESSES = 99


@dataclass
class IpAddress:
    address: str  # as it is filed
    first_used: datetime  # in UTC
    widely_used: bool
    users: dict[Party, str] = field(default_factory=dict)  # each is a "subject", a "victim" or "neither"
    spellings: set[Party] = field(default_factory=set)  # the entities that are this address
    is_subject: bool = False  # the address itself
    chosen: bool | None = None  # by the analyst

    @property
    def is_filed(self) -> bool:
        """By default, if a subject used it, unless a victim and strangers did too."""
        standings = set(self.users.values()) or {"subject"}
        default = self.is_subject or ("subject" in standings and not ("victim" in standings and self.widely_used))
        return default if self.chosen is None else self.chosen


def ip_addresses(sheet: Evidence, details: Details) -> list[IpAddress]:
    """In the order of first use. Those that strangers use too come last, since only so many are filed."""
    standings = {member.party.id: "subject" for member in sheet.subjects}
    standings |= {member.party.id: "victim" for member in sheet.victims}
    parties = {party for entry in sheet.rows for party in entry.parties.values()}
    addresses = {party: _as_filed(party.name) for party in parties if entity_kind(party.type) == "ip"}
    found: dict[str, IpAddress] = {}
    widely_used = set(sheet.widely_used)
    for entry in sheet.rows:
        for party in entry.parties.values():
            if address := addresses.get(party):
                ip = found.setdefault(address, IpAddress(address, entry.time.astimezone(UTC), party.id in widely_used))
                holders = sorted(entry.holders(party), key=str)
                ip.users |= {holder: standings.get(holder.id, "neither") for holder in holders}
                ip.spellings.add(party)
                ip.is_subject |= standings.get(party.id) == "subject"
                ip.chosen = details.activity.ip_addresses.get(address)
    return sorted(found.values(), key=lambda ip: (not ip.chosen, ip.widely_used))


def filed_ip_addresses(sheet: Evidence, details: Details) -> list[IpAddress]:
    return [ip for ip in ip_addresses(sheet, details) if ip.is_filed][:MOST_IP_ADDRESSES]


def withheld_ips(sheet: Evidence, details: Details) -> frozenset[Party]:
    """Those that the attachment leaves out too. It does have those for which the form only lacks room."""
    return frozenset(party for ip in ip_addresses(sheet, details) if not ip.is_filed for party in ip.spellings)


def _as_filed(text: str) -> str:
    """Blank if FinCEN wouldn't take it. IPv6 has all its eight groups (p. 95)."""
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return ""
    written = (getattr(address, "ipv4_mapped", None) or address).exploded
    return "" if written.startswith("0.") else written
