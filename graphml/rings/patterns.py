"""A ring's pattern in plain words, and a role for each party. Both follow from the mapping's roles and the ties."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from graphml.history.events import Ints
from graphml.history.index import History
from graphml.humanize import listed, noun
from graphml.rings.enums import MemberRole, Pattern
from graphml.rings.flow_patterns import MOSTLY, classify_flow
from graphml.rings.ring_features import RingFeatures

HIJACKED = 0.4  # of the identifiers are new to their accounts
INSIDER = 0.3  # of a payee's trade is the ring's
MOST_SELLERS = 3
SHORTEST_CHAIN = 3  # steps


class RingDescription(NamedTuple):
    pattern: Pattern
    reason: str
    roles: dict[int, MemberRole]  # by entity


def describe_ring(history: History, rows: Ints, now: int, low_scored: Collection[int] = ()) -> RingDescription:
    """`low_scored` are those of the rows that are there by their ties alone."""
    whole = RingFeatures(history, rows, now)
    unsuspected = whole.unsuspected(low_scored)
    ring = whole.without(unsuspected)
    found = None if _money_moves_on(ring) else _takeover(ring) or _collusion(ring) or _one_operator(ring)
    pattern, reason, roles = found or _money_flow(ring)
    for payee, receipts in ring.receipts.items():
        insider = not ring.parties.is_shop(payee, receipts) and ring.share_of_trade(payee) >= MOSTLY and receipts > 1
        roles.setdefault(payee, MemberRole.MULE if insider else MemberRole.BYSTANDER)
    for payer in unsuspected:
        hijacked = pattern == Pattern.ACCOUNT_TAKEOVER and whole.new_ties(payer)
        roles[payer] = MemberRole.VICTIM if hijacked else MemberRole.BYSTANDER
    roles = dict.fromkeys(whole.receipts, MemberRole.BYSTANDER) | roles
    return RingDescription(pattern, reason, {entity: role for entity, role in roles.items() if entity >= 0})


def _money_moves_on(ring: RingFeatures) -> bool:
    between = ring.rows_of.keys() & ring.receipts.keys()
    passing = sum(payer in between or payee in between for payer, payee in zip(ring.payers, ring.payees, strict=True))
    return 2 * passing >= len(ring.rows)


def _most(ring: RingFeatures, number: int) -> bool:
    return 2 * number >= len(ring.rows_of)


def _tied_by(ring: RingFeatures) -> str:
    rare = [entity for entity in ring.shared if not ring.is_public(entity)] or ring.shared
    uses = Counter(ring.history.schema.links[ring.link_of[entity]].type for entity in rare)
    return listed(noun(name) for name, _ in uses.most_common(3))


def _takeover(ring: RingFeatures) -> RingDescription | None:
    strangers = len(ring.pasts) - len(ring.acquainted)
    # A thief who keeps the owner's card and address changes few identifiers. Sleepers had some tie before they struck.
    hijacked = not ring.acquainted or ring.novelty >= HIJACKED
    if not (_most(ring, len(ring.tied)) and _most(ring, strangers) and hijacked):
        return None
    roles = {payer: MemberRole.VICTIM if payer in ring.pasts else MemberRole.MULE for payer in ring.rows_of}
    reason = f"Accounts with an ordinary past and nothing in common came to be used with the same {_tied_by(ring)}."
    return RingDescription(Pattern.ACCOUNT_TAKEOVER, reason, roles)


def _collusion(ring: RingFeatures) -> RingDescription | None:
    parties, buyers = ring.parties, len(ring.rows_of)
    sellers = {
        payee: orders
        for payee, orders in ring.receipts.most_common(MOST_SELLERS)
        if orders > 1 and ring.share_of_trade(payee) >= INSIDER
        if not (ring.flows and len(parties.past(payee, parties.payer_links, ring.now + 1)))  # a seller only sells
    }
    orders = sum(sellers.values())
    if orders < MOSTLY * len(ring.rows) or buyers <= len(sellers):
        return None
    regulars = [payer for payer, past in ring.pasts.items() if sellers.keys() & parties.payees(past)]
    repeating = sum(len(rows) > 1 for rows in ring.rows_of.values())
    if ring.identifiers(ring.rows, "payee") & ring.identifiers(ring.rows):
        sign = "and an identifier ties buyer to seller"
    elif not any(map(ring.is_booming, sellers)):
        return None  # quiet shops whose trade went on as ever were only where the buyers spent
    elif _most(ring, len(ring.tied)):
        sign = f"and are tied to each other by {_tied_by(ring)}"
    elif ring.flows:
        return None
    elif _most(ring, buyers - len(ring.pasts)):
        sign = "and most are new accounts"
    elif _most(ring, repeating) and not _most(ring, len(regulars)) and all(map(ring.is_booming, sellers)):
        sign = "again and again, though most had never bought there"
    else:
        return None
    roles = dict.fromkeys(ring.rows_of, MemberRole.MULE) | _passers_by(ring)
    whom = "one seller" if len(sellers) == 1 else f"{len(sellers)} sellers"
    reason = f"{buyers:,} buyers paid mostly {whom}, {sign}."
    return RingDescription(Pattern.COLLUSION, reason, roles | dict.fromkeys(sellers, MemberRole.ORGANISER))


def _one_operator(ring: RingFeatures) -> RingDescription | None:
    if not _most(ring, len(ring.tied)):
        return None
    number, tied_by = len(ring.rows_of), _tied_by(ring)
    # The account that reaches most others is likely the operator's own, and among equals the first to appear.
    reach: Counter[int] = Counter()
    for payers in ring.shared.values():
        reach.update(dict.fromkeys(payers, len(payers) - 1))
    organiser = max(ring.rows_of, key=reach.__getitem__)
    roles = dict.fromkeys(ring.rows_of, MemberRole.MULE) | _passers_by(ring) | {organiser: MemberRole.ORGANISER}
    if _most(ring, len(ring.pasts)):
        reason = f"{number:,} accounts, tied by {tied_by}, built an ordinary past and then struck together."
        return RingDescription(Pattern.SLEEPER_ACCOUNTS, reason, roles)
    if _is_chain(ring):
        reason = f"{number:,} accounts are tied one to the next by {tied_by}, with nothing that most of them share."
        return RingDescription(Pattern.IDENTITY_CHAIN, reason, roles)
    return RingDescription(Pattern.ACCOUNT_FARM, f"{number:,} payers, mostly new, are tied by {tied_by}.", roles)


def _is_chain(ring: RingFeatures) -> bool:
    """In a farm any account is a step or two from any other. A chain's length grows with its accounts."""
    widest = max(ring.shared.values(), key=len)
    if 2 * len(widest) > len(ring.tied):
        return False
    identifiers_of = defaultdict(list)
    for entity, payers in ring.shared.items():
        for payer in payers:
            identifiers_of[payer].append(entity)

    def farthest(start: int) -> tuple[int, int]:
        unused, seen, newest, steps = dict(ring.shared), {start}, {start}, 0
        while further := {far for near in newest for tie in identifiers_of[near] for far in unused.pop(tie, ())} - seen:
            seen |= further
            newest, steps = further, steps + 1
        return min(newest), steps

    end, _ = farthest(min(widest))
    return farthest(end)[1] >= max(SHORTEST_CHAIN, len(ring.tied) / 4)


