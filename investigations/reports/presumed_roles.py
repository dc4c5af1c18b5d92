"""Who is presumed innocent in a report: those whose own past, or the verdict's typology, says that they were robbed.

An alert is on whoever paid, and a ring's roles follow its shape, so either may take a victim for a culprit.
"""

import re
from collections import Counter
from datetime import timedelta

from graphml.clock import to_micros
from graphml.data.entity_kinds import entity_kind
from graphml.history.queries import HistoryQueries
from graphml.rings.enums import MemberRole, Pattern
from investigations.activity import ActivityRow, Party, by_party
from investigations.alerts.members import CoverageChoices
from investigations.graph.history_queries import history_queries
from investigations.models import AlertItem, Decision, Verdict
from investigations.reports.evidence import Evidence, EvidenceMember
from investigations.typologies import suggested_typology
from scoring.db.bulk_sql import among
from scoring.events.labels import casework_fraud
from scoring.typologies import Typology

SETTLED_AFTER = timedelta(days=1)  # a party has a past if it was active this long before its first reported payment
RECENT_PAST = 100  # transactions
PAYER_IS_ROBBED = (Typology.ACCOUNT_TAKEOVER, Typology.SCAM)
PAYER_IS_CULPRIT = (
    *(Typology.ACCOUNT_FARM, Typology.SLEEPER_ACCOUNTS, Typology.IDENTITY_FRAUD, Typology.COLLUSION),
    *(Typology.STRUCTURING, Typology.PASS_THROUGH, Typology.DORMANT_ACCOUNT, Typology.LISTED_COUNTRY),
    Typology.REFUND_ABUSE,
)
_TAKEOVER = re.compile(r"(?i)\b(?:take[ -]?over|taken over|ATO|hijack\w*)\b")


def roles_from_the_past(sheet: Evidence) -> dict[int, str]:
    """Of the subjects who only paid or only received. It reads the history, so call it before locking the database."""
    paid, received = by_party(sheet.reported, "payer"), by_party(sheet.transactions, "payee")
    acts = by_party(sheet.rows, "payer")
    holders = Counter(party.id for rows in acts.values() for party in _identifiers(rows))
    shared = {entity for entity, payers in holders.items() if payers > 1} - set(sheet.widely_used)
    sleepers = any(each.pattern == Pattern.SLEEPER_ACCOUNTS for each in sheet.patterns)
    members = [each for each in sheet.subjects if (each.party in paid) != (each.party in received)]
    with history_queries() as queries:
        pasts = {each.party: _past(queries, each.party, (paid | received)[each.party]) for each in members}
        sellers = {party for party in pasts if party in received and _only_sells(queries, party)}
    fraud = casework_fraud("transaction_id", {seq for past in pasts.values() for seq in past})
    found: dict[int, str] = {}
    for member in members:
        party = member.party
        past = [entities for seq, entities in pasts[party].items() if seq not in fraud]
        if party in received:
            if not member.role and party in sellers and len(past) > len(received[party]):
                found[party.id] = MemberRole.BYSTANDER.value
        elif past:
            recent = [row for row in acts[party] if row.time >= paid[party][0].time - SETTLED_AFTER]
            usual, used = set[int]().union(*past), _identifiers(recent)
            tied = {each.id for each in used} & shared
            if tied & usual or (tied and sleepers):
                continue  # it knew the others before
            if any(each.id not in usual and entity_kind(each.type) not in ("ip", "card") for each in used):
                found[party.id] = MemberRole.VICTIM.value
            elif not tied and member.role != MemberRole.ORGANISER:
                found[party.id] = MemberRole.BYSTANDER.value
        elif entity_kind(party.type) == "card" and not member.role:
            found[party.id] = MemberRole.BYSTANDER.value  # a stolen card's first use here has no past
    return found


def with_presumed_roles(sheet: Evidence) -> Evidence:
    """A role that an analyst chose in a verdict comes first, then the verdict's typology, and then the party's past."""
    items = AlertItem.objects.filter(pk__in=among(entry.seq for entry in sheet.reported))
    alerts = dict(items.values_list("pk", "alert"))
    standing = Decision.objects.filter(alert__in=among(set(alerts.values())), undone_at=None)
    decisions = list(standing.select_related("alert").order_by("pk"))
    chosen: dict[int, str] = {}
    for decision in decisions:
        chosen |= CoverageChoices.from_json(decision.choices).roles
    typologies = {each.alert_id: _typology(each) for each in decisions}
    paid, received = by_party(sheet.reported, "payer"), by_party(sheet.transactions, "payee")
    takeover = any(each.pattern == Pattern.ACCOUNT_TAKEOVER for each in sheet.patterns)
    subjects, victims = [], list(sheet.victims)
    for member in sheet.subjects:
        party = member.party
        role = chosen.get(party.id) or ""
        if not role:
            own = [] if party in received else paid.get(party, [])
            found = {typologies.get(alerts.get(entry.seq, 0), "") for entry in own}
            role = _presumed(sheet.presumed_roles.get(party.id, ""), found, takeover and bool(own), party)
        if role == MemberRole.VICTIM:
            victims.append(EvidenceMember(party=party, role=role, decided=party.id in chosen))
        elif role != MemberRole.BYSTANDER:
            subjects.append(member)
    return sheet.model_copy(update={"subjects": subjects, "victims": victims})


def _presumed(by_past: str, typologies: set[str], in_a_takeover: bool, party: Party) -> str:
    stolen = entity_kind(party.type) == "card" and typologies & {Typology.STOLEN_CARDS, Typology.CARD_TESTING}
    if stolen or typologies.intersection(PAYER_IS_ROBBED):
        return MemberRole.VICTIM.value
    if typologies.intersection(PAYER_IS_CULPRIT):
        return ""
    return by_past or (MemberRole.BYSTANDER.value if in_a_takeover else "")


def _typology(decision: Decision) -> str:
    """What the analyst found, by choice or in the reason, where the ring's shape doesn't suggest it already."""
    suggested = suggested_typology(decision.alert.pattern)
    if decision.typology not in ("", suggested):
        return decision.typology
    is_takeover = decision.verdict == Verdict.FRAUD and _TAKEOVER.search(decision.reason)
    return Typology.ACCOUNT_TAKEOVER if is_takeover and suggested != Typology.ACCOUNT_TAKEOVER else ""


def _identifiers(entries: list[ActivityRow]) -> set[Party]:
    """The payer's own."""
    return {party for entry in entries for party in entry.identifiers if entry.payer in entry.holders(party)}


def _past(queries: HistoryQueries, party: Party, entries: list[ActivityRow]) -> dict[int, set[int]]:
    """The entities on each of its last earlier transactions, by seq."""
    before = to_micros(min(entry.time for entry in entries) - SETTLED_AFTER)
    rows = queries.rows(party.id).between(None, before).newest(RECENT_PAST)
    return dict(zip(queries.history.seqs[rows].tolist(), map(set, queries.entities(rows).tolist()), strict=True))


def _only_sells(queries: HistoryQueries, party: Party) -> bool:
    paying = queries.history.schema.money_links
    links = (queries.links[link] for link in queries.rows(party.id).by_link)
    return all(link.role == "payee" for link in links if link in paying)
