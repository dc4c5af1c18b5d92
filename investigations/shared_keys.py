"""The mailboxes, doorsteps and connections that parties share under different spellings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from graphml.history.schema import NETWORK, Schema
from investigations.activity import ActivityRow, Party, by_party
from scoring.events.near_links import keys_in_force

Keys = Mapping[int, Mapping[str, int]]  # by entity and kind


@dataclass(frozen=True)
class SharedKey:
    id: int
    kind: str
    values: list[Party]
    holders: list[Party]
    uses: int  # rows


def keys_of(entries: Iterable[ActivityRow], schema: Schema) -> Keys:
    return keys_in_force(schema, {party.id for entry in entries for party in entry.identifiers})


def shared_keys(entries: Iterable[ActivityRow], keys: Keys) -> list[SharedKey]:
    """Those that tie more parties than any one of their spellings does, widest first. A network is only a hint."""
    uses = by_party(entries, "identifier") if keys else {}
    spellings = defaultdict[tuple[int, str], list[Party]](list)
    for value in uses:
        for kind, key in keys.get(value.id, {}).items():
            if kind != NETWORK:
                spellings[key, kind].append(value)
    found = []
    for (key, kind), values in spellings.items():
        each = [{holder for entry in uses[value] for holder in entry.holders(value)} for value in values]
        if len(holders := set[Party]().union(*each)) > max(map(len, each)):
            rows = {entry.seq for value in values for entry in uses[value]}
            found.append(SharedKey(key, kind, sorted(values, key=hash), sorted(holders, key=hash), len(rows)))
    return sorted(found, key=lambda shared: (-len(shared.holders), shared.id))
