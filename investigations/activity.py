"""Transactions with their parties named, and their totals, groups and shared identifiers, for pages and reports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import MAX_PREC, Decimal, localcontext
from enum import StrEnum
from itertools import chain
from typing import TypeVar
from zoneinfo import ZoneInfo

from graphml import humanize
from graphml.data.cards import display_value
from graphml.history.schema import Role, Schema, link_name
from investigations.models import Alert, RingMember
from investigations.sources import TRANSACTION, count_rows
from investigations.transactions import TransactionRow, load_rows
from scoring.db.bulk_sql import among
from scoring.models import FIRST_SOURCE, Entity, Result


class ReviewStatus(StrEnum):
    """Where a transaction stands in casework, seen from the alerts that are being read."""

    FRESH = "fresh"
    KNOWN_FRAUD = "known_fraud"
    FRAUD = "fraud"  # this and the next three are an analyst's verdict
    LEGITIMATE = "legitimate"
    SUSPICIOUS = "suspicious"
    INCONCLUSIVE = "inconclusive"
    LEFT_OUT = "left_out"
    CONTEXT = "context"
    TAKEN_BACK = "taken_back"


# What pages and reports call each result, in the order in which they tell of them.
OUTCOMES = {Result.COMPLETED: "completed", Result.PENDING: "pending", Result.DECLINED: "attempted"}
EVENT_OUTCOMES = {Result.COMPLETED: "recorded", Result.PENDING: "pending", Result.DECLINED: "failed"}
RowKey = tuple[int, str]  # a source's pk and an id in it. A correction keeps both


# Party and ActivityRow are stored in reports' evidence: a new field needs a default.
@dataclass(frozen=True)
class Party:
    """An entity with the name that people see."""

    id: int
    type: str
    name: str

    def __str__(self) -> str:
        return f"{humanize.noun(self.type)} {self.name}"

    def __hash__(self) -> int:
        return self.id


@dataclass(frozen=True)
class ActivityRow:
    """A transaction or an event as tables, evidence and reports show it: local time, named parties, score, status."""

    seq: int
    id: str
    time: datetime  # in the mapping's time zone
    amount: Decimal
    currency: str | None
    base_amount: float
    completed: bool
    score: float | None
    score_id: int | None
    standing: ReviewStatus
    parties: dict[str, Party]  # by link name
    payer: Party | None
    payee: Party | None
    pending: bool = False
    payee_links: tuple[str, ...] = field(default=(), compare=False)  # the names of the payee's own identifiers
    source_id: int = FIRST_SOURCE
    source: str = field(default="", compare=False)  # its name, if there are several
    noun: str = TRANSACTION  # or what an event is called
    kind: str = ""  # of an event, what happened

    def __hash__(self) -> int:
        return self.seq  # the generated hash would fail on `parties`

    @property
    def key(self) -> RowKey:
        return self.source_id, self.id

    @property
    def is_event(self) -> bool:
        return self.noun != TRANSACTION

    @property
    def result(self) -> Result:
        return Result.COMPLETED if self.completed else Result.PENDING if self.pending else Result.DECLINED

    @property
    def outcome(self) -> str:
        return (EVENT_OUTCOMES if self.is_event else OUTCOMES)[self.result]

    @property
    def money(self) -> str:
        return "" if self.is_event else humanize.money(self.amount, self.currency)

    @property
    def by_key(self) -> dict[str, Party]:
        """The parties under the names that its own mapping gives the links."""
        prefix = "" if self.source_id == FIRST_SOURCE else link_name(self.source, "")
        return {name.removeprefix(prefix): party for name, party in self.parties.items()}

    @property
    def identifiers(self) -> list[Party]:
        ends = {self.payer, self.payee}
        return [party for party in dict.fromkeys(self.parties.values()) if party not in ends]

    def holders(self, identifier: Party) -> set[Party]:
        """Whose it is on this transaction: the payer's, the payee's or both."""
        links = [name for name, party in self.parties.items() if party == identifier]
        return set(filter(None, (self.payee if name in self.payee_links else self.payer for name in links)))


Payment = TypeVar("Payment", ActivityRow, TransactionRow)


def alert_seqs(alert: Alert) -> set[int]:
    """The alert's own transactions, with the rest of its ring or its entity's known fraud as context."""
    seqs = [*alert.items.values_list("pk", flat=True), *alert.known_nearby]
    if alert.ring:
        seqs += RingMember.objects.filter(ring=alert.ring.current_id).values_list("pk", flat=True)
    return set(seqs)


def alert_rows(alert: Alert) -> list[TransactionRow]:
    return load_rows(alert_seqs(alert))


def named_parties(ids: Iterable[int]) -> dict[int, Party]:
    found = Entity.objects.filter(pk__in=among(ids)).values_list("pk", "type", "value")
    return {pk: Party(pk, entity_type, display_value(value)) for pk, entity_type, value in found}


def to_activity_rows(rows: Sequence[TransactionRow], schema: Schema, alerts: Iterable[Alert] = ()) -> list[ActivityRow]:
    """A transaction counts as fresh only in the alerts given: another alert's open work is context here."""
    parties = named_parties({entity for row in rows for entity in row.entities.values()})
    zone, ours = ZoneInfo(schema.timezone), {alert.pk for alert in alerts if alert.is_open}
    payee_links = tuple(link.name for link in schema.links if link.of == "payee")
    near = {link.name for link in schema.links if link.near}

    def first(row: TransactionRow, role: Role) -> Party | None:
        return next((parties[entity] for entity in row.entities_in(schema.links, role)), None)

    return [
        ActivityRow(
            seq=row.seq,
            id=row.external_id,
            time=row.time.astimezone(zone),
            amount=row.amount,
            currency=row.currency,
            base_amount=row.base_amount,
            completed=row.result == Result.COMPLETED,
            pending=row.result == Result.PENDING,
            score=row.probability,
            score_id=row.score_id,
            standing=_review_status(row, ours),
            parties={name: parties[entity] for name, entity in sorted(row.entities.items()) if name not in near},
            payer=first(row, "payer"),
            payee=first(row, "payee"),
            payee_links=payee_links,
            source_id=row.source.pk,
            source=row.source.label,
            noun=row.noun,
            kind=row.kind,
        )
        for row in rows
    ]


