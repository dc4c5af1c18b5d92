"""An alert's title, such as "Ring 12" or "Customer C-104"."""

from datetime import date

from django.utils.text import capfirst

from graphml import humanize
from graphml.data.cards import display_value
from investigations.models import Alert


def alert_title(alert: Alert) -> str:
    entity = alert.entity
    burst = alert.trigger.type if alert.kind == Alert.Kind.BURST and alert.trigger else ""
    return title_of(entity.type if entity else None, entity.value if entity else "", alert.day, alert.ring_id, burst)


def title_of(entity_type: str | None, value: str, day: date | None, ring_id: int | None, burst: str) -> str:
    if burst and day:
        return f"{capfirst(burst)}, {humanize.day(day)}"
    if entity_type:
        return f"{capfirst(humanize.noun(entity_type))} {display_value(value)}"
    if day:
        return f"Unlinked transactions of {humanize.day(day)}"
    return f"Ring {ring_id}" if ring_id else "Chosen transactions"
