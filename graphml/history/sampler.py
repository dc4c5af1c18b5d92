"""Neighbour sampling for the graph networks: the graph around some entities, each as of the start of a day.

Neighbours are the newest earlier transactions: a pure function of the history, and no dearer at a hub.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.history.borrowing import entity_for
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import inlined, kernel
from graphml.history.layout import NO_LINK, SIBLINGS, Index, Vector, activity_span, entity_on, side_count
from graphml.history.ledger import TIME, row_at
from graphml.history.node_features import ENTITY_WIDTH, TRANSACTION_WIDTH, entity_profile, transaction_profile

FAN_OUT = 10
MEMORY = 183 * DAY
DROPPED_EDGES = 0.15
FEWEST_SORTED = 2048  # nodes; fewer share too little memory to repay a sort

# A node is an entity or a transaction as of one day. An entity node's id holds the first link of its type.
ENTITY, LINK, AS_OF = range(3)
BLANK = 0  # entity node 0 stands for a blank column, and has no neighbours
ONLY_BLANK = np.array([[NO_ENTITY, NO_LINK, 0]])


class TransactionNodes(NamedTuple):
    """The transaction nodes around some entity nodes, the centres."""

    rows: Ints
    days: Ints
    nodes: Ints  # for one centre and side after another
    offsets: Ints  # [centres * sides + 1]: where each centre's side starts in `nodes`

    def edges(self, centres: Ints, index: Index) -> tuple[Ints, Ints]:
        """The centre and the link of each entry in `nodes`."""
        bags = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        centre, side = np.divmod(bags, side_count(index))
        return centre, index.links[centres[centre, LINK], SIBLINGS + side]


class Sample(NamedTuple):
    """A sampled subgraph. Its entity nodes start with the centres, of which the first is BLANK."""

    entity_ids: Ints  # [entity nodes, 3]: ENTITY, LINK and AS_OF
    entity_profiles: Vector  # [entity nodes, ENTITY_WIDTH]
    transactions: TransactionNodes
    transaction_profiles: Vector  # [transaction nodes, TRANSACTION_WIDTH]
    transaction_entities: Ints  # [transaction nodes, links]: entity nodes


@inlined
def _slot(table: NDArray[np.int32], ids: Ints, days: Ints, identity: int, day: int) -> int:
    """The place in an open-addressed table that holds this node, or is free for it. Free places hold -1."""
    slot = (identity * 40503 + (day >> 30) * 7919) & (len(table) - 1)
    while table[slot] >= 0 and (ids[table[slot]] != identity or days[table[slot]] != day):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _link(
    index: Index,
    rows: Ints,
    days: Ints,
    links: Ints,
    borrowing: bool,
    table: NDArray[np.int32],
    ids: Ints,
    count: int,
    nodes: Ints,
) -> int:
    for node in range(BLANK + 1, count):
        table[_slot(table, ids[:, ENTITY], ids[:, AS_OF], ids[node, ENTITY], ids[node, AS_OF])] = node
    for at in range(len(rows)):
        for column, link in enumerate(links):
            entity = entity_for(index, rows[at], link) if borrowing else entity_on(index, rows[at], link)
            if entity == NO_ENTITY:
                nodes[at, column] = BLANK
                continue
            slot = _slot(table, ids[:, ENTITY], ids[:, AS_OF], entity, days[at])
            if table[slot] < 0:
                table[slot] = count
                ids[count, ENTITY], ids[count, LINK], ids[count, AS_OF] = entity, index.links[link, SIBLINGS], days[at]
                count += 1
            nodes[at, column] = table[slot]
    return count


@kernel
def _expand(
    index: Index, centres: Ints, fan_out: int, keep: NDArray[np.bool_], table: NDArray[np.int32], out: TransactionNodes
) -> int:
    count = edges = 0
    for centre in range(BLANK + 1, len(centres)):
        entity, link, day = centres[centre, ENTITY], centres[centre, LINK], centres[centre, AS_OF]
        for side in range(side_count(index)):
            bag = centre * side_count(index) + side
            sibling = index.links[link, SIBLINGS + side]
            first, end = (0, 0) if sibling == NO_LINK else activity_span(index, entity, sibling, day, 0)
            for seen in range(min(end - first, fan_out)):
                if index.by_entity.entries[end - 1 - seen, TIME] < day - MEMORY:
                    break
                if len(keep) and not keep[bag * fan_out + seen]:
                    continue
                row = row_at(index.by_entity, end - 1 - seen)
                slot = _slot(table, out.rows, out.days, row, day)
                if table[slot] < 0:
                    table[slot], out.rows[count], out.days[count] = count, row, day
                    count += 1
                out.nodes[edges] = table[slot]
                edges += 1
            out.offsets[bag + 1] = edges
    return count


@kernel
def _describe_entities(index: Index, ids: Ints, places: Ints, out: Vector) -> None:
    for at in range(len(ids)):
        if at and ids[at, ENTITY] == ids[at - 1, ENTITY] and ids[at, AS_OF] == ids[at - 1, AS_OF]:
            for column in range(ENTITY_WIDTH):
                out[places[at], column] = out[places[at - 1], column]
        elif ids[at, ENTITY] != NO_ENTITY:
            entity_profile(index, ids[at, ENTITY], ids[at, LINK], ids[at, AS_OF], 0, out[places[at]])


@kernel
def _describe_transactions(index: Index, rows: Ints, times: Ints, places: Ints, out: Vector) -> None:
    for at in range(len(rows)):
        transaction_profile(index, rows[at], times[at], out[places[at]])


def _in_memory_order(keys: Ints) -> Ints:
    """A profile takes 60 ns from the processor's cache and 1,000 from memory, so like nodes are described together.

    Sorting keys packed with their places is quicker than `argsort`. An overflow would cost only some of the order.
    """
    places, bits = np.arange(len(keys)), len(keys).bit_length()
    return places if len(keys) < FEWEST_SORTED else np.sort(keys << bits | places) & ((1 << bits) - 1)


def _table(nodes: int) -> NDArray[np.int32]:
    return np.full(1 << (nodes + nodes // 2).bit_length(), -1, np.int32)


def link_entities(
    index: Index, rows: Ints, days: Ints, links: Ints | None = None, known: Ints = ONLY_BLANK, borrowing: bool = False
) -> tuple[Ints, Ints]:
    """The ids of entity nodes, the known ones and then the rows' as they appear, and each row's node on each link."""
    links = np.arange(len(index.links)) if links is None else links
    ids = np.empty((len(known) + len(rows) * len(links), 3), np.int64)
    ids[: len(known)] = known
    nodes = np.empty((len(rows), len(links)), np.int64)
    rows = np.ascontiguousarray(rows, np.int64)
    count = _link(index, rows, days, links, borrowing, _table(len(ids)), ids, len(known), nodes)
    return ids[:count], nodes


def newest_transactions(
    index: Index, centres: Ints, fan_out: int, rng: np.random.Generator | None = None
) -> TransactionNodes:
    """With a generator, as in training, some of the edges are dropped."""
    bags = len(centres) * side_count(index)
    keep = np.zeros(0, np.bool_) if rng is None else rng.random(bags * fan_out, np.float32) >= DROPPED_EDGES
    rows, days, nodes = np.empty((3, bags * fan_out), np.int64)
    found = TransactionNodes(rows, days, nodes, np.zeros(bags + 1, np.int64))
    count = _expand(index, centres, fan_out, keep, _table(len(rows)), found)
    return TransactionNodes(rows[:count], days[:count], nodes[: found.offsets[-1]], found.offsets)


def describe_entities(index: Index, ids: Ints) -> Vector:
    order = _in_memory_order(ids[:, ENTITY] * 4096 + (ids[:, AS_OF] >> 36) % 4096)
    profiles = np.zeros((len(ids), ENTITY_WIDTH), np.float32)
    _describe_entities(index, ids.take(order, axis=0), order, profiles)
    return profiles


def describe_transactions(index: Index, rows: Ints, times: Ints) -> Vector:
    order = _in_memory_order(rows)
    profiles = np.empty((len(rows), TRANSACTION_WIDTH), np.float32)
    _describe_transactions(index, rows[order], times[order], order, profiles)
    return profiles


def _cut_like(whole: Vector, parts: Sequence[Ints]) -> list[Vector]:
    ends = accumulate(map(len, parts))
    return [whole[end - len(part) : end] for part, end in zip(parts, ends, strict=True)]


def sample(index: Index, pieces: Sequence[Ints], rngs: Sequence[np.random.Generator | None]) -> list[Sample]:
    """A sample around each piece of centres. The more pieces at once, the less each costs."""
    earlier = [newest_transactions(index, piece, FAN_OUT, rng) for piece, rng in zip(pieces, rngs, strict=True)]
    rows, days = [each.rows for each in earlier], [each.days for each in earlier]
    linked = [link_entities(index, each.rows, each.days, known=at) for at, each in zip(pieces, earlier, strict=True)]
    ids, nodes = zip(*linked, strict=True)
    entities = _cut_like(describe_entities(index, np.concatenate(ids)), ids)
    transactions = _cut_like(describe_transactions(index, np.concatenate(rows), np.concatenate(days)), rows)
    return list(map(Sample, ids, entities, earlier, transactions, nodes))
