"""Alerts as the rows that a queue's condition reads: each of their transactions, with the alert's own figures."""

from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import F, QuerySet

from graphml.expressions.columns import Column, Kind
from graphml.expressions.terms import Condition, EntityFact, Rows, Window
from graphml.expressions.values import Bools, Floats, Texts
from graphml.rings.enums import Pattern
from investigations.models import Alert, AlertItem
from scoring.conditions.named_lists import on_list
from scoring.conditions.rows import rows_of
from scoring.db.bulk_sql import among
from scoring.priorities import PRIORITY_WORDS
from scoring.typologies import Typology

_KINDS = {
    Alert.Kind.RING: "Other ring",
    Alert.Kind.PAYER: "One payer",
    Alert.Kind.PAYEE: "One payee",
    Alert.Kind.IDENTIFIER: "One identifier",
    Alert.Kind.DAY: "Unlinked",
    Alert.Kind.BURST: "Burst",
    Alert.Kind.SELECTION: "Chosen by hand",
}
PATTERNS = {each.value: each.value.capitalize() for each in Pattern} | {k.value: name for k, name in _KINDS.items()}
# Each is the field of that name, unless `alert_values` says otherwise.
ALERT_COLUMNS = (
    Column("pattern", Kind.TEXT, "alert", words=tuple(PATTERNS)),
    Column("at_stake", Kind.NUMBER, "alert"),
    Column("risk", Kind.NUMBER, "alert", is_share=True),
    Column("expected_loss", Kind.NUMBER, "alert"),
    Column("size", Kind.NUMBER, "alert"),
    Column("alert_priority", Kind.TEXT, "alert", words=PRIORITY_WORDS),
    Column("alert_source", Kind.TEXT, "alert"),
    Column("alert_type", Kind.TEXT, "alert"),
    Column("alert_typology", Kind.TEXT, "alert", words=tuple(Typology.values)),
)
ROW_SOURCE = Column("row_source", Kind.TEXT, "alert")  # the name of the source of the alert's row

AlertValues = dict[str, Any]  # its "pk", its "queue" and its ALERT_COLUMNS


def alert_values(alerts: QuerySet[Alert]) -> list[AlertValues]:
    of_trigger = {f"alert_{name}": F(f"trigger__{name}") for name in ("source", "type", "typology")}
    named = alerts.annotate(alert_priority=F("priority"), **of_trigger)
    found = named.values("pk", "queue", *(column.name for column in ALERT_COLUMNS))
    return [{**alert, "alert_priority": PRIORITY_WORDS[alert["alert_priority"]]} for alert in found]


def alerts_meeting(conditions: dict[int, Condition], alerts: list[AlertValues]) -> set[int]:
    """An alert meets a queue's condition if one of its rows does. One with none is judged by its own figures alone.

    `conditions` has it as each source reads it, by the source's pk. Rows of other sources are passed over.
    """
    first, by_id = next(iter(conditions.values())), {alert["pk"]: alert for alert in alerts}
    found, judged = set[int](), set[int]()
    if first.questions or any(column.origin != "alert" or column.name == ROW_SOURCE.name for column in first.columns):
        items = AlertItem.objects.filter(alert__in=among(by_id), transaction__voided=False)
        rows = list(items.values_list("alert", "transaction", "transaction__source", "transaction__source__name"))
        for source, condition in conditions.items():
            own: dict[int, AlertValues] = {
                seq: by_id[pk] | {ROW_SOURCE.name: name} for pk, seq, of, name in rows if of == source
            }
            found |= _AlertRows(list(own.values()), list(own)).meeting(condition)
            judged.update(alert["pk"] for alert in own.values())
    return found | _AlertRows([alert for pk, alert in by_id.items() if pk not in judged], []).meeting(first)


class _AlertRows(Rows):
    def __init__(self, alerts: list[AlertValues], seqs: list[int]) -> None:
        """Each row's alert and transaction. With no transactions, their columns are blank."""
        self._alerts, self._seqs = alerts, seqs

    def __len__(self) -> int:
        return len(self._alerts)

    def meeting(self, condition: Condition) -> set[int]:
        hits = condition.hits(self) if self._alerts else ()
        return {alert["pk"] for alert, hit in zip(self._alerts, hits, strict=True) if hit}

    def column(self, column: Column) -> Floats | Texts:
        is_text = column.kind in (Kind.TEXT, Kind.CELL)
        if column.origin != "alert" and self._seqs:
            return self._stored.column(column)
        cells = [alert.get(column.name) if column.origin == "alert" else None for alert in self._alerts]
        return Texts.of(cells) if is_text else np.array(cells, np.float64)

    def history(self, question: Window | EntityFact) -> Floats:
        return self._stored.history(question) if self._seqs else np.full(len(self), np.nan)

    def listed(self, name: str, values: Texts, hindsight: bool, near: str | None) -> Bools:
        return on_list(name, values, None, near)

    @cached_property
    def _stored(self) -> Rows:
        return rows_of(self._seqs)
