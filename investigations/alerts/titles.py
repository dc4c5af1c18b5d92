"""An alert's title, such as "Ring 12" or "Customer C-104"."""

from datetime import date

from django.utils.text import capfirst

from graphml import humanize
from graphml.data.cards import display_value
from investigations.models import Alert


def alert_title(alert: Alert) -> str:
    entity = alert.entity
    return title_of(entity.type if entity else None, entity.value if entity else "", alert.day, alert.ring_id)


def title_of(entity_type: str | None, value: str, day: date | None, ring_id: int | None) -> str:
    if entity_type:
        return f"{capfirst(humanize.noun(entity_type))} {display_value(value)}"
    return f"Unlinked transactions of {humanize.day(day)}" if day else f"Ring {ring_id}"
