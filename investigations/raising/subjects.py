"""What a suspicious transaction outside rings is filed under."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import BigIntegerField, Count, Value
from django.db.models.functions import Cast, Coalesce

from graphml.history.schema import Role, Schema
from investigations.models import Alert, AlertItem
from investigations.queues.routing import Cell
from investigations.rows import Row, among
from scoring.models import Transaction
from scoring.registry import RECENT

ROLES: tuple[Role, ...] = ("payer", "payee", "identifier")
SEVERAL_PAYERS = 3
# Suspicion is concentrated at a payee if this share of its transactions is suspicious, or this many times the usual.
CONCENTRATED_SHARE = 0.25
CONCENTRATED_LIFT = 10


class Subject(NamedTuple):
    """What an alert is about. There is one open alert for a subject at most."""

    kind: str
    ring_id: int | None = None
    entity_id: int | None = None
    day: date | None = None

    @classmethod
    def of(cls, alert: Alert) -> "Subject":
        return cls(alert.kind, alert.ring_id, alert.entity_id, alert.day)


def choose_subjects(
    rows: Sequence[Row], schema: Schema, open_subjects: Collection[Subject], recent_from: datetime
) -> dict[int, Subject]:
    hot = {subject.entity_id for subject in open_subjects if subject.kind == Alert.Kind.PAYEE}
    hot |= _concentrated_payees(rows, schema, hot, recent_from)
    sharers = Counter(entity for row in rows for entity in row.entities_in(schema.links, "identifier"))

    def subject(row: Row) -> Subject:
        payees = row.entities_in(schema.links, "payee")
        if payees and payees[0] in hot:
            return Subject(Alert.Kind.PAYEE, entity_id=payees[0])
        if (plain := plain_subject(row, schema)).kind != Alert.Kind.IDENTIFIER:
            return plain
        choices = [plain._replace(entity_id=entity) for entity in row.entities_in(schema.links, "identifier")]
        return max(choices, key=lambda choice: (sharers[choice.entity_id or 0], choice in open_subjects))

    return {row.seq: subject(row) for row in rows}


def plain_subject(row: Row, schema: Schema) -> Subject:
    """Its payer, or else its payee, an identifier or its day."""
    for role in ROLES:
        if entities := row.entities_in(schema.links, role):
            return Subject(Alert.Kind(role), entity_id=entities[0])
    return Subject(Alert.Kind.DAY, day=row.time.astimezone(ZoneInfo(schema.timezone)).date())


def entity_subject(entity_id: int, rows: Sequence[Row], schema: Schema) -> Subject:
    """The entity in the first role that it has on any of these transactions."""
    roles = (role for role in ROLES if any(entity_id in row.entities_in(schema.links, role) for row in rows))
    return Subject(Alert.Kind(next(roles, "identifier")), entity_id=entity_id)


def _concentrated_payees(
    rows: Sequence[Row], schema: Schema, settled: Collection[int | None], recent_from: datetime
) -> set[int]:
    """A popular shop gets a few suspicious payments by its size alone, so its whole trade is counted too."""
    payers_at: dict[int, list[int]] = defaultdict(list)
    since = min((row.time for row in rows if row.alert_id is None), default=recent_from)
    since = min(since, recent_from)
    recent = [row for row in rows if row.time >= since]
    for row in recent:
        payers, payees = row.entities_in(schema.links, "payer"), row.entities_in(schema.links, "payee")
        if payers and payees and payees[0] not in settled:
            payers_at[payees[0]].append(payers[0])
    candidates = {payee: len(payers) for payee, payers in payers_at.items() if len(set(payers)) >= SEVERAL_PAYERS}
    if not candidates:
        return set()

    trade = Transaction.objects.filter(time__gte=since).annotate(payee=_payee(schema, "entities"))
    whole = trade.count()
    at_payee = dict(trade.filter(payee__in=among(candidates)).values_list("payee").annotate(Count("pk")))
    suspicious = trade.filter(alert_item__raises=True).count() + sum(row.alert_id is None for row in recent)

    def is_concentrated(payee: int, here: int) -> bool:
        # The usual share is that of all other payees, or a hub would be measured against itself.
        usual = (max(suspicious - here, 0) + 1) / (whole - at_payee[payee] + 1)
        return bool(here >= min(CONCENTRATED_SHARE, CONCENTRATED_LIFT * usual) * at_payee[payee])

    return {payee for payee, here in candidates.items() if is_concentrated(payee, here)}


def at_the_same_payees(rows: Sequence[Row], schema: Schema) -> list[int]:
    """Recent transactions in payers' open alerts with a payee of these. Together they may make it one alert."""
    payees = {payee for row in rows for payee in row.entities_in(schema.links, "payee")[:1]}
    if not payees:
        return []
    items = AlertItem.objects.filter(alert__state=Alert.State.OPEN, alert__kind=Alert.Kind.PAYER)
    recent = items.filter(transaction__time__gte=min(row.time for row in rows) - RECENT)
    found = recent.alias(payee=_payee(schema, "transaction__entities")).filter(payee__in=among(payees))
    return list(found.values_list("pk", flat=True))


def _payee(schema: Schema, entities: str) -> Cast:
    cells = [Cell(entities, Value(link.name)) for link in schema.links if link.role == "payee"]
    return Cast(Coalesce(*cells) if len(cells) > 1 else cells[0], BigIntegerField())
