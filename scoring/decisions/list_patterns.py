"""List entries that stand for many entities: IP ranges and e-mail domains."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from ipaddress import ip_address
from typing import NamedTuple

from graphml.data.entity_kinds import entity_kind
from graphml.data.patterns import Pattern, parse_domain, parse_range


class _Prefix(NamedTuple):
    version: int
    host_bits: int
    network: int  # the address without its host bits


def parse_pattern(entity_type: str, text: str) -> Pattern | None:
    """None unless the text is a range, for a type of IP addresses, or a domain, for one of e-mail addresses."""
    kind = entity_kind(entity_type)
    return parse_range(text) if kind == "ip" else parse_domain(text) if kind == "email" else None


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
