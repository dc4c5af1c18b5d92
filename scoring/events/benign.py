"""Benign marks, on entities that tie nobody together, such as a hotel's wifi.

A mark is a fact in the event log. Whatever reads the history after it sees the entity as blank on all its
transactions, and a score from before it can still be repeated.
"""

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.data.cards import display_value
from jobs.queue import enqueue
from scoring.events.facts import FACT_TYPES, append_facts
from scoring.events.log import locked_log
from scoring.models import Entity, Fact
from scoring.typed_text import checked_text

BENIGN = "benign"  # the fact's name. Its value is the reason, and its source the person
LONGEST_REASON = 1000


def benign_marks() -> QuerySet[Fact]:
    """The marks in force, newest first."""
    # A range, and ordered apart: otherwise SQLite reads every label of every transaction.
    facts = Fact.objects.filter(entity__gt=0, name=BENIGN)
    later = facts.filter(entity=OuterRef("entity"), seq__gt=OuterRef("seq"))
    return Fact.objects.filter(pk__in=facts.filter(~Exists(later), bad=False).values("pk")).order_by("-seq")


def benign_ids() -> set[int]:
    return set(benign_marks().values_list("entity", flat=True))


def mark_benign(actor: User | None, entity: Entity, reason: str) -> Fact:
    """A mark that already stands is kept as it is."""
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        _set(actor, entity, True, checked_text(reason, "reason", LONGEST_REASON))
        return benign_marks().get(entity=entity)


def unmark_benign(actor: User | None, entity: Entity, reason: str = "") -> None:
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        _set(actor, entity, False, checked_text(reason, "reason", LONGEST_REASON, required=False))


def _set(actor: User | None, entity: Entity, benign: bool, reason: str) -> None:
    if benign_marks().filter(entity=entity).exists() == benign:
        return
    action = "entity.marked_benign" if benign else "entity.unmarked_benign"
    audit.record(actor, action, entity, type=entity.type, value=display_value(entity.value), reason=reason)
    fact = None, entity.pk, BENIGN, reason, False if benign else None, to_micros(timezone.now())
    with locked_log() as log:
        append_facts(log, pl.DataFrame([fact], FACT_TYPES, orient="row"), actor.username if actor else "")
    enqueue("rings")
