"""Stored transactions, each with its newest score and its place in casework."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import Exists, OuterRef

from graphml.data.cards import display_value
from graphml.history.schema import Link, Role
from investigations.models import LIST_SOURCES, WORKED, Alert, AlertItem, Trigger, TriggeredTransaction
from investigations.sources import RowSource, current_sources
from scoring.db.bulk_sql import among
from scoring.events.labels import casework_labels
from scoring.models import Result, Score, Transaction
from scoring.sources.mappings import mappings_by_source
from scoring.typologies import LAUNDERING


@dataclass(slots=True)
class TransactionRow:
    seq: int
    external_id: str
    time: datetime
    amount: Decimal
    currency: str | None
    base_amount: float
    result: str
    voided: bool
    entities: dict[str, int]
    ring_id: int | None
    alert_id: int | None
    alert_state: str | None
    raises: bool | None
    verdict: str | None
    in_outside_alert: bool = False  # its alert holds another system's, which no label settles
    score_id: int | None = None
    probability: float | None = None
    known_fraud: bool = False
    known_legitimate: bool = False
    triggers: tuple[int, ...] = ()  # the ids of those that hit it
    outlasts_labels: bool = False  # a list or a rule on laundering hit it, which no chargeback settles
    source: RowSource = RowSource()  # noqa: RUF009
    kind: str = ""  # of an event, what happened

    @property
    def is_event(self) -> bool:
        """Whether it has no amount, like a sign-in."""
        return not self.source.moves_money

    @property
    def noun(self) -> str:
        return self.source.noun

    def add_trigger(self, pk: int, source: str, typology: str) -> None:
        self.triggers += (pk,)
        self.outlasts_labels |= source in LIST_SOURCES or typology in LAUNDERING

    @property
    def is_fresh(self) -> bool:
        """Whether it is still for an analyst to judge."""
        is_settled = self.known_fraud and not (self.outlasts_labels or self.in_outside_alert)
        if self.voided or is_settled or self.alert_state == Alert.State.DECIDED:
            return False
        # One that a trigger or a person put in an alert may have no score.
        return self.score_id is not None or self.alert_state == Alert.State.OPEN or bool(self.triggers)

    @property
    def needs_own_alert(self) -> bool:
        """Whether it calls for an alert, and no ring's will hold it."""
        return self.ring_id is None and self.is_fresh and bool(self.raises)

    @property
    def at_stake(self) -> float:
        """An attempt moved no money, and a pending payment is about to. A refund moved it the other way."""
        return 0.0 if self.voided or self.result == Result.DECLINED else abs(self.base_amount)

    def entities_in(self, links: Iterable[Link], role: Role) -> list[int]:
        """As they were written, so without the keys of near links."""
        names = (link.name for link in links if link.role == role and link.near is None)
        return [self.entities[name] for name in names if name in self.entities]


LONGEST_KIND = 40
_COLUMNS = (
    *("seq", "external_id", "time", "amount", "currency", "base_amount", "result", "voided", "entities"),
    *("ring_member__ring_id", "alert_item__alert_id", "alert_item__alert__state"),
    *("alert_item__raises", "alert_item__verdict"),
)


def worked_among(alert_ids: Iterable[int]) -> set[int]:
    """The open alerts that someone has a use for. No change of score or threshold takes these away."""
    alerts = Alert.objects.filter(WORKED, pk__in=among(alert_ids)).values_list("pk", "state")
    return {pk for pk, state in alerts if state == Alert.State.OPEN}


def seqs_in_alerts(alerts: Collection[int]) -> list[int]:
    return list(AlertItem.objects.filter(alert__in=among(alerts)).values_list("pk", flat=True)) if alerts else []


def alerts_containing(seqs: Collection[int]) -> set[int]:
    return set(AlertItem.objects.filter(pk__in=among(seqs)).values_list("alert", flat=True)) if seqs else set()


def voided_among(seqs: Iterable[int]) -> set[int]:
    # Asked for the voided ones, the database may read all that there are.
    found = Transaction.with_voided.filter(seq__in=among(seqs)).values_list("seq", "voided")
    return {seq for seq, voided in found if voided}


def load_rows(seqs: Iterable[int]) -> list[TransactionRow]:
    """The transactions in time order, with those that were taken back. No label counts on those."""
    wanted = sorted(set(seqs))
    is_outside = Exists(Trigger.objects.filter(alert=OuterRef("alert_item__alert")))
    found = Transaction.with_voided.filter(seq__in=among(wanted)).values_list("source", *_COLUMNS, is_outside)
    sources = current_sources() if wanted else {}
    rows: dict[int, TransactionRow] = {}
    for source, seq, *values in found:
        rows[seq] = TransactionRow(seq, *values)
        rows[seq].source = sources[source]
        rows[seq].currency = rows[seq].currency or sources[source].currency
    for seq, kind in _kinds([seq for seq, row in rows.items() if row.is_event]):
        rows[seq].kind = kind
    scores = Score.objects.filter(transaction_id__in=among(wanted)).values_list("pk", "transaction_id", "probability")
    for score_id, seq, probability in sorted(scores):  # asked to order them, the database may read all scores
        rows[seq].score_id, rows[seq].probability = score_id, probability
    hits = TriggeredTransaction.objects.filter(transaction__in=among(wanted))
    for seq, pk, source, typology in hits.values_list("transaction", "trigger", "trigger__source", "trigger__typology"):
        rows[seq].add_trigger(pk, source, typology)
    for seq, bad in casework_labels("transaction_id", wanted).items():
        if not rows[seq].voided:
            rows[seq].known_fraud, rows[seq].known_legitimate = bad, not bad
    return sorted(rows.values(), key=lambda row: (row.time, row.seq))


def _kinds(events: Collection[int]) -> Iterator[tuple[int, str]]:
    """By seq, what happened, such as "password reset"."""
    if not events:
        return
    columns = {source.pk: mapping.kind_column for source, mapping in mappings_by_source().items()}
    stored = Transaction.with_voided.filter(seq__in=among(events))
    for seq, source, features in stored.values_list("seq", "source", "features"):
        words = display_value(features.get(columns[source]) or "").replace("_", " ").split()
        yield seq, " ".join(words)[:LONGEST_KIND]
