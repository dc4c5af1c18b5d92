"""The graph around a batch of transactions, as it stood at the start of each one's day.

Neighbours are the newest earlier transactions: a pure function of the history, and no dearer at a hub.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import inlined, kernel
from graphml.history.layout import DAY_START, ENTITIES, NO_LINK, SIBLINGS, Index, Vector, activity, side_count
from graphml.history.ledger import ROW, TIME
from graphml.history.profiles import ENTITY_WIDTH, TRANSACTION_WIDTH, entity_profile, transaction_profile

FAN_OUT = 15
MEMORY = 183 * DAY
DROPPED_EDGES = 0.15

# A node is an entity or a transaction as of one day. An entity node's id holds the first link of its type.
ENTITY, LINK, AS_OF = range(3)
BLANK = 0  # entity node 0 stands for a blank column, and has no neighbours


class Neighbours(NamedTuple):
    """The transaction nodes around some entity nodes, the centres."""

    rows: Ints
    days: Ints
    nodes: Ints  # for one centre and side after another
    offsets: Ints  # [centres * sides + 1]: where each centre's side starts in `nodes`

    def edges(self, centres: Ints, index: Index) -> tuple[Ints, Ints]:
        """The centre and the link of each entry in `nodes`."""
        bags = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        centre, side = np.divmod(bags, index.links.shape[1] - SIBLINGS)
        return centre, index.links[centres[centre, LINK], SIBLINGS + side]


class Sample(NamedTuple):
    """Entity nodes start with BLANK, then the seeds' own, which are the centres."""

    seed_entities: Ints  # [seeds, links]: entity nodes
    entity_ids: Ints
    entity_profiles: Vector
    transactions: Neighbours
    transaction_profiles: Vector
    transaction_entities: Ints  # [transaction nodes, links]: entity nodes


@inlined
def _slot(table: NDArray[np.int32], ids: Ints, days: Ints, identity: int, day: int) -> int:
    """The place in an open-addressed table that holds this node, or is free for it. Free places hold -1."""
    slot = (identity * 40503 + (day >> 30) * 7919) & (len(table) - 1)
    while table[slot] >= 0 and (ids[table[slot]] != identity or days[table[slot]] != day):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _link(index: Index, rows: Ints, days: Ints, table: NDArray[np.int32], ids: Ints, nodes: Ints) -> int:
    count = BLANK + 1
    for at in range(len(rows)):
        for link in range(len(index.links)):
            entity = index.rows[rows[at], ENTITIES + link]
            if entity == NO_ENTITY:
                nodes[at, link] = BLANK
                continue
            slot = _slot(table, ids[:, ENTITY], ids[:, AS_OF], entity, days[at])
            if table[slot] < 0:
                table[slot] = count
                ids[count, ENTITY], ids[count, LINK], ids[count, AS_OF] = entity, index.links[link, SIBLINGS], days[at]
                count += 1
            nodes[at, link] = table[slot]
    return count


@kernel
def _expand(
    index: Index, centres: Ints, fan_out: int, keep: NDArray[np.bool_], table: NDArray[np.int32], out: Neighbours
) -> int:
    count = edges = 0
    for centre in range(BLANK + 1, len(centres)):
        entity, link, day = centres[centre, ENTITY], centres[centre, LINK], centres[centre, AS_OF]
        for side in range(side_count(index)):
            bag = centre * side_count(index) + side
            sibling = index.links[link, SIBLINGS + side]
            first, end = (0, 0) if sibling == NO_LINK else activity(index, entity, sibling, day, 0)
            for seen in range(min(end - first, fan_out)):
                if index.by_entity.entries[end - 1 - seen, TIME] < day - MEMORY:
                    break
                if len(keep) and not keep[bag * fan_out + seen]:
                    continue
                row = index.by_entity.entries[end - 1 - seen, ROW]
                slot = _slot(table, out.rows, out.days, row, day)
                if table[slot] < 0:
                    table[slot], out.rows[count], out.days[count] = count, row, day
                    count += 1
                out.nodes[edges] = table[slot]
                edges += 1
            out.offsets[bag + 1] = edges
    return count


@kernel
def _describe_entities(index: Index, ids: Ints, out: Vector) -> None:
    for node in range(len(ids)):
        if ids[node, ENTITY] != NO_ENTITY:
            entity_profile(index, ids[node, ENTITY], ids[node, LINK], ids[node, AS_OF], 0, out[node])


@kernel
def _describe_transactions(index: Index, rows: Ints, times: Ints, out: Vector) -> None:
    for node in range(len(rows)):
        transaction_profile(index, rows[node], times[node], out[node])


def _table(nodes: int) -> NDArray[np.int32]:
    return np.full(1 << (nodes + nodes // 2).bit_length(), -1, np.int32)


def link_entities(index: Index, rows: Ints, days: Ints) -> tuple[Ints, Ints]:
    """The ids of the rows' entity nodes, numbered as they first appear, and each row's node on each link."""
    ids = np.empty((1 + len(rows) * len(index.links), 3), np.int64)
    ids[BLANK] = NO_ENTITY, NO_LINK, 0
    nodes = np.empty((len(rows), len(index.links)), np.int64)
    return ids[: _link(index, np.ascontiguousarray(rows), days, _table(len(ids)), ids, nodes)], nodes


def newest_transactions(
    index: Index, centres: Ints, fan_out: int, rng: np.random.Generator | None = None
) -> Neighbours:
    """With a generator, as in training, some of the edges are dropped."""
    bags = len(centres) * (index.links.shape[1] - SIBLINGS)
    keep = np.zeros(0, np.bool_) if rng is None else rng.random(bags * fan_out, np.float32) >= DROPPED_EDGES
    rows, days, nodes = np.empty((3, bags * fan_out), np.int64)
    found = Neighbours(rows, days, nodes, np.zeros(bags + 1, np.int64))
    count = _expand(index, centres, fan_out, keep, _table(len(rows)), found)
    return Neighbours(rows[:count], days[:count], nodes[: found.offsets[-1]], found.offsets)


def describe_entities(index: Index, ids: Ints) -> Vector:
    profiles = np.zeros((len(ids), ENTITY_WIDTH), np.float32)
    _describe_entities(index, ids, profiles)
    return profiles


def describe_transactions(index: Index, rows: Ints, times: Ints) -> Vector:
    profiles = np.empty((len(rows), TRANSACTION_WIDTH), np.float32)
    _describe_transactions(index, rows, times, profiles)
    return profiles


def sample(index: Index, seeds: Ints, rng: np.random.Generator | None = None) -> Sample:
    seed_days = index.rows[seeds, DAY_START]
    centres, _ = link_entities(index, seeds, seed_days)
    earlier = newest_transactions(index, centres, FAN_OUT, rng)
    ids, nodes = link_entities(index, np.concatenate((seeds, earlier.rows)), np.concatenate((seed_days, earlier.days)))
    profiles = describe_transactions(index, earlier.rows, earlier.days)
    return Sample(nodes[: len(seeds)], ids, describe_entities(index, ids), earlier, profiles, nodes[len(seeds) :])
