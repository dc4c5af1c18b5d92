"""Sentences on a transaction's cluster: the parties that it is tied to, and by what. See `entity_sentences`."""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graphml.clock import MONTH
from graphml.explain.context import WHEN, Statement, TransactionContext, counted
from graphml.explain.neighbour_sentences import with_outcomes
from graphml.history.cluster_features import MOST_MEMBERS, MOST_TRANSACTIONS, NEWEST, cluster_of
from graphml.history.events import BAD, NO_ENTITY, Ints
from graphml.humanize import count, listed

MOST_NAMED = 2  # ties


class _Cluster(NamedTuple):
    """The other parties that the cluster's features read, over the last 30 days."""

    words: str  # such as "tied to 3 other users by device d1". Blank if there are none
    rows: Ints  # theirs
    ties: tuple[int, ...]  # the entities that tie the transaction or its party directly to them
    is_cut: bool  # the search left rows unread


_clusters: WeakKeyDictionary[TransactionContext, _Cluster] = WeakKeyDictionary()  # three themes ask in turn


def _cluster(context: TransactionContext) -> _Cluster:
    if context not in _clusters:
        _clusters[context] = _find_cluster(context)
    return _clusters[context]


def _find_cluster(context: TransactionContext) -> _Cluster:
    members, links, visited = cluster_of(context.history.index, context.row)
    link_of = {
        entity: link
        for entity, link in zip(members.tolist(), links.tolist(), strict=True)
        if not context.queries.was_hub(entity, link, context.time, context.row)
    }
    is_cut = len(members) == MOST_MEMBERS or len(visited) == MOST_TRANSACTIONS or _has_unread_rows(context, link_of)
    party_links, own = context.sides(context.party), context.entity(context.party)
    others = {entity for entity, link in link_of.items() if link in party_links and entity != own}
    theirs = np.isin(context.history.entities[visited][:, party_links], list(others)).any(axis=1)
    reach = _direct_ties(context, visited, link_of, others)
    if not reach:
        return _Cluster("", visited[:0], (), is_cut or bool(others))
    direct = set[int]().union(*reach.values())
    named = [_tie_in_words(context, entity, link_of[entity]) for entity in list(reach)[:MOST_NAMED]]
    rest = [count(len(reach) - MOST_NAMED, "other tie")] if len(reach) > MOST_NAMED else []
    who = counted(len(direct), f"other {context.kind(context.party)}", is_cut)
    words = f"tied to {who} by {listed([*named, *rest])}"
    if others != direct:
        words += f", and to {len(others):,}{' or more' if is_cut else ''} in all"
    return _Cluster(words, visited[theirs], tuple(reach), is_cut)


def _has_unread_rows(context: TransactionContext, link_of: dict[int, int]) -> bool:
    lists = (context.earlier(entity, side, MONTH) for entity, link in link_of.items() for side in context.sides(link))
    return any(len(rows) > NEWEST for rows in lists)


def _direct_ties(
    context: TransactionContext, visited: Ints, link_of: dict[int, int], others: set[int]
) -> dict[int, set[int]]:
    """The entities on the transaction or its party's other rows that lead to others, with those, widest first."""
    table = context.history.entities[np.append(context.row, visited)].tolist()
    own = context.entity(context.party)
    holder_links = [_holder_link(context, link) for link in range(len(context.links))]
    holders: dict[int, set[int]] = defaultdict(set)
    for cells in table:
        for entity, link in zip(cells, holder_links, strict=True):
            holders[entity].add(cells[link])
    near = [table[0], *(cells for cells in table if own != NO_ENTITY and own in cells)]
    candidates = (entity for cells in near for entity in cells if entity in link_of and entity != own)
    reach = {entity: holders[entity] & others for entity in candidates}
    return {entity: reach[entity] for entity in sorted(reach, key=lambda each: -len(reach[each])) if reach[entity]}


def _holder_link(context: TransactionContext, link: int) -> int:
    """The link of the party that an entity stands for. Between two accounts, the payer's device isn't the payee's."""
    party_links = context.sides(context.party)
    if link in party_links:
        return link
    payees = (each for each in party_links if context.links[each].role == context.links[link].of == "payee")
    return next(payees, context.party)


def _tie_in_words(context: TransactionContext, entity: int, link: int) -> str:
    name = context.name_of(entity, link)
    return f"dealings with {name}" if link in context.sides(context.party) else name


def cluster(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, is_cut = _cluster(context)
    if not words:
        untied = f"nothing ties it to another {context.kind(context.party)} {WHEN[MONTH]}"
        return None if raises or is_cut else Statement(untied)
    text = f"{words}, with {counted(len(rows), 'transaction', is_cut)} {WHEN[MONTH]}"
    return Statement(text, rows, ties) if raises and len(rows) else None


def cluster_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, _ = _cluster(context)
    frauds = rows[context.states(rows) == BAD]
    if not len(rows) or raises != bool(len(frauds)):
        return None
    some = f"{len(frauds):,}" if raises else "none"
    text = f"{words}, with {some} of {count(len(rows), 'recent transaction')} reported as fraud"
    return Statement(text, frauds if raises else rows, ties)


def cluster_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, _ = _cluster(context)
    return with_outcomes(context, words, rows, raises, ties) if len(rows) else None
