"""Implicated members: transactions with a low score that join a ring through their ties to its suspects."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from graphml.rings.parties import Parties
from graphml.rings.ties import RowLookup, Ties, kind_of

# The ring's share in the use of an identifier that several of its payers have, or of each of the two parties.
IDENTIFIER_SHARE = 0.5
PARTY_SHARE = 0.3


def implication_candidates(ties: Ties, parties: Parties) -> list[int]:
    """The rows next to suspects that might be implicated. Having their payer is never enough."""
    beyond_the_payer = np.isin(ties.link, parties.flow_links) | ~np.isin(ties.link, parties.payer_links)
    near: list[int] = np.unique(ties.other[(ties.suspicion >= PARTY_SHARE / 2) & beyond_the_payer]).tolist()
    return near


def implicate(lookup: RowLookup, parties: Parties, rows: Collection[int], ring_of: Mapping[int, int]) -> dict[int, int]:
    """The ring that each of the rows belongs to, if any. Only suspects implicate, so suspicion doesn't creep outward.

    A victim's own purchase has the payer in common with the ring, and the payer's own device, and that is too little.
    """
    schema = lookup.history.schema
    is_identifier = [kind_of(schema, link) == "identifier" for link in schema.links]
    ties = lookup.ties(rows)
    ties = ties.where(ties.suspicion >= PARTY_SHARE)
    shares: dict[tuple[int, int], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    users: dict[tuple[int, int, int], set[int]] = defaultdict(set)
    columns = (ties.row.tolist(), ties.link.tolist(), ties.other.tolist(), ties.share.tolist())
    for row, link, other, share, payer in zip(*columns, parties.payers(ties.other), strict=True):
        if other in lookup.suspects and (ring := ring_of.get(other, lookup.statuses[other].ring)):
            shares[row, ring][link] += share
            users[row, ring, link].add(payer)

    found: dict[int, int] = {}
    for (row, ring), by_link in sorted(shares.items(), key=lambda item: sum(item[1].values())):
        (payer,) = parties.payers([row])
        on_its_identifier = any(
            is_identifier[link] and share >= IDENTIFIER_SHARE and users[row, ring, link] - {payer}
            for link, share in by_link.items()
        )
        between_its_parties = all(
            any(by_link.get(link, 0) >= PARTY_SHARE for link in links)
            for links in (parties.payer_links, parties.payee_links)
        )
        if on_its_identifier or between_its_parties:
            found[row] = ring
    return found
