"""Tags for a ring's timeline on its alert's page."""

from typing import Any

from django import template

from graphml import humanize
from investigations.models import Alert, Ring, RingEvent
from investigations.rings.timeline import changes_since_decision, events_of

register = template.Library()

MOST_EVENTS = 8
MOST_ENTITIES = 8
MOST_LINKED = 200  # transactions in one address


@register.inclusion_tag("frontend/parts/ring_timeline.html", takes_context=True)
def ring_timeline(context: template.Context, alert: Alert) -> dict[str, Any]:
    if not alert.ring:
        return {}
    ring = Ring.objects.get(pk=alert.ring.current_id)
    events = events_of(ring.pk).exclude(kind__in=[RingEvent.Kind.OPENED, RingEvent.Kind.GREW])
    implicated = ring.members.filter(implicated=True).count()
    panel = {"ring": ring, "events": events[:MOST_EVENTS], "implicated": implicated}
    if not (changes := changes_since_decision(alert)):
        return panel
    lists = {"Tied to the earlier activity by": changes.familiar_entities, "New to the ring": changes.new_entities}
    return panel | {
        "changes": changes,
        "money": humanize.money(changes.amount, context["request"].currency),
        "entities": [(title, of[:MOST_ENTITIES], len(of[MOST_ENTITIES:])) for title, of in lists.items() if of],
    }


@register.filter
def seqs_query(seqs: list[int]) -> str:
    return f"?seqs={','.join(map(str, seqs[-MOST_LINKED:]))}"
