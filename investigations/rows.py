"""Stored transactions, each with its newest score and its place in casework."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import TypeVar

from graphml.history.schema import Link, Role, Schema
from investigations.models import Alert
from scoring.clock import newest_time
from scoring.labels import known_fraud
from scoring.mappings import current_mapping
from scoring.models import Score, Transaction

QUERY_SIZE = 5000
Item = TypeVar("Item")


@dataclass(slots=True)
class Row:
    seq: int
    external_id: str
    time: datetime
    amount: Decimal
    currency: str | None
    base_amount: float
    completed: bool
    entities: dict[str, int]
    ring_id: int | None
    alert_id: int | None
    alert_state: str | None
    raises: bool | None
    verdict: str | None
    score_id: int | None = None
    probability: float | None = None
    known_fraud: bool = False

    @property
    def is_fresh(self) -> bool:
        """Whether it is still for an analyst to judge."""
        return self.score_id is not None and not self.known_fraud and self.alert_state != Alert.State.DECIDED

    @property
    def at_stake(self) -> float:
        """An attempt moved no money. A refund moved it the other way."""
        return abs(self.base_amount) if self.completed else 0.0

    def entities_in(self, links: Iterable[Link], role: Role) -> list[int]:
        return [self.entities[link.name] for link in links if link.role == role and link.name in self.entities]


_COLUMNS = (
    *("seq", "external_id", "time", "amount", "currency", "base_amount", "completed", "entities"),
    *("ring_member__ring_id", "alert_item__alert_id", "alert_item__alert__state"),
    *("alert_item__raises", "alert_item__verdict"),
)


def current_schema() -> Schema:
    mapping = current_mapping()
    return mapping.graph_schema if mapping else Schema(links=())


def in_chunks(items: Iterable[Item]) -> Iterator[Sequence[Item]]:
    """Pieces small enough for a query's parameters."""
    whole = list(items)
    return (whole[start : start + QUERY_SIZE] for start in range(0, len(whole), QUERY_SIZE))


def load_rows(seqs: Iterable[int]) -> list[Row]:
    """In time order."""
    now = newest_time()
    if now is None:
        return []
    rows: dict[int, Row] = {}
    for chunk in in_chunks(set(seqs)):
        for values in Transaction.objects.filter(seq__in=chunk).values_list(*_COLUMNS):
            rows[values[0]] = Row(*values)
        scores = Score.objects.filter(transaction_id__in=chunk).order_by("pk")
        for seq, score_id, probability in scores.values_list("transaction_id", "pk", "probability"):
            rows[seq].score_id, rows[seq].probability = score_id, probability
        for seq in known_fraud(chunk, at=now):
            rows[seq].known_fraud = True
    return sorted(rows.values(), key=lambda row: (row.time, row.seq))
