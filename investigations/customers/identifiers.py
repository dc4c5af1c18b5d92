"""A customer's own identifiers in all sources, and the other customers who have them or one that is alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from graphml.history.schema import NETWORK, Link
from graphml.identity.kinds import why_alike
from investigations.activity import Party, named_parties
from investigations.customers.records import holder_names
from investigations.graph.edges import parties
from scoring.events.near_links import keys_in_force

MOST_PER_TYPE = 25
MOST_SHARERS = 5  # that are named, of each identifier
RECENT = 1_000  # holders are looked for in this many of an identifier's newest rows on each link


@dataclass
class Sharer:
    party: Party
    name: str  # by their profile
    rows: int
    alike: Party | None = None  # with a near link, the value that they have instead
    kind: str = ""  # of the near link
    why: str = ""

    @property
    def is_hint(self) -> bool:
        return self.kind == NETWORK


@dataclass
class Identifier:
    party: Party
    rows: int  # of the customer's that have it
    hub: bool  # so its holders are not looked for
    sharers: list[Sharer]  # the closest
    sharer_count: int
    is_complete: bool  # all of its rows were read

    @property
    def unlisted(self) -> int:
        return self.sharer_count - len(self.sharers)

    @property
    def is_shared(self) -> bool:
        return any(not sharer.is_hint for sharer in self.sharers)


@dataclass
class IdentifierGroup:
    type: str
    distinct: int
    identifiers: list[Identifier]  # those that are shared first


class _Tie(NamedTuple):
    holder: int
    rows: int
    value: int  # the identifier that they have
    kind: str = ""


def holders(queries: HistoryQueries, rows: Ints, link: Link) -> Ints:
    """Whose the identifier on that link is, for each row. On a payment, the device is the sender's."""
    payers, payees = parties(queries, rows, "payer"), parties(queries, rows, "payee")
    has_payers = any(each.role == "payer" for each in queries.history.schema.links_of(link.source))
    return payers if link.of == "payer" and has_payers else payees


def holders_of(queries: HistoryQueries, identifier: int) -> Counter[int]:
    """How many of its recent rows each holder has. A payer or payee has no holders."""
    found = Counter[int]()
    for _, _, owners in _recent_uses(queries, identifier):
        found.update(owners[owners != NO_ENTITY].tolist())
    return found


def identifier_groups(queries: HistoryQueries, customer: int, rows: Ints) -> list[IdentifierGroup]:
    """Of those on some of the customer's rows."""
    entities, uses = queries.entities(rows), defaultdict[str, Counter[int]](Counter)
    for place, link in enumerate(queries.links):
        if link.role == "identifier" and link.near is None:
            own = entities[holders(queries, rows, link) == customer, place]
            uses[link.type].update(own[(own != NO_ENTITY) & (own != customer)].tolist())
    shown = {pk: count for counts in uses.values() for pk, count in counts.most_common(MOST_PER_TYPE)}
    hubs, keys = {pk for pk in shown if queries.is_hub(pk)}, keys_in_force(queries.history.schema, shown)
    ties = {pk: [] if pk in hubs else _ties(queries, customer, pk, keys.get(pk, {})) for pk in shown}
    listed = [tie for found in ties.values() for tie in found[:MOST_SHARERS]]
    named = named_parties({*shown, *(pk for tie in listed for pk in (tie.holder, tie.value))})
    names = holder_names({tie.holder for tie in listed})

    def sharer(identifier: int, tie: _Tie) -> Sharer:
        found = Sharer(named[tie.holder], names.get(tie.holder, ""), tie.rows)
        if tie.kind:
            found.alike, found.kind = named[tie.value], tie.kind
            found.why = why_alike(tie.kind, named[identifier].name, found.alike.name)
        return found

    def described(pk: int) -> Identifier:
        lists = [rows for each in (pk, *keys.get(pk, {}).values()) for rows in queries.rows(each).by_link.values()]
        is_complete = pk not in hubs and all(len(rows) <= RECENT for rows in lists)
        sharers = [sharer(pk, tie) for tie in ties[pk][:MOST_SHARERS]]
        return Identifier(named[pk], shown[pk], pk in hubs, sharers, len(ties[pk]), is_complete)

    groups = []
    for entity_type, counts in sorted(uses.items()):
        found = [described(pk) for pk, _ in counts.most_common(MOST_PER_TYPE)]
        if found:
            groups.append(IdentifierGroup(entity_type, len(counts), sorted(found, key=lambda each: not each.is_shared)))
    return groups


def _ties(queries: HistoryQueries, customer: int, identifier: int, keys: Mapping[str, int]) -> list[_Tie]:
    """Each other holder once: those of the value itself, and then those of its keys, which come closest first."""
    ties = {pk: _Tie(pk, rows, identifier) for pk, rows in holders_of(queries, identifier).most_common()}
    for kind, key in keys.items():
        if queries.is_hub(key):
            continue
        uses = Counter[tuple[int, int]]()
        for place, rows, owners in _recent_uses(queries, key):
            values = queries.entities(rows, [queries.history.schema.near_links[place]])[:, 0]
            counts = (queries.history.entities[rows, place] == key) & (values != identifier)  # unless it is rejected
            uses.update(zip(owners[counts].tolist(), values[counts].tolist(), strict=True))
        for (pk, value), number in uses.most_common():
            ties.setdefault(pk, _Tie(pk, number, value, kind))
    return [tie for pk, tie in ties.items() if pk not in (customer, NO_ENTITY)]


def _recent_uses(queries: HistoryQueries, identifier: int) -> Iterator[tuple[int, Ints, Ints]]:
    """For each link that has it, its newest rows and their holders."""
    for place, rows in queries.rows(identifier).by_link.items():
        if (link := queries.links[place]).role == "identifier":
            recent = np.asarray(rows[-RECENT:], np.int64)
            yield place, recent, holders(queries, recent, link)
