"""Sentences on the other parties around an entity, and in the transaction's cluster. See `entity_sentences`."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from graphml.clock import DAY, MONTH, WEEK
from graphml.explain.context import MOST_READ, NO_ROWS, WHEN, Statement, TransactionContext, shortest_clear_window
from graphml.explain.entity_sentences import MANY_BAD_OUTCOMES, NEW, NEWEST
from graphml.history.cluster_features import MOST_MEMBERS, MOST_TRANSACTIONS, cluster_of
from graphml.history.events import BAD, NO_ENTITY, UNKNOWN, Ints
from graphml.history.neighbour_features import NEWEST as NEWEST_PARTNERS
from graphml.history.queries import EVER
from graphml.humanize import count, duration, plural

CROWD = 20  # parties; so many suggest a public place or a real business

# Words for a cluster's other parties, their rows, and the entities that tie them to the transaction.
_Cluster = tuple[str, Ints, tuple[int, ...]]
_clusters: WeakKeyDictionary[TransactionContext, _Cluster | None] = WeakKeyDictionary()  # three themes ask in turn


def sharing(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity, shared = context.entity(link), context.links[side].role == "identifier"
    earlier = {each: context.earlier(entity, side, each) for each in ((DAY, WEEK, MONTH, EVER) if raises else (EVER,))}
    found = {each: context.others(rows, link, side) for each, rows in earlier.items()}
    window = shortest_clear_window({each: len(parties) for each, (parties, _) in found.items()})
    (parties, rows), own = found[window], earlier[window]
    is_cut = len(own) > MOST_READ
    if raises:
        enough = len(parties) >= (1 if shared else 3)
        return Statement(f"{context.tie(link, side, len(parties), is_cut)} {WHEN[window]}", rows) if enough else None
    if len(parties) >= CROWD and context.links[side].role != "payer":
        return Statement(f"{context.tie(link, side, len(parties), is_cut)}, too many to suggest a tie", rows)
    partner = context.queries.partner_link(side)
    if shared and len(own) and not (is_cut or len(parties)) and context.entity(partner) != NO_ENTITY:
        return Statement(f"no other {context.kind(partner)} has been seen with {context.named(link)}", own)
    return None


def _newest_partners(context: TransactionContext, link: int, side: int) -> tuple[list[int], Ints]:
    parties, rows = context.others(context.earlier(context.entity(link), side)[-NEWEST_PARTNERS:], link, side)
    return parties.tolist(), rows


def neighbour_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, rows), theirs = _newest_partners(context, link, side), context.queries.partner_link(side)

    def frauds(among: Iterable[int], window: int) -> dict[int, list[Ints]]:
        found = {
            party: [context.labelled(party, each, BAD, window) for each in context.sides(theirs)] for party in among
        }
        return {party: [each.rows for each in sides] for party, sides in found.items() if any(n for n, _ in sides)}

    with_fraud = frauds(parties, EVER)
    if not parties or raises != bool(with_fraud):
        return None
    if not raises:
        return Statement(f"{context.tie(link, side, len(parties))} with no known fraud", rows)
    found = {window: frauds(with_fraud, window) for window in (WEEK, MONTH)} | {EVER: with_fraud}
    window = shortest_clear_window({window: len(each) for window, each in found.items()})
    rows = np.unique(np.concatenate([each for sides in found[window].values() for each in sides]))
    return Statement(f"{context.tie(link, side, len(found[window]))} that had fraud reported {WHEN[window]}", rows)


def neighbour_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, _), theirs = _newest_partners(context, link, side), context.queries.partner_link(side)
    rows = np.unique(np.concatenate([NO_ROWS, *(context.earlier(party, theirs)[-NEWEST:] for party in parties)]))
    return _with_outcomes(context, context.tie(link, side, len(parties)), rows, raises) if parties else None


def _with_outcomes(
    context: TransactionContext, start: str, rows: Ints, raises: bool, ties: tuple[int, ...] = ()
) -> Statement | None:
    if not context.history.schema.outcomes:
        return None
    words, states = context.worst_outcome(rows)
    settled, bad = rows[states != UNKNOWN], rows[states == BAD]
    if len(settled) < 2 or raises != (len(bad) >= MANY_BAD_OUTCOMES * len(settled)):
        return None
    some = f"{'' if raises else 'only '}{len(bad):,}" if len(bad) else "none"
    text = f"{start}: {some} of {len(settled):,} recent settled transactions among them had {words}"
    return Statement(text, bad if raises else settled, ties)


def neighbours(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, rows), theirs = _newest_partners(context, link, side), context.queries.partner_link(side)
    new = [party for party in parties if context.age(party, theirs) < NEW]
    if raises and new and 2 * len(new) >= len(parties):
        of_new = rows[np.isin(context.history.entities[rows, theirs], new)]
        return Statement(f"{context.tie(link, side, len(new))} first seen in the last {duration(NEW)}", of_new)
    if not raises and parties and not new and context.links[side].role != "payer":
        return Statement(f"{context.tie(link, side, len(parties))} known for over {duration(NEW)}", rows)
    return None


def _cluster(context: TransactionContext) -> _Cluster | None:
    if context not in _clusters:
        _clusters[context] = _find_cluster(context)
    return _clusters[context]


def _find_cluster(context: TransactionContext) -> _Cluster | None:
    members, links, visited = cluster_of(context.history.index, context.row)
    party, own = context.party, context.entity(context.party)
    capped = len(members) == MOST_MEMBERS or len(visited) == MOST_TRANSACTIONS
    is_party = np.isin(links, context.sides(party))
    others = members[is_party & (members != own)]
    rows = visited[np.isin(context.history.entities[visited][:, context.sides(party)], others).any(axis=1)]
    if not len(rows):
        return None
    by_transfers = len(context.sides(party)) > 1 and context.links[party].role == "payer"
    table = context.history.entities[np.append(visited, context.row)]

    def is_tie(entity: int, link: int) -> bool:
        if link in context.sides(party):
            joins = by_transfers and entity != own
        else:
            joins = len(set(table[(table == entity).any(axis=1), party].tolist())) > 1
        return joins and not context.queries.was_hub(entity, link, context.time, context.row)

    ties = [each for each in zip(members.tolist(), links.tolist(), strict=True) if is_tie(*each)]
    kinds = sorted({plural(context.kind(link)) for _, link in ties if link not in context.sides(party)})
    through = f"shared {' and '.join(kinds) if 0 < len(kinds) < 3 else 'identifiers'}"
    if by_transfers:
        through = f"payments or {through}" if kinds else "payments"
    who = f"{'at least ' if capped else ''}{count(len(others), f'other {context.kind(party)}')}"
    return f"tied through {through} to {who}", rows, tuple(entity for entity, _ in ties)


def cluster(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    found = _cluster(context)
    if found is None:
        untied = f"nothing ties it to another {context.kind(context.party)} {WHEN[MONTH]}"
        return None if raises else Statement(untied)
    start, rows, ties = found
    text = f"{start}, with {count(len(rows), 'transaction')} {WHEN[MONTH]}"
    return Statement(text, rows, ties) if raises else None


def cluster_fraud(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    if not (found := _cluster(context)):
        return None
    start, rows, ties = found
    frauds = rows[context.states(rows) == BAD]
    if raises != bool(len(frauds)):
        return None
    if raises:
        return Statement(f"{start}, with {count(len(frauds), 'recent transaction')} reported as fraud", frauds, ties)
    return Statement(f"{start}, with no known fraud in {count(len(rows), 'recent transaction')}", rows, ties)


def cluster_outcomes(context: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    if not (found := _cluster(context)):
        return None
    start, rows, ties = found
    return _with_outcomes(context, start, rows, raises, ties)
