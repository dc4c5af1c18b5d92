"""The offer to put a confirmed fraud's identifiers and accounts on the block list, and taking it up."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.history.schema import Schema
from investigations.activity import Party, named_parties
from investigations.alerts.blocks import block_reason
from investigations.alerts.members import CULPRITS, INNOCENT, Membership, hubs_and_benign
from investigations.errors import StaleError
from investigations.graph.history_queries import history_queries
from investigations.models import UPHELD, Alert, Decision, Policy, Verdict
from investigations.related_events import as_payments
from investigations.transactions import TransactionRow, load_rows
from scoring.decisions.list_spellings import spelling_keys
from scoring.decisions.lists import MOST_AT_ONCE, active_entries, add_to_list
from scoring.models import ListEntry

OLDEST_USES = 50  # read for each identifier


@dataclass(frozen=True)
class BlockCandidate:
    party: Party
    role: str  # a culprit's role, or "identifier"
    here: int  # transactions and events of the ring
    elsewhere: int  # its other transactions, which a block would have stopped too
    suggested: bool
    honest_first: bool  # it was in honest use before this fraud


@dataclass(frozen=True)
class BlockOffer:
    candidates: list[BlockCandidate]
    withheld: int = 0  # hubs, benign entities and those on the allow list


def block_offer(decision: Decision) -> BlockOffer:
    """The identifiers on the fraud and its related events, and the culprits' accounts. Never a hub or a benign one.

    An identifier is suggested unless it was in honest use first, is one innocent payer's alone, like a stolen card, or
    is mostly used elsewhere.
    """
    if decision.verdict != Verdict.FRAUD or decision.undone_at:
        return BlockOffer([])
    membership, roles = Membership(decision.alert), dict(decision.roles.values_list("entity", "role"))
    covered = set(decision.covered_seqs())
    fraud = [row for row in membership.rows if row.seq in covered]
    culprits = {entity for entity, role in roles.items() if role in CULPRITS}
    # Whoever was merely paid may be honest, and their sign-ins are then no part of the fraud.
    paid = {entity: rows for entity, rows in membership.by_entity("payee", fraud).items() if entity in culprits}
    accused = paid | membership.by_entity("payer", fraud)
    events = membership.by_entity("payer", membership.related_events)
    first_fraud = {entity: rows[0].time for entity, rows in membership.by_entity("identifier", fraud).items()}
    for account, rows in accused.items():
        for entity in membership.by_entity("identifier", events.get(account, ())):
            first_fraud[entity] = min(first_fraud.get(entity, rows[0].time), rows[0].time)
    all_uses = membership.by_entity("identifier", [*membership.rows, *membership.related_events])
    uses = {entity: all_uses[entity] for entity in first_fraud if entity not in membership.members}
    for entity in accused:
        if roles.get(entity) in CULPRITS:
            uses[entity] = [
                *membership.paid.get(entity, ()),
                *membership.received.get(entity, ()),
                *events.get(entity, ()),
            ]

    listed = dict(active_entries().values_list("entity", "kind"))
    # A block covers other spellings too, so a value with a key is judged by the rows of all of them.
    keys = {entity: entity for entity in uses} | spelling_keys(uses, membership.schema)
    in_ring = defaultdict[int, set[int]](set)
    for entity, rows in uses.items():
        in_ring[keys[entity]].update(row.seq for row in rows)
    with history_queries() as queries:
        outside = {key: max(queries.count(key) - len(seqs), 0) for key, seqs in in_ring.items()}
    allowed = {entity for entity, kind in listed.items() if kind == ListEntry.Kind.ALLOW}
    allowed |= set(spelling_keys(allowed, membership.schema).values())  # blocking another spelling would beat the entry
    withheld = hubs_and_benign(uses) | {entity for entity in uses if not allowed.isdisjoint((entity, keys[entity]))}
    offered, candidates = uses.keys() - withheld - listed.keys(), []
    fraud_on = {entity: first_fraud[entity] for entity in offered - membership.members}
    honest_first = _in_honest_use_first(fraud_on, keys, culprits, membership.schema)
    for entity, party in named_parties(offered).items():
        here, payers = len(uses[entity]), membership.by_entity("payer", uses[entity])
        elsewhere = outside[keys[entity]]
        belongs_to_innocent = len(payers) == 1 and roles.get(next(iter(payers))) in INNOCENT
        is_mostly_elsewhere = elsewhere > len(in_ring[keys[entity]])
        is_spared = entity in membership.members or entity in honest_first or belongs_to_innocent or is_mostly_elsewhere
        role = roles.get(entity, "identifier")
        candidates.append(BlockCandidate(party, role, here, elsewhere, not is_spared, entity in honest_first))
    candidates.sort(key=lambda each: (not each.suggested, -each.here, each.party.id))
    return BlockOffer(candidates[:MOST_AT_ONCE], len(withheld))


def _in_honest_use_first(
    first_fraud: Mapping[int, datetime], keys: Mapping[int, int], culprits: set[int], schema: Schema
) -> set[int]:
    """Of identifiers, each with the time of its first fraud, those that others than culprits had used honestly before.

    Hardly any event has a label, so one is judged by the payment that followed it.
    """
    earlier = {}
    with history_queries() as queries:
        for entity, time in first_fraud.items():
            before = queries.rows(keys[entity]).between(None, to_micros(time))
            earlier[entity] = queries.history.seqs[as_payments(queries, before.oldest(OLDEST_USES))].tolist()
    honest = {
        row.seq
        for row in load_rows(chain.from_iterable(earlier.values()))
        if _looks_honest(row) and culprits.isdisjoint(row.entities_in(schema.links, "payer"))
    }
    return {entity for entity, seqs in earlier.items() if honest.intersection(seqs)}


def _looks_honest(row: TransactionRow) -> bool:
    awaits_review = row.raises and row.alert_state == Alert.State.OPEN
    return not (row.known_fraud or row.verdict in UPHELD or awaits_review)


@transaction.atomic
def block_entities(actor: User, decision: Decision, entity_ids: Collection[int] | None = None) -> list[ListEntry]:
    """Put some of the offer on the block list: by default, all that it suggests."""
    require(actor, Permission.WORK_CASES)
    Policy.lock()
    decision.refresh_from_db()
    if decision.verdict != Verdict.FRAUD or decision.undone_at:
        raise StaleError(f"Alert {decision.alert_id} does not stand confirmed as fraud.")
    offered = {each.party.id: each.suggested for each in block_offer(decision).candidates}
    wanted = set(filter(offered.get, offered) if entity_ids is None else entity_ids)
    if refused := wanted - offered.keys():
        raise InputError(
            f"Entity {min(refused)} is not on offer: it is a hub, benign, on a list already, or no part of this fraud."
        )
    if not wanted:
        raise InputError("Nothing is chosen to block.")
    entries = add_to_list(actor, wanted, ListEntry.Kind.BLOCK, block_reason(decision))
    decision.blocked = [*decision.blocked, *(entry.pk for entry in entries)]
    decision.save(update_fields=["blocked"])
    audit.record(actor, "alert.entities_blocked", decision.alert, decision=decision.pk, entities=len(entries))
    return entries
