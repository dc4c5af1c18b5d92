"""TrustMesh's sampler: neighbours in the graph of payers and payees alone, and a payer's own newest transactions."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from graphml.history.events import BAD, LABEL, NO_ENTITY, Floats, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import (
    LABELS,
    NO_LINK,
    NO_ROW,
    OUTCOMES,
    PARTY,
    SIBLINGS,
    Index,
    activity_span,
    entity_on,
    is_hub,
    known_span,
    outcome_state,
    party_link,
    party_on,
    state,
)
from graphml.history.ledger import TIME, first_after, row_at, sums, sums_from
from graphml.history.sampler import AS_OF, ENTITY, LINK, MEMORY
from graphml.history.schema import Schema
from graphml.history.scratch import Scratch, new_set, place_in

PAYER, PAYEE = range(2)
SHARED_IDENTIFIER, BAD_OUTCOME, SHARED_CUSTOMER = TIES = range(3)

FAN_OUT = 3  # for each kind of tie and role of neighbour
OWN_TRANSACTIONS = 16
OTHERS_TRANSACTIONS = 6
MOST_CANDIDATES = 128
BASE_RATE = 0.01  # gives a party with a clean record its chance of being drawn


class SampledNeighbours(NamedTuple):
    """The neighbours drawn for some parties. Each field is [parties, kinds of tie, roles, FAN_OUT]."""

    entities: Ints
    rows: Ints  # with `links`, where the tie shows
    links: Ints
    keys: Floats


def party_links(schema: Schema, source: str | None = None) -> tuple[int, int]:
    """The links of a source's payer and payee."""
    payer, own = party_link(schema, source), schema.link_numbers(schema.source(source).name)
    return payer, next((link for link in own if schema.links[link].role == "payee" and link != payer), NO_LINK)


@helper
def bad_rate(index: Index, entity: int, link: int, day: int) -> float:
    """The share of bad ones among the labels and outcomes that became known in the last six months."""
    lists, bad, count = index.by_entity, 0, 0
    for kind in (LABELS, OUTCOMES):
        first, end = known_span(index, entity, link, kind, day)
        all_recent = end == first or lists.entries[first, TIME] > day - MEMORY
        start = first if all_recent else first_after(lists, first, end, day - MEMORY)
        lately = sums_from(lists, first, start, end, sums(lists, first, end))
        bad += max(0, lately.bad)
        count += max(0, lately.bad) + max(0, lately.good)
    return bad / count if count else 0.0


@inlined
def _uniform(day: int, time: int, salt: int) -> float:
    """A draw that depends on times alone, so that it is the same wherever the history is stored."""
    mixed = np.uint64(0)
    for part in (day, time, salt, 0):
        mixed = (mixed ^ np.uint64(part)) * np.uint64(6364136223846793005)
        mixed ^= mixed >> np.uint64(32)
    return float(((mixed >> np.uint64(40)) + 0.5) / 2**24)


@inlined
def _newest(index: Index, entity: int, link: int, day: int, count: int) -> range:
    first, end = activity_span(index, entity, link, day, 0)
    return range(end - 1, first_after(index.by_entity, max(first, end - count), end, day - MEMORY - 1) - 1, -1)


@helper
def _offer(
    index: Index,
    ids: Ints,
    stands_for: Ints,
    node: int,
    tie: int,
    party: int,
    row: int,
    link: int,
    met: int,
    scratch: Scratch,
    out: SampledNeighbours,
) -> int:
    """Weighted drawing without replacement keeps the smallest keys -log(u) / weight (Efraimidis and Spirakis).

    An edge weighs (r_u + e)(r_v + e), and r_u is the same for all neighbours of u.
    """
    entity, day = entity_on(index, row, party), ids[node, AS_OF]
    role = int(party != index.links[party, PARTY])
    itself = entity == ids[node, ENTITY] and stands_for[party] == ids[node, LINK]
    if entity == NO_ENTITY or itself or met == MOST_CANDIDATES:
        return met
    if place_in(scratch, entity * 8 + tie * 2 + role, met) < met:  # offered before
        return met
    key = -math.log(_uniform(day, index.rows[row, TIME], met)) / (
        bad_rate(index, entity, stands_for[party], day) + BASE_RATE
    )
    worst = 0
    for slot in range(1, FAN_OUT):
        if out.keys[node, tie, role, slot] > out.keys[node, tie, role, worst]:
            worst = slot
    if key < out.keys[node, tie, role, worst]:
        place = node, tie, role, worst
        out.keys[place], out.entities[place], out.rows[place], out.links[place] = key, entity, row, link
    return met + 1


