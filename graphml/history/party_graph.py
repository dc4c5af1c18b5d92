"""TrustMesh's sampler: neighbours in the graph of payers and payees alone, and a payer's own newest transactions."""

import math
from typing import NamedTuple

import numpy as np

from graphml.history.events import BAD, LABEL, NO_ENTITY, Floats, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import (
    LABELS,
    NO_LINK,
    OUTCOMES,
    SIBLINGS,
    Index,
    activity_span,
    entity_on,
    is_hub,
    known_span,
    outcome_state,
    party_link,
    state,
)
from graphml.history.ledger import TIME, first_after, row_at, sums, sums_from
from graphml.history.sampler import AS_OF, ENTITY, LINK, MEMORY
from graphml.history.schema import Schema
from graphml.history.scratch import Scratch, new_set, place_in

PAYER, PAYEE = range(2)
SHARED_IDENTIFIER, BAD_OUTCOME, SHARED_CUSTOMER = TIES = range(3)
NO_ROW = -1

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


def party_links(schema: Schema) -> tuple[int, int]:
    """The links of the payer and the payee."""
    payer = party_link(schema)
    payees = (link for link, definition in enumerate(schema.links) if definition.role == "payee" and link != payer)
    return payer, next(payees, NO_LINK)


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
    entity, role, day = entity_on(index, row, party), int(party != index.party), ids[node, AS_OF]
    itself = entity == ids[node, ENTITY] and party == ids[node, LINK]
    if entity == NO_ENTITY or itself or met == MOST_CANDIDATES:
        return met
    if place_in(scratch, entity * 8 + tie * 2 + role, met) < met:  # offered before
        return met
    key = -math.log(_uniform(day, index.rows[row, TIME], met)) / (bad_rate(index, entity, party, day) + BASE_RATE)
    worst = 0
    for slot in range(1, FAN_OUT):
        if out.keys[node, tie, role, slot] > out.keys[node, tie, role, worst]:
            worst = slot
    if key < out.keys[node, tie, role, worst]:
        place = node, tie, role, worst
        out.keys[place], out.entities[place], out.rows[place], out.links[place] = key, entity, row, link
    return met + 1


@kernel
def _draw(index: Index, ids: Ints, owners: Ints, payee: int, scratch: Scratch, out: SampledNeighbours) -> None:
    lists = index.by_entity
    for node in range(len(ids)):
        own, day = ids[node, LINK], ids[node, AS_OF]
        counterparty = payee if own == index.party else index.party
        met = followed = 0
        new_set(scratch)  # of candidates, and of the entities already followed by their complement
        for position in _newest(index, ids[node, ENTITY], own, day, OWN_TRANSACTIONS):
            row = row_at(lists, position)
            if counterparty != NO_LINK and max(state(index, row, LABEL, day), outcome_state(index, row, day)) == BAD:
                met = _offer(index, ids, node, BAD_OUTCOME, counterparty, row, counterparty, met, scratch, out)
            for link in range(len(owners)):
                via, customer = entity_on(index, row, link), own == payee and link == index.party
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
                    for other in _newest(index, via, side, day, OTHERS_TRANSACTIONS):
                        met = _offer(index, ids, node, tie, party, row_at(lists, other), side, met, scratch, out)


def draw_neighbours(index: Index, schema: Schema, ids: Ints) -> SampledNeighbours:
    """For parties given as (entity, link, day). Those with a record of bad outcomes are the likeliest to be drawn."""
    payer, payee = party_links(schema)
    owner_links = {"payer": payer, "payee": payee}
    owners = [NO_LINK if link in (payer, payee) else owner_links[each.of] for link, each in enumerate(schema.links)]
    shape = len(ids), len(TIES), 2, FAN_OUT
    entities, rows, links = np.full((3, *shape), NO_ENTITY)
    drawn = SampledNeighbours(entities, rows, links, np.full(shape, np.inf))
    _draw(index, np.ascontiguousarray(ids), np.array(owners), payee, Scratch.allocate(0), drawn)
    return drawn


@kernel
def _find_own_past(index: Index, rows: Ints, out: Ints) -> None:
    for at, row in enumerate(rows):
        payer = entity_on(index, row, index.party)
        if payer != NO_ENTITY:
            first, end = activity_span(index, payer, index.party, index.rows[row, TIME], row)
            for seen in range(min(end - first, out.shape[1])):
                out[at, seen] = row_at(index.by_entity, end - 1 - seen)


def own_past(index: Index, rows: Ints, count: int) -> Ints:
    """[rows, count]: the payer's transactions before each row, newest first, padded with NO_ROW."""
    out = np.full((len(rows), count), NO_ROW)
    _find_own_past(index, np.ascontiguousarray(rows, np.int64), out)
    return out
