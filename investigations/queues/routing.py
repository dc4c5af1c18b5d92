"""Routing: which queue an alert is in, and its deadline."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Case, Exists, F, Func, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Cast, Lower, Trim
from django.utils.text import capfirst

from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.rings.enums import Pattern
from investigations.models import Alert, AlertItem, Queue
from investigations.queues.condition_values import as_stored_entities
from scoring.models import Entity
from scoring.sources.mappings import current_version, mapping_of

_KINDS = {
    Alert.Kind.RING: "Other ring",
    Alert.Kind.PAYER: "One payer",
    Alert.Kind.PAYEE: "One payee",
    Alert.Kind.IDENTIFIER: "One identifier",
    Alert.Kind.DAY: "Unlinked",
}
PATTERNS = {each.value: each.value.capitalize() for each in Pattern} | {k.value: name for k, name in _KINDS.items()}


class JsonKeyText(Func):
    """A JSON object's text under any key. Django's own look-up reads a key of digits as a place in an array."""

    output_field = models.TextField()
    template, arg_joiner = "(%(expressions)s::text)", " ->> "

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "(SELECT value FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def mapped_columns() -> dict[str, str]:
    """The columns that a queue can ask about, with their names."""
    if (version := current_version()) is None:
        return {}
    mapping = mapping_of(version)
    columns = {f"feature:{name}": name for name in version.feature_columns}
    columns |= {f"entity:{name}": name for name, entity in mapping.entities.items() if not entity.vector}
    return columns | ({"currency": mapping.currency.column} if mapping.currency and mapping.currency.column else {})


def conditions_in_words(queue: Queue) -> str:
    parts = [" or ".join(PATTERNS.get(pattern, pattern).lower() for pattern in queue.patterns)]
    for name, least, below in ranges_of(queue):
        limits = [("from", least), ("below", below)]
        bounds = [f"{word} {bound_in_words(name, n)}" for word, n in limits if n is not None]
        parts += [f"{name} {' and '.join(bounds)}"] if bounds else []
    if queue.column:
        values = " or ".join(map(display_value, queue.values))
        parts.append(f"{queue.column.partition(':')[2] or queue.column} is {values}")
    return capfirst("; ".join(filter(None, parts)) or "every other alert")


def ranges_of(queue: Queue) -> list[tuple[str, float | None, float | None]]:
    return [("at stake", queue.min_amount, queue.max_amount), ("risk", queue.min_score, queue.max_score)]


def bound_in_words(name: str, bound: float) -> str:
    return f"{bound * 100:.10g}%" if name == "risk" else f"{bound:,.15g}"


def route_alerts(alerts: QuerySet[Alert]) -> None:
    *special, default = queues = Queue.in_use()
    choice = Case(*(When(_meets(queue), then=queue.pk) for queue in special), default=default.pk)
    alerts.exclude(queue=choice).update(queue=choice)
    for queue in queues:
        due = F("created_at") + timedelta(hours=queue.deadline_hours)
        alerts.filter(queue=queue).exclude(due_at=due).update(due_at=due)


def _meets(queue: Queue) -> Q:
    bounds = {
        "pattern__in": queue.patterns or None,
        "at_stake__gte": queue.min_amount,
        "at_stake__lt": queue.max_amount,
        "risk__gte": queue.min_score,
        "risk__lt": queue.max_score,
    }
    meets = Q(**{lookup: value for lookup, value in bounds.items() if value is not None})
    return meets & Q(Exists(_items_with(queue.column, queue.values))) if queue.column else meets


def _items_with(column: str, values: list[str]) -> QuerySet[Any]:
    kind, _, name = column.partition(":")
    items = AlertItem.objects.filter(alert=OuterRef("pk"), transaction__voided=False)
    wanted = [Lower(Value(value)) for value in values]
    if kind == "entity":
        with suppress(InputError):  # a stored queue may hold its values as they were typed
            respelt = set(as_stored_entities(column, values)) - {None, *values}
            wanted += [Lower(Value(value)) for value in respelt]
        named = Entity.objects.filter(pk=OuterRef("entity")).values_list(Lower("value"))
        entity = Cast(JsonKeyText("transaction__entities", Value(name)), models.BigIntegerField())
        return items.annotate(entity=entity).alias(text=Subquery(named)).filter(text__in=wanted)
    cell = JsonKeyText("transaction__features", Value(name)) if kind == "feature" else F("transaction__currency")
    return items.alias(text=Lower(Trim(cell))).filter(text__in=wanted)