@kernel
def _draw(
    index: Index, ids: Ints, owners: Ints, stands_for: Ints, payee: int, scratch: Scratch, out: SampledNeighbours
) -> None:
    lists = index.by_entity
    for node in range(len(ids)):
        day, met, followed = ids[node, AS_OF], 0, 0
        new_set(scratch)  # of candidates, and of the entities already followed by their complement
        for own in index.links[ids[node, LINK], SIBLINGS:]:
            if own == NO_LINK or stands_for[own] != ids[node, LINK]:
                continue
            payer = index.links[own, PARTY]
            counterparty = NO_LINK if own != ids[node, LINK] else payee if own == payer else payer
            for position in _newest(index, ids[node, ENTITY], own, day, OWN_TRANSACTIONS):
                row = row_at(lists, position)
                if (
                    counterparty != NO_LINK
                    and max(state(index, row, LABEL, day), outcome_state(index, row, day)) == BAD
                ):
                    met = _offer(
                        index, ids, stands_for, node, BAD_OUTCOME, counterparty, row, counterparty, met, scratch, out
                    )
                for link in range(len(owners)):
                    via, customer = entity_on(index, row, link), own == payee and link == payer
                    if via == NO_ENTITY or not (customer or owners[link] == own) or followed == MOST_CANDIDATES:
                        continue
                    if place_in(scratch, ~via, followed) < followed:
                        continue
                    followed += 1
                    if is_hub(index, via, link, day, 0):
                        continue
                    for side in index.links[link, SIBLINGS:]:
                        if side == NO_LINK or (side != link if customer else owners[side] == NO_LINK):
                            continue
                        tie, party = (SHARED_CUSTOMER, payee) if customer else (SHARED_IDENTIFIER, owners[side])
                        for place in _newest(index, via, side, day, OTHERS_TRANSACTIONS):
                            other = row_at(lists, place)
                            met = _offer(index, ids, stands_for, node, tie, party, other, side, met, scratch, out)


@cache
def _roles(schema: Schema, source: str | None) -> tuple[Ints, Ints]:
    """For each link, the link of the party that owns it, and which of this source's two parties it stands for.

    Another source's payer or payee stands for this one's if it is of the same type.
    """
    owners, stands_for = np.full((2, len(schema.links)), NO_LINK)
    for each in schema.sources:
        links, parties = schema.link_numbers(each.name), party_links(schema, each.name)
        for whose, party, own in zip(("payer", "payee"), parties, party_links(schema, source), strict=True):
            if party in links and own != NO_LINK and schema.links[party].type == schema.links[own].type:
                stands_for[party] = own
                owners[[link for link in links if link not in parties and schema.links[link].of == whose]] = party
    return owners, stands_for


def draw_neighbours(index: Index, schema: Schema, ids: Ints, source: str | None = None) -> SampledNeighbours:
    """For parties given as (entity, link, day). Those with a record of bad outcomes are the likeliest to be drawn."""
    shape, payee = (len(ids), len(TIES), 2, FAN_OUT), party_links(schema, source)[PAYEE]
    entities, rows, links = np.full((3, *shape), NO_ENTITY)
    drawn = SampledNeighbours(entities, rows, links, np.full(shape, np.inf))
    _draw(index, np.ascontiguousarray(ids), *_roles(schema, source), payee, Scratch.allocate(0), drawn)
    return drawn


@kernel
def _find_own_past(index: Index, rows: Ints, out: Ints) -> None:
    for at, row in enumerate(rows):
        party = party_on(index, row)
        payer = entity_on(index, row, party)
        if payer != NO_ENTITY:
            first, end = activity_span(index, payer, party, index.rows[row, TIME], row)
            for seen in range(min(end - first, out.shape[1])):
                out[at, seen] = row_at(index.by_entity, end - 1 - seen)


def own_past(index: Index, rows: Ints, count: int) -> Ints:
    """[rows, count]: the payer's transactions before each row, newest first, padded with NO_ROW."""
    out = np.full((len(rows), count), NO_ROW)
    _find_own_past(index, np.ascontiguousarray(rows, np.int64), out)
    return out
