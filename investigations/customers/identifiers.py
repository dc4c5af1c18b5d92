"""A customer's own identifiers in all sources, and the other customers who have them or one that is alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from graphml.history.schema import Link
from investigations.activity import Party, named_parties
from investigations.customers.records import holder_names
from investigations.graph.edges import parties

MOST_PER_TYPE = 25
MOST_SHARERS = 5  # that are named, of each identifier
RECENT = 1_000  # holders are looked for in this many of an identifier's newest rows on each link


@dataclass
class Sharer:
    party: Party
    name: str  # by their profile
    rows: int
    alike: Party | None = None  # with a near link, the value that they have instead
    why: str = ""


@dataclass
class Identifier:
    party: Party
    rows: int  # of the customer's that have it
    hub: bool  # so its holders are not looked for
    sharers: list[Sharer]  # the most frequent
    sharer_count: int
    is_complete: bool  # all of its rows were read


@dataclass
class IdentifierGroup:
    type: str
    distinct: int
    identifiers: list[Identifier]  # those that are shared first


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
    hubs = {pk for pk in shown if queries.is_hub(pk)}
    others = {pk: Counter[int]() if pk in hubs else holders_of(queries, pk) for pk in shown}
    for counts in others.values():
        del counts[customer]
    people = {other for counts in others.values() for other, _ in counts.most_common(MOST_SHARERS)}
    named, names = named_parties({*shown, *people}), holder_names(people)

    def described(pk: int) -> Identifier:
        sharers = [Sharer(named[each], names.get(each, ""), n) for each, n in others[pk].most_common(MOST_SHARERS)]
        is_complete = pk not in hubs and all(len(each) <= RECENT for each in queries.rows(pk).by_link.values())
        return Identifier(named[pk], shown[pk], pk in hubs, sharers, len(others[pk]), is_complete)

    groups = []
    for entity_type, counts in sorted(uses.items()):
        found = [described(pk) for pk, _ in counts.most_common(MOST_PER_TYPE)]
        if found:
            groups.append(IdentifierGroup(entity_type, len(counts), sorted(found, key=lambda each: not each.sharers)))
    return groups


def _recent_uses(queries: HistoryQueries, identifier: int) -> Iterator[tuple[Link, Ints, Ints]]:
    """For each link that has it, its newest rows and their holders."""
    for place, rows in queries.rows(identifier).by_link.items():
        if (link := queries.links[place]).role == "identifier":
            recent = np.asarray(rows[-RECENT:], np.int64)
            yield link, recent, holders(queries, recent, link)
