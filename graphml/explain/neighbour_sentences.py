"""Sentences on the other parties around an entity, and in the transaction's cluster. See `entity_sentences`."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from graphml.clock import DAY
from graphml.explain.context import (
    MONTH,
    MOST_READ,
    NO_ROWS,
    WEEK,
    WHEN,
    Statement,
    TransactionContext,
    lasting,
    telling_window,
)
from graphml.explain.entity_sentences import MANY_BAD_OUTCOMES, NEW, NEWEST
from graphml.history.cluster_features import MOST_MEMBERS, MOST_TRANSACTIONS, cluster_of
from graphml.history.events import BAD, NO_ENTITY, UNKNOWN, Ints
from graphml.history.neighbour_features import NEWEST as NEWEST_PARTNERS
from graphml.history.queries import EVER
from graphml.humanize import count, plural

CROWD = 20  # parties; so many suggest a public place or a real business

# Words for a cluster's other parties, their rows, and the entities that tie them to the transaction.
_Cluster = tuple[str, Ints, tuple[int, ...]]
_clusters: WeakKeyDictionary[TransactionContext, _Cluster | None] = WeakKeyDictionary()  # three themes ask in turn


def sharing(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    entity, shared = scene.entity(link), scene.links[side].role == "identifier"
    earlier = {each: scene.earlier(entity, side, each) for each in ((DAY, WEEK, MONTH, EVER) if raises else (EVER,))}
    found = {each: scene.others(rows, link, side) for each, rows in earlier.items()}
    window = telling_window({each: len(parties) for each, (parties, _) in found.items()})
    (parties, rows), own = found[window], earlier[window]
    is_cut = len(own) > MOST_READ
    if raises:
        enough = len(parties) >= (1 if shared else 3)
        return Statement(f"{scene.tie(link, side, len(parties), is_cut)} {WHEN[window]}", rows) if enough else None
    if len(parties) >= CROWD and scene.links[side].role != "payer":
        return Statement(f"{scene.tie(link, side, len(parties), is_cut)}, too many to suggest a tie", rows)
    partner = scene.queries.partner_link(side)
    if shared and len(own) and not (is_cut or len(parties)) and scene.entity(partner) != NO_ENTITY:
        return Statement(f"no other {scene.kind(partner)} has been seen with {scene.named(link)}", own)
    return None


def _company(scene: TransactionContext, link: int, side: int) -> tuple[list[int], Ints]:
    parties, rows = scene.others(scene.earlier(scene.entity(link), side)[-NEWEST_PARTNERS:], link, side)
    return parties.tolist(), rows


def company_fraud(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, rows), theirs = _company(scene, link, side), scene.queries.partner_link(side)

    def frauds(among: Iterable[int], window: int) -> dict[int, list[Ints]]:
        found = {party: [scene.labelled(party, each, BAD, window) for each in scene.sides(theirs)] for party in among}
        return {party: [each.rows for each in sides] for party, sides in found.items() if any(n for n, _ in sides)}

    guilty = frauds(parties, EVER)
    if not parties or raises != bool(guilty):
        return None
    if not raises:
        return Statement(f"{scene.tie(link, side, len(parties))} with no known fraud", rows)
    found = {window: frauds(guilty, window) for window in (WEEK, MONTH)} | {EVER: guilty}
    window = telling_window({window: len(each) for window, each in found.items()})
    rows = np.unique(np.concatenate([each for sides in found[window].values() for each in sides]))
    return Statement(f"{scene.tie(link, side, len(found[window]))} that had fraud reported {WHEN[window]}", rows)


def company_outcomes(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, _), theirs = _company(scene, link, side), scene.queries.partner_link(side)
    rows = np.unique(np.concatenate([NO_ROWS, *(scene.earlier(party, theirs)[-NEWEST:] for party in parties)]))
    return _with_outcomes(scene, f"{scene.tie(link, side, len(parties))}:", rows, raises) if parties else None


def _with_outcomes(scene: TransactionContext, start: str, rows: Ints, raises: bool) -> Statement | None:
    if not scene.history.schema.outcomes:
        return None
    words, states = scene.worst_outcome(rows)
    settled, bad = rows[states != UNKNOWN], rows[states == BAD]
    if len(settled) < 2 or raises != (len(bad) >= MANY_BAD_OUTCOMES * len(settled)):
        return None
    some = f"{'' if raises else 'only '}{len(bad):,}" if len(bad) else "none"
    text = f"{start} {some} of {len(settled):,} recent settled transactions among them had {words}"
    return Statement(text, bad if raises else settled)


def company(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    (parties, rows), theirs = _company(scene, link, side), scene.queries.partner_link(side)
    new = [party for party in parties if scene.age(party, theirs) < NEW]
    if raises and new and 2 * len(new) >= len(parties):
        shown = rows[np.isin(scene.history.entities[rows, theirs], new)]
        return Statement(f"{scene.tie(link, side, len(new))} first seen in the last {lasting(NEW)}", shown)
    if not raises and parties and not new and scene.links[side].role != "payer":
        return Statement(f"{scene.tie(link, side, len(parties))} known for over {lasting(NEW)}", rows)
    return None


def _cluster(scene: TransactionContext) -> _Cluster | None:
    if scene not in _clusters:
        _clusters[scene] = _find_cluster(scene)
    return _clusters[scene]


def _find_cluster(scene: TransactionContext) -> _Cluster | None:
    members, links, visited = cluster_of(scene.history.index, scene.row)
    party, own = scene.party, scene.entity(scene.party)
    capped = len(members) == MOST_MEMBERS or len(visited) == MOST_TRANSACTIONS
    is_party = np.isin(links, scene.sides(party))
    others = members[is_party & (members != own)]
    rows = visited[np.isin(scene.history.entities[visited][:, scene.sides(party)], others).any(axis=1)]
    if not len(rows):
        return None
    by_transfers = len(scene.sides(party)) > 1 and scene.links[party].role == "payer"
    table = scene.history.entities[np.append(visited, scene.row)]

    def is_tie(entity: int, link: int) -> bool:
        if link in scene.sides(party):
            joins = by_transfers and entity != own
        else:
            joins = len(set(table[(table == entity).any(axis=1), party].tolist())) > 1
        return joins and not scene.queries.was_hub(entity, link, scene.time, scene.row)

    ties = [each for each in zip(members.tolist(), links.tolist(), strict=True) if is_tie(*each)]
    kinds = sorted({plural(scene.kind(link)) for _, link in ties if link not in scene.sides(party)})
    through = f"shared {' and '.join(kinds) if 0 < len(kinds) < 3 else 'identifiers'}"
    if by_transfers:
        through = f"payments or {through}" if kinds else "payments"
    who = f"{'at least ' if capped else ''}{count(len(others), f'other {scene.kind(party)}')}"
    return f"tied through {through} to {who}", rows, tuple(entity for entity, _ in ties)


def cluster(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    found = _cluster(scene)
    if found is None:
        return None if raises else Statement(f"nothing ties it to another {scene.kind(scene.party)} {WHEN[MONTH]}")
    start, rows, ties = found
    text = f"{start}, with {count(len(rows), 'transaction')} {WHEN[MONTH]}"
    return Statement(text, rows, ties) if raises else None


def cluster_fraud(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    if not (found := _cluster(scene)):
        return None
    start, rows, ties = found
    frauds = rows[scene.states(rows) == BAD]
    if raises != bool(len(frauds)):
        return None
    if raises:
        return Statement(f"{start}, with {count(len(frauds), 'recent transaction')} reported as fraud", frauds, ties)
    return Statement(f"{start}, with no known fraud in {count(len(rows), 'recent transaction')}", rows, ties)


def cluster_outcomes(scene: TransactionContext, link: int, side: int, raises: bool) -> Statement | None:
    if not (found := _cluster(scene)):
        return None
    said = _with_outcomes(scene, f"{found[0]}:", found[1], raises)
    return said and Statement(said.text, said.rows, found[2])
