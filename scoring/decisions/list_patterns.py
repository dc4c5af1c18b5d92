"""List entries that stand for many entities: IP ranges and e-mail domains."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network, summarize_address_range
from typing import NamedTuple

import idna

from graphml.data.entities import entity_kind

DOMAIN = r"(?:[\w-]+\.)+[\w-]{2,}"
_DOMAIN_PATTERN = re.compile(rf"\*?@({DOMAIN})\.?")
_DASH = re.compile(r"\s*[-\u2013]\s*")

Network = IPv4Network | IPv6Network


@dataclass(frozen=True)
class Pattern:
    """A range as its CIDR blocks, or a domain. `value` is its one spelling, which is stored as an entity's."""

    value: str
    networks: tuple[Network, ...] = ()
    domain: str = ""


class _Prefix(NamedTuple):
    version: int
    host_bits: int
    network: int  # the address without its host bits


def parse_pattern(entity_type: str, text: str) -> Pattern | None:
    """None unless the text is a range, for a type of IP addresses, or a domain, for one of e-mail addresses."""
    kind = entity_kind(entity_type)
    return parse_range(text) if kind == "ip" else parse_domain(text) if kind == "email" else None


def parse_range(text: str) -> Pattern | None:
    """In CIDR form or as first-last."""
    networks: tuple[Network, ...]
    try:
        if "/" in text:
            networks = (ip_network(text, strict=False),)
        else:
            first, last = sorted(map(ip_address, _DASH.split(text)))
            networks = tuple(summarize_address_range(first, last))
    except (ValueError, TypeError):  # the second is for ends of two versions
        return None
    return Pattern(str(networks[0]) if len(networks) == 1 else f"{first}-{last}", networks)


def parse_domain(text: str) -> Pattern | None:
    if not (match := _DOMAIN_PATTERN.fullmatch(text.lower())):
        return None
    domain = match[1]
    with suppress(UnicodeError):
        domain = idna.decode(domain) if "xn--" in domain else domain  # as in stored addresses
    return Pattern(f"*@{domain}", domain=domain)


class PatternIndex:
    """Patterns by what they cover. A value costs one look-up for each size of block in use, however many there are."""

    def __init__(self, entities: Iterable[tuple[int, str, str]]) -> None:
        """From the id, type and value of each pattern's entity."""
        self._ids: defaultdict[tuple[str, _Prefix | str], list[int]] = defaultdict(list)
        self._host_bits: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
        for entity_id, entity_type, value in entities:
            if pattern := parse_pattern(entity_type, value):
                self._add(entity_id, entity_type, pattern)
        self.types = {entity_type for entity_type, _ in self._ids}

    def covering(self, entity_type: str, value: str) -> list[int]:
        """The ids of the patterns that cover a stored value."""
        return [pk for key in self._keys(entity_type, value) for pk in self._ids.get((entity_type, key), ())]

    def _add(self, entity_id: int, entity_type: str, pattern: Pattern) -> None:
        if pattern.domain:
            self._ids[entity_type, pattern.domain].append(entity_id)
        for network in pattern.networks:
            host_bits = network.max_prefixlen - network.prefixlen
            prefix = _Prefix(network.version, host_bits, int(network.network_address) >> host_bits)
            self._host_bits[entity_type, network.version].add(host_bits)
            self._ids[entity_type, prefix].append(entity_id)

    def _keys(self, entity_type: str, value: str) -> Iterator[_Prefix | str]:
        if "@" in value:
            yield value.rpartition("@")[2]
            return
        try:
            address = ip_address(value)
        except ValueError:
            return
        for host_bits in self._host_bits.get((entity_type, address.version), ()):
            yield _Prefix(address.version, host_bits, int(address) >> host_bits)
