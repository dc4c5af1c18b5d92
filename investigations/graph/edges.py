"""Transactions as a graph's edges: money from payer to payee, and a party's use of an identifier.

A node is an entity's id. Where a transaction lacks a party it stands in for it, as the negative of its seq. An event
without an amount gives only ties of use.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from graphml.history.schema import Role
from investigations.graph.history_queries import moves_money

TRANSACTION = "transaction"


class Edges(NamedTuple):
    row: Ints
    source: Ints
    target: Ints
    money: NDArray[np.bool_]


def parties(queries: HistoryQueries, rows: Ints, role: Role) -> Ints:
    """Each row's first entity in a role, or NO_ENTITY."""
    found = np.full(len(rows), NO_ENTITY)
    for entities in queries.entities(rows, [place for place, link in enumerate(queries.links) if link.role == role]).T:
        found = np.where(found == NO_ENTITY, entities, found)
    return found


def payers(queries: HistoryQueries, rows: Ints) -> Ints:
    """The node that pays on each row."""
    payer = parties(queries, rows, "payer")
    return np.where(payer == NO_ENTITY, -queries.history.seqs[rows], payer)


def edges_of(queries: HistoryQueries, rows: Ints) -> Edges:
    entities, itself = queries.entities(rows), -queries.history.seqs[rows]
    source, payee = payers(queries, rows), parties(queries, rows, "payee")
    paid = payee != NO_ENTITY
    used = (entities != NO_ENTITY) & (entities != source[:, None]) & (entities != payee[:, None])
    # With no payee an arrow only leads to a node for each transaction, so it is drawn if nothing else would be.
    arrow = paid | ~used.any(axis=1)
    parts = [(rows[arrow], source[arrow], np.where(paid, payee, itself)[arrow])]
    for place, link in enumerate(queries.links):
        owner, on = np.where(paid, payee, source) if link.of == "payee" else source, used[:, place]
        parts.append((rows[on], owner[on], entities[on, place]))
    row, source, target = map(np.concatenate, zip(*parts, strict=True))
    return Edges(row, source, target, (np.arange(len(row)) < arrow.sum()) & moves_money(queries, row))


def types_of(queries: HistoryQueries, rows: Ints) -> dict[int, str]:
    """The type of every node that the rows can give."""
    types = dict.fromkeys((-queries.history.seqs[rows]).tolist(), TRANSACTION)
    for link, entities in zip(queries.links, queries.entities(rows).T, strict=True):
        types.update(dict.fromkeys(entities[entities != NO_ENTITY].tolist(), link.type))
    return types
