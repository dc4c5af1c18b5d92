"""The connection and the network that an IP address belongs to."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
_HOME_NETWORKS = IPv4Network("192.168.0.0/16")
_BETWEEN_HOPS = re.compile(r"[,;|\s]+")
_IPV4 = re.compile(r"(?:::ffff:)?(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})(?:[:#.]\d{1,5}|/32)?")
_IPV6 = re.compile(r"\[?([\da-f:.]+)(?:%[\w.-]+)?(?:\](?::\d{1,5})?|#\d{1,5}|/128|/64)?")


@lru_cache(maxsize=1024)
def client_address(text: str) -> IPv4Address | IPv6Address | None:
    """The first address of a forwarded list, without a port. None for a machine's own, which everybody has.

    Every home has a 192.168.1.2, so such an address counts only if no other follows it.
    """
    hops = (_parsed(hop.removeprefix("for=").strip("\"'")) for hop in _BETWEEN_HOPS.split(text.lower()))
    first = min((hop for hop in hops if hop is not None), key=_HOME_NETWORKS.__contains__, default=None)
    return None if first is None or first.is_loopback or first.is_unspecified or first.is_link_local else first


def _parsed(hop: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        if match := _IPV4.fullmatch(hop):
            return IPv4Address(bytes(map(int, match.groups())))  # `ipaddress` refuses the zeros that pad a log's
        if match := _IPV6.fullmatch(hop):
            # Eight groups can only be followed by a port.
            address = IPv6Address(match[1].rpartition(":")[0] if match[1].count(":") == 8 else match[1])
            # Strangers share the /64 of an address that only wraps an IPv4 one.
            if address in _NAT64:
                return IPv4Address(address.packed[-4:])
            return address.teredo[1] if address.teredo else address.ipv4_mapped or address.sixtofour or address
    return None


def connection(text: str) -> str | None:
    """An IPv4 address, or the /64 in which an IPv6 customer picks addresses freely."""
    address = client_address(text)
    if isinstance(address, IPv6Address):
        return f"{IPv6Address(int(address) >> 64 << 64)}/64"
    return None if address is None else str(address)


def network(text: str) -> str | None:
    """The /24 of an IPv4 address."""
    address = client_address(text)
    return "{}.{}.{}.0/24".format(*address.packed) if isinstance(address, IPv4Address) else None


def connection_differences(one: str, other: str) -> list[str]:
    """What sets apart two addresses of one connection."""
    if client_address(one) != client_address(other):
        return ["the half of an IPv6 address that a device picks for itself"]
    if any(_BETWEEN_HOPS.search(text) for text in (one, other)):
        return ["the proxies that forwarded the request"]
    return ["a port or the notation"]
