"""Marks that analysts set on entities. Each is a fact in the event log, so a score from before it can be repeated."""

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from graphml.clock import to_micros
from graphml.data.cards import display_value
from graphml.history import events
from jobs.queue import enqueue
from scoring.events.facts import FACT_TYPES, append_facts
from scoring.events.log import locked_log
from scoring.models import Entity, Fact

# The facts' names. A mark's value is the reason, and its source the person.
BENIGN, NEAR_REJECTED = "benign", "near links rejected"
CHANNELS = {BENIGN: events.BENIGN, NEAR_REJECTED: events.REJECTED}
LONGEST_REASON = 1000


def marks_in_force(name: str) -> QuerySet[Fact]:
    """Newest first."""
    # A range, and ordered apart: otherwise SQLite reads every label of every transaction.
    facts = Fact.objects.filter(entity__gt=0, name=name)
    later = facts.filter(entity=OuterRef("entity"), seq__gt=OuterRef("seq"))
    return Fact.objects.filter(pk__in=facts.filter(~Exists(later), bad=False).values("pk")).order_by("-seq")


def set_mark(actor: User | None, action: str, entity: Entity, name: str, stands: bool, reason: str) -> None:
    """Set or lift a mark, unless it is so already. Call it within `audit.locked()`."""
    if marks_in_force(name).filter(entity=entity).exists() == stands:
        return
    audit.record(actor, action, entity, type=entity.type, value=display_value(entity.value), reason=reason)
    fact = None, entity.pk, name, reason, False if stands else None, to_micros(timezone.now())
    with locked_log() as log:
        append_facts(log, pl.DataFrame([fact], FACT_TYPES, orient="row"), actor.username if actor else "")
    enqueue("rings")
