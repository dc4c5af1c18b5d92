"""The subject of an alert: the payer, payee, identifier or day under which a transaction outside rings is filed."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple
from zoneinfo import ZoneInfo

from graphml.history.schema import Role, Schema
from investigations.models import Alert
from investigations.transactions import TransactionRow

ROLES: tuple[Role, ...] = ("payer", "payee", "identifier")


class AlertSubject(NamedTuple):
    """What an alert is about. There is one open alert for a subject at most."""

    kind: str
    ring_id: int | None = None
    entity_id: int | None = None
    day: date | None = None
    trigger_id: int | None = None  # of a burst

    @classmethod
    def of(cls, alert: Alert) -> "AlertSubject":
        trigger_id = alert.trigger_id if alert.kind == Alert.Kind.BURST else None
        return cls(alert.kind, alert.ring_id, alert.entity_id, alert.day, trigger_id)


def choose_subjects(
    rows: Sequence[TransactionRow], schema: Schema, open_subjects: Collection[AlertSubject], hot_payees: Collection[int]
) -> dict[int, AlertSubject]:
    hot = {*hot_payees, *(subject.entity_id for subject in open_subjects if subject.kind == Alert.Kind.PAYEE)}
    sharers = Counter(entity for row in rows for entity in row.entities_in(schema.links, "identifier"))

    def subject(row: TransactionRow) -> AlertSubject:
        payees = row.entities_in(schema.links, "payee")
        if payees and payees[0] in hot:
            return AlertSubject(Alert.Kind.PAYEE, entity_id=payees[0])
        if (plain := plain_subject(row, schema)).kind != Alert.Kind.IDENTIFIER:
            return plain
        choices = [plain._replace(entity_id=entity) for entity in row.entities_in(schema.links, "identifier")]
        return max(choices, key=lambda choice: (sharers[choice.entity_id or 0], choice in open_subjects))

    return {row.seq: subject(row) for row in rows}


def plain_subject(row: TransactionRow, schema: Schema) -> AlertSubject:
    """Its payer, or else its payee, an identifier or its day."""
    for role in ROLES:
        if entities := row.entities_in(schema.links, role):
            return AlertSubject(Alert.Kind(role), entity_id=entities[0])
    return AlertSubject(Alert.Kind.DAY, day=local_day(row, schema))


def local_day(row: TransactionRow, schema: Schema) -> date:
    return row.time.astimezone(ZoneInfo(schema.timezone)).date()


def entity_subject(entity_id: int, rows: Sequence[TransactionRow], schema: Schema) -> AlertSubject:
    """The entity in the first role that it has on any of these transactions."""
    roles = (role for role in ROLES if any(entity_id in row.entities_in(schema.links, role) for row in rows))
    return AlertSubject(Alert.Kind(next(roles, "identifier")), entity_id=entity_id)
