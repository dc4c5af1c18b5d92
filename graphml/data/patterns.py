"""Patterns that stand for many values: IP ranges and e-mail domains."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network, summarize_address_range

import idna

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
