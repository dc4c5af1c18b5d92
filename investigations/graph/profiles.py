"""The profiles behind the entity page and the transaction page."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from django.shortcuts import get_object_or_404

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_datetime
from graphml.data.cards import display_value
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from graphml.history.schema import Link
from investigations.activity import ActivityRow, Party, to_activity_rows
from investigations.customers.identifiers import IdentifierGroup, holders, identifier_groups
from investigations.customers.records import CustomerRecord, customer_records, holder_names
from investigations.graph.history_queries import history_queries
from investigations.graph.node_labels import named
from investigations.graph.scope import fraud_among, labelled_fraud
from investigations.models import Alert, AlertItem, Case, DecidedRole, DecidedTransaction
from investigations.transactions import load_rows
from scoring.db.bulk_sql import among
from scoring.decisions.list_matches import ListMatch
from scoring.decisions.lists import active_entries, rivals, wider_entries
from scoring.events.clock import newest_time
from scoring.events.facts import FactHistoryEntry, fact_history
from scoring.models import LABEL, Entity, ListEntry, Score, Transaction

RECENT = 1_000  # links, fraud and alerts are counted in this many of an entity's newest rows
MOST_PER_LINK = 25
MOST_ALERTS = 25


@dataclass
class LinkUse:
    link: Link
    transactions: int
    amount: float  # of those completed, in the base currency


@dataclass
class LinkedEntity:
    party: Party
    shared: int  # transactions that both are on
    transactions: int  # all of its own
    hub: bool
    holder: str = ""  # the name in its profile


@dataclass
class LinkGroup:
    link: Link
    distinct: int
    entities: list[LinkedEntity]  # those with most in common
    is_own: bool  # they are the entity's own identifiers


@dataclass
class EntityProfile:
    entity: Entity
    party: Party
    record: CustomerRecord
    transactions: int
    events: int
    examined: int
    first_time: datetime | None
    last_time: datetime | None
    hub: bool
    uses: list[LinkUse]
    known_fraud: int
    labelled_fraud: bool
    listed: ListEntry | None
    watched: ListEntry | None
    covered_by: list[ListMatch]  # entries on a range, a domain or another spelling
    links: list[LinkGroup]
    identifiers: list[IdentifierGroup]
    cases: list[Case]  # newest first
    alert_count: int
    alerts: list[Alert]  # newest first
    roles: dict[int, str]  # by alert, where a decision gave it one
    facts: list[FactHistoryEntry]

    @property
    def is_partly_examined(self) -> bool:
        return self.examined < self.transactions + self.events


@dataclass
class TransactionProfile:
    stored: Transaction
    entry: ActivityRow
    links: list[tuple[Link, LinkedEntity]]
    columns: list[tuple[str, str | None]]  # the features, as stored
    scores: list[Score]  # newest first
    facts: list[FactHistoryEntry]
    decisions: list[DecidedTransaction]
    alert: Alert | None
    ring: int | None
    now: datetime | None  # the data's own: a fact that is dated later counts from then on


def in_role_order(links: tuple[Link, ...]) -> list[Link]:
    """Payers, then payees, then identifiers."""
    return sorted(links, key=lambda link: (link.role != "payer", link.role != "payee"))


def entity_profile(actor: User | None, pk: int) -> EntityProfile:
    require(actor, Permission.READ_CASEWORK)
    entity = get_object_or_404(Entity, pk=pk)
    with history_queries() as queries:
        rows, totals = queries.rows(pk), queries.totals(pk)
        count, recent = len(rows), rows.newest(RECENT)
        seqs = pl.Series(queries.history.seqs[recent])
        times = [to_datetime(time) for time in queries.history.times[np.r_[rows.oldest(1), recent[-1:]]].tolist()]
        schema = queries.history.schema
        paying = {source.name for source in schema.sources if source.moves_money}
        links = [link for link in in_role_order(schema.written_links) if link.name in totals]
        uses = [LinkUse(link, *totals[link.name]) for link in links if link.source in paying]
        events = len(queries.rows(pk, [link.name for link in links if link.source not in paying]))
        identifiers = identifier_groups(queries, pk, recent)
        groups, hub = _link_groups(queries, pk, recent), queries.is_hub(pk)
    roles = dict(DecidedRole.objects.filter(entity=pk, decision__undone_at=None).values_list("decision__alert", "role"))
    ids = _alerts_on(pk, seqs, roles)
    newest = Alert.objects.select_related("entity", "holder").in_bulk(ids[:MOST_ALERTS])
    record = customer_records([pk])[pk]
    return EntityProfile(
        entity=entity,
        party=record.party,
        record=record,
        transactions=count - events,
        events=events,
        examined=len(seqs),
        first_time=times[0] if times else None,
        last_time=times[1] if times else None,
        hub=hub,
        uses=uses,
        known_fraud=len(fraud_among(seqs)),
        labelled_fraud=bool(labelled_fraud([pk])),
        listed=active_entries().filter(entity=pk).first(),
        watched=rivals(ListEntry.Kind.WATCH).filter(entity=pk).first(),
        covered_by=wider_entries(entity, schema),
        links=groups,
        identifiers=identifiers,
        cases=_cases_of(ids),
        alert_count=len(ids),
        alerts=[newest[each] for each in ids[:MOST_ALERTS]],
        roles=roles,
        facts=[each for each in fact_history("entity_id", pk) if each.name == LABEL][:MOST_ALERTS],
    )


def _alerts_on(entity: int, seqs: Iterable[int], with_a_role: Iterable[int]) -> list[int]:
    """Newest first. They are ordered here: the database would go through all alerts from the last."""
    holding = AlertItem.objects.filter(pk__in=among(seqs)).values_list("alert", flat=True)
    about = Alert.objects.filter(entity=entity).values_list("pk", flat=True)
    found = Alert.objects.filter(pk__in=among({*holding, *about, *with_a_role})).values_list("pk", "merged_into")
    return sorted((pk for pk, heir in found if heir is None), reverse=True)


def _cases_of(alerts: Iterable[int]) -> list[Case]:
    """Only people change a case. No step of a report does, so its status tells of none."""
    ids = Case.alerts.through.objects.filter(alert__in=among(alerts)).values("case")
    return list(Case.objects.filter(pk__in=ids, merged_into=None).select_related("owner").order_by("-pk")[:MOST_ALERTS])


def _link_groups(queries: HistoryQueries, entity: int, rows: Ints) -> list[LinkGroup]:
    found, entities = [], queries.entities(rows)
    for link in in_role_order(queries.history.schema.written_links):
        others, is_own = entities[:, queries.links.index(link)], False
        # On a payment that an account received, the device is the sender's. Listing it would pass it off as its own.
        if link.role == "identifier" and (own := holders(queries, rows, link) == entity).any():
            others, is_own = others[own], True
        ids, counts = np.unique(others[(others != NO_ENTITY) & (others != entity)], return_counts=True)
        closest = np.argsort(-counts, kind="stable")[:MOST_PER_LINK]
        found.append((link, len(ids), dict(zip(ids[closest].tolist(), counts[closest].tolist(), strict=True)), is_own))
    parties = named(other for _, _, shared, _ in found for other in shared)
    names = holder_names(parties)
    return [
        LinkGroup(
            link, distinct, [_linked(queries, parties[pk], n, names.get(pk, "")) for pk, n in shared.items()], is_own
        )
        for link, distinct, shared, is_own in found
        if distinct
    ]


def _linked(queries: HistoryQueries, party: Party, shared: int, holder: str = "") -> LinkedEntity:
    return LinkedEntity(party, shared, len(queries.rows(party.id)), queries.is_hub(party.id), holder)


def transaction_profile(actor: User | None, seq: int) -> TransactionProfile:
    require(actor, Permission.READ_CASEWORK)
    stored = get_object_or_404(Transaction.with_voided, pk=seq)
    (row,) = load_rows([seq])
    alert = Alert.objects.select_related("entity", "holder").get(pk=row.alert_id) if row.alert_id else None
    with history_queries() as queries:
        (entry,) = to_activity_rows([row], queries.history.schema, [alert] if alert else [])
        on_row = [link for link in in_role_order(queries.links) if link.name in entry.parties]
        links = [(link, _linked(queries, entry.parties[link.name], 1)) for link in on_row]
    decided = DecidedTransaction.objects.filter(transaction=seq).select_related("decision__actor")
    return TransactionProfile(
        stored=stored,
        entry=entry,
        links=links,
        columns=[(name, value and display_value(value)) for name, value in stored.features.items()],
        scores=list(stored.scores.select_related("model").order_by("-pk")),
        facts=fact_history("transaction_id", seq),
        decisions=list(decided.order_by("-pk")),
        alert=alert,
        ring=row.ring_id,
        now=newest_time(),
    )
