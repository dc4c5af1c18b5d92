"""The evidence sheet: what a report rests on, copied out of the case so that later changes don't reach it.

It is stored as JSON, so a new field needs a default. Each item has an id that a sentence can cite.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel

from graphml import humanize
from graphml.rings.enums import MemberRole, Pattern
from investigations.activity import (
    ActivityRow,
    Party,
    ReviewStatus,
    alert_rows,
    in_time_order,
    only_events,
    shared_identifiers,
    to_activity_rows,
    without_events,
)
from investigations.alerts.alert_triggers import triggers_of
from investigations.alerts.titles import alert_title
from investigations.cases.queries import alerts_of
from investigations.models import Alert, Case, DecidedRole, Decision, Ring, RingParty, Verdict
from investigations.shared_keys import SharedKey, shared_keys
from investigations.transactions import seqs_in_alerts
from investigations.typologies import suggested_typology
from scoring.sources.mappings import current_mapping, installation_schema
from scoring.typed_text import checked_text
from scoring.typologies import Typology

Side = Literal["payer", "payee"]

SIDES: tuple[Side, ...] = ("payer", "payee")
REPORTED = (
    ReviewStatus.FRESH,
    ReviewStatus.KNOWN_FRAUD,
    ReviewStatus.FRAUD,
    ReviewStatus.SUSPICIOUS,
    ReviewStatus.INCONCLUSIVE,
)
MOST_TRIGGERS = 10
LONGEST_FACT = 1000
LONGEST_SOURCE = 200
PATTERNS = {
    Pattern.ACCOUNT_FARM: "an account farm, in which seemingly unrelated payers are run by the same hands",
    Pattern.ACCOUNT_TAKEOVER: "account takeover, in which established payers come under someone else's control",
    Pattern.SLEEPER_ACCOUNTS: "the use of sleepers, which build a quiet history and then are used at the same time",
    Pattern.COLLUSION: "collusion, in which those who buy and those who sell work in concert",
    Pattern.IDENTITY_CHAIN: "an identity chain, in which details are reused from each identity to its successor",
    Pattern.FAN_IN: "a fan-in pattern, in which money from many hands is funneled to the same place",
    Pattern.FAN_OUT: "a fan-out pattern, in which money is dispersed to many hands",
    Pattern.CYCLE: "a cycle, in which money returns through intermediaries to where it set out",
    Pattern.SCATTER_GATHER: "a scatter-gather pattern, in which money is split among intermediaries and reunited",
    Pattern.GATHER_SCATTER: "a gather-scatter pattern, in which money is pooled and then dispersed",
    Pattern.BIPARTITE: "a bipartite pattern, in which a fixed set of payers feeds a fixed set of payees",
    Pattern.LAYERED: "layering, in which money passes through tiers of intermediaries to hide its origin",
}


class EvidenceMember(BaseModel, frozen=True):
    party: Party
    role: str  # a MemberRole's value, or "" if it has none
    decided: bool = False  # an analyst gave or confirmed the role; otherwise it is only suggested


class Particulars(BaseModel, frozen=True):
    """What the filing form holds on a party or on the filer, which a narrative may therefore state."""

    entity: int | None = None  # None for the filer, and for a subject who is no entity in the data
    names: list[str] = []
    details: list[str] = []  # address, phone, date of birth, tax id, an earlier BSA id
    is_subject: bool = False


class RingPattern(BaseModel, frozen=True):
    ring: int
    pattern: str  # a Pattern's value
    words: str  # the pattern explained; empty, like it, if the ring has none


class Review(BaseModel, frozen=True):
    alert: int
    title: str
    verdict: str
    reason: str
    decided_at: datetime | None
    typology: str = ""  # a Typology's value, if the verdict has one
    raised_at: datetime | None = None
    by_hand: bool = False  # a person opened the alert
    from_outside: bool = False  # another system's alert raised it
    triggers: list[str] = []  # the reasons of the rules, lists and other systems that raised it

    @property
    def origin(self) -> Literal["staff", "outside", "monitoring"]:
        return "staff" if self.by_hand else "outside" if self.from_outside else "monitoring"


class EarlierActivity(BaseModel, frozen=True):
    """What a party paid, or else received, during the look-back."""

    party: int
    side: Side
    payments: int  # completed, and no refunds
    largest: Decimal | None = None
    currency: str | None = None  # of the largest
    familiar: list[int] = []  # ids of those on its reported transactions that were on any of its transactions then


class LookBack(BaseModel, frozen=True):
    """The days just before the first reported transaction, as far as the records reach."""

    days: int
    parties: list[EarlierActivity]  # of a large case, only those with the most money


class Block(BaseModel, frozen=True):
    """An entry on the block list that was in force when the sheet was gathered."""

    party: Party
    at: datetime


class Remark(BaseModel, frozen=True):
    """A note on the case."""

    id: int
    author: str
    at: datetime
    text: str


class AddedFact(BaseModel, frozen=True):
    """A fact from outside the system."""

    id: int
    text: str
    source: str
    author: str
    at: datetime


class Extent(BaseModel, frozen=True):
    """How much a report covers."""

    first: date
    last: date
    transactions: int
    amounts: dict[str, Decimal]  # by currency, or "". As on the form, without signs and with attempts
    events: int = 0

    @classmethod
    def of(cls, rows: Sequence[ActivityRow]) -> "Extent":
        amounts: dict[str, Decimal] = defaultdict(Decimal)
        for row in (paying := without_events(rows)):
            amounts[row.currency or ""] += abs(row.amount)
        days = {"first": rows[0].time.date(), "last": rows[-1].time.date()}
        return cls(transactions=len(paying), amounts=amounts, events=len(rows) - len(paying), **days)

    @property
    def counts(self) -> dict[str, int]:
        return {"transaction": self.transactions, "event": self.events}


def involved(extents: Sequence[Extent]) -> str:
    """The amount of them all, in words."""
    currencies = sorted({currency for each in extents for currency in each.amounts})
    sums = {name: sum((each.amounts.get(name, Decimal()) for each in extents), Decimal()) for name in currencies}
    return humanize.listed(humanize.money(amount, currency or None) for currency, amount in sums.items())


class Evidence(BaseModel, frozen=True):
    format: Literal[1] = 1
    case: int
    timezone: str
    transactions: list[ActivityRow]  # in time order, like the next two
    events: list[ActivityRow] = []  # the reported rows that have no amount, such as sign-ins
    related_events: list[ActivityRow] = []  # other events of the same parties, as background
    subjects: list[EvidenceMember] = []
    victims: list[EvidenceMember] = []  # never subjects
    presumed_roles: dict[int, str] = {}  # by entity: victim or bystander, where its own past suggests that
    patterns: list[RingPattern] = []
    reviews: list[Review] = []
    notes: list[Remark] = []
    facts: list[AddedFact] = []
    particulars: list[Particulars] = []
    tells_outcomes: bool = True  # False if no column tells attempts from completed payments
    widely_used: list[int] = []  # ids of identifiers that strangers use too, such as a carrier's IP
    keys: dict[int, dict[str, int]] = {}  # by identifier and kind, the keys that tie parties under several spellings
    holders: dict[int, str] = {}  # the names that mapped columns give payers and payees, by id
    look_back: LookBack | None = None
    blocks: list[Block] = []  # oldest first
    live_decisions: dict[int, str] = {}  # by seq, where live scoring first answered "review" or "block"
    earlier_reports: list[Extent] = []  # those that this one continues, oldest first

    @property
    def reported(self) -> list[ActivityRow]:
        return in_time_order(self.transactions, self.events)

    @property
    def all_events(self) -> list[ActivityRow]:
        return in_time_order(self.events, self.related_events)

    @property
    def rows(self) -> list[ActivityRow]:
        return in_time_order(self.transactions, self.events, self.related_events)

    @property
    def rows_noun(self) -> str:
        present = {"transactions": self.transactions, "events": self.events or self.related_events}
        return " and ".join(noun for noun, rows in present.items() if rows) or "transactions"

    def reporting(self, entries: Sequence[ActivityRow], **others: object) -> "Evidence":
        """With these as its transactions and events."""
        rows = {"transactions": without_events(entries), "events": only_events(entries)}
        return self.model_copy(update=rows | others)

    @property
    def is_retraction(self) -> bool:
        """Whether an amendment holds the transactions only to say that none of them is suspect any longer."""
        return bool(self.reported) and not any(row.standing in REPORTED for row in self.reported)

    def unnamed_subjects(self) -> set[int]:
        """The entities to whom the form gives no name, whatever the data calls their holders."""
        return {each.entity for each in self.particulars if each.entity and not each.names}

    def typologies(self) -> list[Typology]:
        """Those of the verdicts or, if none has one, those that the rings' patterns suggest."""
        found = [review.typology for review in self.reviews if review.typology]
        found = found or [suggested_typology(each.pattern) for each in self.patterns]
        return [Typology(each) for each in dict.fromkeys(found) if each]

    @property
    def is_only_suspicious(self) -> bool:
        """Whether a review found the activity suspicious, and none found fraud."""
        verdicts = {review.verdict for review in self.reviews}
        return Verdict.SUSPICIOUS in verdicts and Verdict.FRAUD not in verdicts

    def fitting_patterns(self) -> list[RingPattern]:
        """The rings' patterns, without those that a verdict of another typology has overruled."""
        typologies = self.typologies()
        return [each for each in self.patterns if suggested_typology(each.pattern) in typologies]

    def ties(self) -> dict[Party, str]:
        """The shared identifiers that tie payers together, with whom they tie."""
        shared, widely_used = shared_identifiers(self.rows), set(self.widely_used)
        return {party: sharers for party, sharers in shared.items() if party.id not in widely_used}

    def respelt_ties(self) -> list[SharedKey]:
        return shared_keys(self.rows, self.keys)

    def named(self, party: Party) -> str:
        """With its holder's name, where a mapped column gives one."""
        holder = self.holders.get(party.id, "")
        return str(party) if holder in party.name else f"{holder} ({party})"

    def with_fact(self, text: str, source: str, author: str, at: datetime) -> "Evidence":
        fact = AddedFact(
            id=max((fact.id for fact in self.facts), default=0) + 1,
            text=checked_text(text, "fact", LONGEST_FACT),
            source=checked_text(source, "source", LONGEST_SOURCE),
            author=author,
            at=at,
        )
        return self.model_copy(update={"facts": [*self.facts, fact]})

    def without_fact(self, fact_id: int) -> "Evidence":
        return self.model_copy(update={"facts": [fact for fact in self.facts if fact.id != fact_id]})

    def with_particulars(self, particulars: Sequence[Particulars]) -> "Evidence":
        return self.model_copy(update={"particulars": list(particulars)})

    def keeping_additions_of(self, earlier: "Evidence") -> "Evidence":
        return self.model_copy(update={"facts": earlier.facts, "particulars": earlier.particulars})


