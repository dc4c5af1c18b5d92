"""The graph around a batch of transactions, as it stood at the start of each one's day.

Neighbours are the newest earlier transactions, so a sample is a pure function of the history and costs the same at a hub.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.index import History
from graphml.history.jit import inlined, kernel
from graphml.history.layout import DAY_START, ENTITIES, NO_LINK, SIBLINGS, Index, Vector, activity, side_count
from graphml.history.ledger import ROW, TIME
from graphml.history.profiles import ENTITY_WIDTH, TRANSACTION_WIDTH, entity_profile, transaction_profile

FAN_OUT = 15
MEMORY = 183 * DAY
BLANK = 0  # entity node 0 stands for a blank column, and has no neighbours


class Sample(NamedTuple):
    """A node is an entity or a transaction on one day. Entity nodes start with BLANK, then the seeds' own: the centres."""

    seed_entities: Ints  # [seeds, links]: entity nodes
    entity_ids: Ints  # [entity nodes, 3]: the entity, the first link of its type, and the day
    entity_profiles: Vector
    transaction_rows: Ints
    transaction_profiles: Vector
    transaction_entities: Ints  # [transaction nodes, links]: entity nodes
    neighbours: Ints  # transaction nodes, for one centre and side after another
    offsets: Ints  # [centres * sides + 1]: where each centre's side starts in `neighbours`


@inlined
def _slot(table: NDArray[np.int32], ids: Ints, days: Ints, identity: int, day: int) -> int:
    """The place in an open-addressed table that holds this node, or is free for it. Free places hold -1."""
    slot = (identity * 40503 + (day >> 30) * 7919) & (len(table) - 1)
    while table[slot] >= 0 and (ids[table[slot]] != identity or days[table[slot]] != day):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def _link_row(
    index: Index, row: int, day: int, table: NDArray[np.int32], entity_ids: Ints, count: int, out: Ints
) -> int:
    """Write the row's entity nodes to `out`, adding those that are new. Returns how many there are now."""
    for link in range(len(index.links)):
        entity = index.rows[row, ENTITIES + link]
        if entity == NO_ENTITY:
            out[link] = BLANK
            continue
        slot = _slot(table, entity_ids[:, 0], entity_ids[:, 2], entity, day)
        if table[slot] < 0:
            table[slot] = count
            entity_ids[count, 0], entity_ids[count, 1], entity_ids[count, 2] = entity, index.links[link, SIBLINGS], day
            count += 1
        out[link] = table[slot]
    return count


@kernel
def _link_rows(
    index: Index, rows: Ints, days: Ints, table: NDArray[np.int32], entity_ids: Ints, count: int, out: Ints
) -> int:
    for at in range(len(rows)):
        count = _link_row(index, rows[at], days[at], table, entity_ids, count, out[at])
    return count


@kernel
def _find_neighbours(
    index: Index,
    centres: Ints,
    keep: NDArray[np.bool_],
    table: NDArray[np.int32],
    rows: Ints,
    days: Ints,
    neighbours: Ints,
    offsets: Ints,
) -> int:
    count = edges = 0
    for centre in range(BLANK + 1, len(centres)):
        entity, link, day = centres[centre, 0], centres[centre, 1], centres[centre, 2]
        for side in range(side_count(index)):
            bag = centre * side_count(index) + side
            sibling = index.links[link, SIBLINGS + side]
            first, end = (0, 0) if sibling == NO_LINK else activity(index, entity, sibling, day, 0)
            for seen in range(min(end - first, FAN_OUT)):
                if index.by_entity.entries[end - 1 - seen, TIME] < day - MEMORY:
                    break
                if len(keep) and not keep[bag * FAN_OUT + seen]:
                    continue
                row = index.by_entity.entries[end - 1 - seen, ROW]
                slot = _slot(table, rows, days, row, day)
                if table[slot] < 0:
                    table[slot], rows[count], days[count] = count, row, day
                    count += 1
                neighbours[edges] = table[slot]
                edges += 1
            offsets[bag + 1] = edges
    return count


@kernel
def _describe(index: Index, entity_ids: Ints, entities: Vector, rows: Ints, days: Ints, transactions: Vector) -> None:
    for node in range(BLANK + 1, len(entity_ids)):
        entity_profile(index, entity_ids[node, 0], entity_ids[node, 1], entity_ids[node, 2], 0, entities[node])
    for node in range(len(rows)):
        transaction_profile(index, rows[node], days[node], transactions[node])


def _table(nodes: int) -> NDArray[np.int32]:
    return np.full(1 << (nodes + nodes // 2).bit_length(), -1, np.int32)


def sample(history: History, seeds: Ints, drop: float = 0.0, rng: np.random.Generator | None = None) -> Sample:
    """Training drops a share of the edges from entities to their transactions."""
    index, seeds = history.index, np.ascontiguousarray(seeds)
    links, sides = index.links.shape[0], index.links.shape[1] - SIBLINGS
    seed_days = index.rows[seeds, DAY_START]

    def link(rows: Ints, days: Ints) -> tuple[Ints, Ints]:
        """Entity nodes are numbered as they first appear, so the seeds' own come out the same both times."""
        entity_ids = np.empty((1 + len(rows) * links, 3), np.int64)
        entity_ids[BLANK] = NO_ENTITY, NO_LINK, 0
        nodes = np.empty((len(rows), links), np.int64)
        count = _link_rows(index, rows, days, _table(len(entity_ids)), entity_ids, BLANK + 1, nodes)
        return entity_ids[:count], nodes

    centres, _ = link(seeds, seed_days)
    most = len(centres) * sides * FAN_OUT
    keep = np.zeros(0, np.bool_) if rng is None else rng.random(most, np.float32) >= drop
    rows, days, neighbours = np.empty((3, most), np.int64)
    offsets = np.zeros(len(centres) * sides + 1, np.int64)
    count = _find_neighbours(index, centres, keep, _table(most), rows, days, neighbours, offsets)
    rows, days = rows[:count], days[:count]
    entity_ids, nodes = link(np.concatenate((seeds, rows)), np.concatenate((seed_days, days)))

    entities = np.zeros((len(entity_ids), ENTITY_WIDTH), np.float32)
    transactions = np.empty((count, TRANSACTION_WIDTH), np.float32)
    _describe(index, entity_ids, entities, rows, days, transactions)
    seed_nodes, transaction_nodes = nodes[: len(seeds)], nodes[len(seeds) :]
    return Sample(
        seed_nodes, entity_ids, entities, rows, transactions, transaction_nodes, neighbours[: offsets[-1]], offsets
    )