def _review_status(row: TransactionRow, ours: set[int]) -> ReviewStatus:
    if row.voided:
        return ReviewStatus.TAKEN_BACK
    # An analyst's own label is known fraud too, in time. It is still told as their verdict.
    if row.known_fraud and row.verdict != ReviewStatus.FRAUD:
        return ReviewStatus.KNOWN_FRAUD
    if row.alert_state == Alert.State.DECIDED:
        return ReviewStatus(row.verdict or ReviewStatus.LEFT_OUT)
    return ReviewStatus.FRESH if row.alert_id in ours else ReviewStatus.CONTEXT


def in_time_order(*lists: list[ActivityRow]) -> list[ActivityRow]:
    """Lists that are each in time order, as one."""
    filled = [entries for entries in lists if entries]
    return filled[0] if len(filled) == 1 else sorted(chain(*filled), key=lambda entry: (entry.time, entry.seq))


def without_events(entries: Iterable[Payment]) -> list[Payment]:
    return [entry for entry in entries if not entry.is_event]


def only_events(entries: Iterable[Payment]) -> list[Payment]:
    return [entry for entry in entries if entry.is_event]


def total(entries: Iterable[Payment]) -> str:
    """Exact, and by currency: amounts in different currencies are never added."""
    sums: dict[str | None, Decimal] = defaultdict(Decimal)
    with localcontext(prec=MAX_PREC):
        for entry in without_events(entries):
            sums[entry.currency] += entry.amount
    return humanize.listed(humanize.money(sums[currency], currency) for currency in sorted(sums, key=str))


def by_outcome(entries: Sequence[Payment]) -> dict[str, list[Payment]]:
    """Those of the OUTCOMES that occur, with their transactions."""
    paying = without_events(entries)
    groups = {outcome: [entry for entry in paying if entry.result == result] for result, outcome in OUTCOMES.items()}
    return {outcome: group for outcome, group in groups.items() if group}


def payments(entries: Iterable[Payment]) -> list[Payment]:
    """The completed and the pending ones. An attempt paid nobody, and nor did a refund, which has a negative amount."""
    return [entry for entry in without_events(entries) if entry.result != Result.DECLINED and entry.amount >= 0]


def moved(entries: Sequence[Payment]) -> str:
    """Such as "USD 80.00 completed and USD 20.00 attempted", or the plain total if all were completed."""
    if all(entry.result == Result.COMPLETED for entry in without_events(entries)):
        return total(entries)
    return humanize.listed(f"{total(group)} {outcome}" for outcome, group in by_outcome(entries).items())


def worth(entries: Sequence[Payment]) -> str:
    """A clause such as ", worth USD 80.00", or none for events."""
    return f", worth {money}" if (money := moved(entries)) else ""


def period(entries: Sequence[ActivityRow]) -> str:
    return humanize.period(min(entry.time for entry in entries).date(), max(entry.time for entry in entries).date())


def by_party(entries: Iterable[ActivityRow], role: Role) -> dict[Party, list[ActivityRow]]:
    """The parties in a role with their transactions, most money first."""
    groups = defaultdict(list)
    for entry in entries:
        for party in entry.identifiers if role == "identifier" else filter(None, [getattr(entry, role)]):
            groups[party].append(entry)
    return dict(sorted(groups.items(), key=lambda group: -sum(abs(entry.base_amount) for entry in group[1])))


def count_parties(parties: Iterable[Party], otherwise: str = "party") -> str:
    found = set(parties)
    types = {party.type for party in found}
    return humanize.count(len(found), humanize.noun(types.pop()) if len(types) == 1 else otherwise)


def shared_identifiers(entries: Iterable[ActivityRow]) -> dict[Party, str]:
    """Identifiers that several parties hold, with those, widest first. One that nobody holds ties transactions."""
    found = []
    for party, uses in by_party(entries, "identifier").items():
        holders = {holder for entry in uses for holder in entry.holders(party)}
        if len(holders) > 1:
            found.append((len(holders), party, count_parties(holders)))
        elif not holders and len(uses) > 1:
            found.append((len(uses), party, count_rows(uses)))
    return {party: sharers for _, party, sharers in sorted(found, key=lambda each: -each[0])}


def passing_on(entries: Iterable[ActivityRow]) -> dict[Party, tuple[list[ActivityRow], list[ActivityRow]]]:
    """Parties that received money and paid others afterwards: what came in, and what went out after it first did."""
    completed = [entry for entry in payments(entries) if entry.completed and entry.payer != entry.payee]
    paid = by_party(completed, "payer")
    found = {}
    for party, received in by_party(completed, "payee").items():
        first = min(entry.time for entry in received)
        if sent := [entry for entry in paid.get(party, []) if entry.time >= first]:
            found[party] = (received, sent)
    return found