def build_evidence(case: Case) -> Evidence:
    """Transactions found legitimate, left out of a verdict or taken back are not reported."""
    schema, alerts = installation_schema(), list(alerts_of(case).select_related("ring", "top_score"))
    rows = {row.seq: row for alert in alerts if alert.verdict != Verdict.LEGITIMATE for row in alert_rows(alert)}
    entries = to_activity_rows(sorted(rows.values(), key=lambda row: (row.time, row.seq)), schema, alerts)
    entries = [entry for entry in entries if entry.standing in REPORTED]
    reported = [alert for alert in alerts if alert.verdict != Verdict.LEGITIMATE]
    rings = Ring.objects.filter(pk__in=[alert.ring.current_id for alert in reported if alert.ring]).order_by("pk")
    members = _members(entries, reported, list(rings))
    paying = without_events(entries)
    mappings = [current_mapping(source) for source in {entry.source_id for entry in paying}]
    has_results = all(mapping and mapping.completed for mapping in mappings)
    typologies = {each.alert_id: each.typology for each in Decision.objects.filter(alert__in=alerts, undone_at=None)}
    return Evidence(
        case=case.pk,
        timezone=schema.timezone,
        tells_outcomes=has_results or not all(entry.completed for entry in paying),
        transactions=paying,
        events=only_events(entries),
        subjects=[each for each in members if each.role not in (MemberRole.VICTIM, MemberRole.BYSTANDER)],
        victims=[each for each in members if each.role == MemberRole.VICTIM],
        patterns=[
            RingPattern(
                ring=ring.pk, pattern=ring.pattern, words=PATTERNS[Pattern(ring.pattern)] if ring.pattern else ""
            )
            for ring in rings
        ],
        reviews=[_review(alert, typologies.get(alert.pk, "")) for alert in alerts],
        notes=[
            Remark(id=note.pk, author=note.author.username, at=note.created_at, text=note.text)
            for note in case.notes.select_related("author").order_by("pk")
        ],
    )


