from graphml.data.entities import display_value
from investigations import wording
from investigations.models import Alert


def alert_title(alert: Alert) -> str:
    if alert.entity:
        kind = wording.noun(alert.entity.type)
        return f"{kind[:1].upper()}{kind[1:]} {display_value(alert.entity.value)}"
    if alert.day:
        return f"Unlinked transactions of {wording.day(alert.day)}"
    return f"Ring {alert.ring_id}"
