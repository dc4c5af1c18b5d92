"""Sentences on a transaction's cluster: the parties that it is tied to, and by what. See `entity_sentences`."""

from collections import defaultdict
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graphml.clock import MONTH
from graphml.explain.context import NO_ROWS, WHEN, Statement, TransactionContext, counted
from graphml.explain.neighbour_sentences import with_outcomes
from graphml.history.borrowing import with_borrowed
from graphml.history.cluster_features import MOST_MEMBERS, MOST_TRANSACTIONS, NEWEST, cluster_of
from graphml.history.events import BAD, NO_ENTITY, Ints
from graphml.humanize import count, listed

MOST_NAMED = 2  # ties


class _Cluster(NamedTuple):
    """The other parties that the cluster's features read, over the last 30 days."""

    words: str  # such as "to 3 other users by device d1". Blank if there are none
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
    rows = np.append(context.row, visited)
    table = with_borrowed(context.history.index, rows)
    own, holders = context.entity(context.party), _holders(context, rows, table)
    reach = {entity: holders[entity] - {own} for entity in link_of}
    others = set[int]().union(*reach.values())
    is_full = len(members) == MOST_MEMBERS or len(visited) == MOST_TRANSACTIONS
    near_links = context.history.schema.near_links  # a key that is a hub hides who shares one of its values
    # Those who had events and no transaction go uncounted, as do another source's parties of another type.
    is_cut = (
        is_full
        or len(context.history.schema.sources) > 1
        or not others <= link_of.keys()
        or any(link in near_links and each not in link_of for each, link in zip(members, links, strict=True))
        or _has_unread_rows(context, link_of)
    )

    near = [table[0].tolist(), *(cells for cells in table.tolist() if own != NO_ENTITY and own in cells)]
    ties = [entity for entity in dict.fromkeys(chain(*near)) if entity != own and reach.get(entity)]
    if not ties:
        return _Cluster("", NO_ROWS, (), is_cut or bool(others))
    ties.sort(key=lambda entity: -len(reach[entity]))
    by_named, direct = (set[int]().union(*(reach[entity] for entity in some)) for some in (ties[:MOST_NAMED], ties))
    named = listed(_tie_in_words(context, entity, link_of[entity]) for entity in ties[:MOST_NAMED])
    words = f"to {counted(len(by_named), f'other {context.kind(context.party)}', is_cut)} by {named}"
    or_more = " or more" if is_cut else ""
    if direct != by_named:
        words += f", {'and ' if others == direct else ''}to {len(direct):,}{or_more} counting its other ties"
    if others != direct:
        words += f", and to {len(others):,}{or_more} counting indirect ties"
    theirs = np.isin(table[1:, context.sides(context.party)], list(others)).any(axis=1)
    return _Cluster(words, visited[theirs], tuple(ties), is_cut)


def _has_unread_rows(context: TransactionContext, link_of: dict[int, int]) -> bool:
    lists = (context.earlier(entity, side, MONTH) for entity, link in link_of.items() for side in context.sides(link))
    return any(len(rows) > NEWEST for rows in lists)


def _holders(context: TransactionContext, rows: Ints, table: Ints) -> dict[int, set[int]]:
    """For each entity on some rows, the parties that hold it. A party holds itself."""
    holders, actors = defaultdict(set), context.history.parties(rows)
    for link in range(len(context.links)):
        if (holder := _holder_link(context, link)) not in context.every_side(context.party):
            continue
        parties = actors if holder != link and holder == context.party_of(link) else table[:, holder]
        for entity, party in zip(table[:, link].tolist(), parties.tolist(), strict=True):
            if NO_ENTITY not in (entity, party):
                holders[entity].add(party)
    return holders


def _holder_link(context: TransactionContext, link: int) -> int:
    """The link of the party that holds an entity. Between two accounts, the payer's device isn't the payee's."""
    party_links = context.every_side(context.party)
    if link in party_links:
        return link
    fellows = (each for each in party_links if context.party_of(each) == context.party_of(link))
    payees = (each for each in fellows if context.links[each].role == context.links[link].of == "payee")
    return next(payees, context.party_of(link))


def _tie_in_words(context: TransactionContext, entity: int, link: int) -> str:
    name = context.name_of(entity, link)
    return f"dealings with {name}" if link in context.every_side(context.party) else name


def cluster(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, is_cut = _cluster(context)
    if not words:
        untied = f"nothing ties it to another {context.kind(context.party)} {WHEN[MONTH]}"
        return None if raises or is_cut else Statement(untied)
    # Most of what the others did has nothing to do with the ties, so it is neither counted nor shown.
    on_ties = rows[np.isin(with_borrowed(context.history.index, rows), ties).any(axis=1)]
    return Statement(f"tied {WHEN[MONTH]} {words}", on_ties, ties) if raises and len(rows) else None


def cluster_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, _ = _cluster(context)
    frauds = rows[context.states(rows) == BAD]
    if not len(rows) or raises != bool(len(frauds)):
        return None
    some = f"{len(frauds):,}" if raises else "none"
    recent = count(len(rows), f"recent {context.noun(context.party)}")
    text = f"tied {words}, with {some} of {recent} among them reported as fraud"
    return Statement(text, frauds if raises else rows, ties)


def cluster_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    words, rows, ties, _ = _cluster(context)
    can_settle = len(rows) and context.moves_money(context.party)
    return with_outcomes(context, f"tied {words}", rows, raises, ties) if can_settle else None