def _review(alert: Alert, typology: str) -> Review:
    return Review(
        alert=alert.pk,
        title=alert_title(alert),
        verdict=alert.verdict,
        reason=alert.reason,
        decided_at=alert.decided_at,
        typology=typology,
        raised_at=alert.created_at,
        by_hand=alert.opened_by_id is not None,
        from_outside=alert.outside_triggers.filter(created_at__lte=alert.created_at).exists(),
        triggers=[each.trigger.reason for each in triggers_of(alert)[:MOST_TRIGGERS]] if alert.trigger_id else [],
    )


def _members(entries: Sequence[ActivityRow], alerts: Sequence[Alert], rings: Sequence[Ring]) -> list[EvidenceMember]:
    """The party that an alert is on is a subject unless its ring, or above all an analyst, gives it another role."""
    about = (Alert.Kind.PAYER, Alert.Kind.PAYEE)
    roles = {alert.entity_id: ("", False) for alert in alerts if alert.kind in about}
    # Another system's alert on the transactions of several payers is on each of them alike.
    outside = [alert for alert in alerts if alert.kind == Alert.Kind.SELECTION and not alert.opened_by_id]
    named = set(seqs_in_alerts([alert.pk for alert in outside]))
    roles |= {entry.payer.id: ("", False) for entry in entries if entry.payer and entry.seq in named}
    suggested = RingParty.objects.filter(ring__in=rings).order_by("pk")
    decided = DecidedRole.objects.filter(decision__alert__in=alerts, decision__undone_at=None).order_by("decision_id")
    given = {entity: (role, False) for entity, role in suggested.values_list("entity_id", "role")}
    given |= {entity: (role, True) for entity, role in decided.values_list("entity_id", "role")}
    roles |= {entity: (role, is_decided) for entity, (role, is_decided) in given.items() if role}
    parties = dict.fromkeys(party for entry in entries for party in entry.parties.values() if party.id in roles)
    members = [EvidenceMember(party=party, role=roles[party.id][0], decided=roles[party.id][1]) for party in parties]
    return sorted(members, key=lambda member: member.role != MemberRole.ORGANISER)