def _passers_by(ring: RingFeatures) -> dict[int, MemberRole]:
    """Old customers who paid once and share nothing with the others."""
    once = (payer for payer in ring.pasts if len(ring.rows_of[payer]) == 1 and payer not in ring.tied)
    return dict.fromkeys(once, MemberRole.BYSTANDER)


def _money_flow(ring: RingFeatures) -> RingDescription:
    flow = classify_flow(zip(ring.payers, ring.payees, strict=True))
    roles = dict.fromkeys(ring.rows_of, MemberRole.MULE)
    # Old customers at a payee whose payments turn bad are losing their own money.
    if not ring.flows:
        roles |= {payer: MemberRole.VICTIM for payer in ring.pasts if payer not in ring.tied}
    for payee, receipts in ring.receipts.items():
        if not ring.parties.is_shop(payee, receipts):
            roles[payee] = MemberRole.MULE
    roles |= dict.fromkeys(flow.centres, MemberRole.ORGANISER)
    if ring.flows:
        roles |= dict.fromkeys(_drained(ring, flow.centres), MemberRole.VICTIM)
    return RingDescription(flow.pattern, flow.reason, roles)


def _drained(ring: RingFeatures, centres: Collection[int]) -> list[int]:
    """Old customers who only paid in: once, or with a thief's identifiers. Not those long tied to who got the money."""
    strangers = ring.tied.difference(ring.acquainted, centres)
    theirs = set[int]().union(*map(ring.old_ties, ring.receipts.keys() & ring.pasts.keys()))
    return [
        payer
        for payer in ring.pasts
        if payer not in ring.receipts and not ring.old_ties(payer) & theirs
        if len(ring.rows_of[payer]) == 1 or (payer in strangers)
    ]
