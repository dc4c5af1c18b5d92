"""Benign marks, on entities that tie nobody together, such as a hotel's wifi.

Whatever reads the history after a mark sees the entity as blank on all its transactions.
"""

from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from scoring.events.marks import BENIGN, LONGEST_REASON, marks_in_force, set_mark
from scoring.models import Entity, Fact
from scoring.typed_text import checked_text


def benign_marks() -> QuerySet[Fact]:
    """The marks in force, newest first."""
    return marks_in_force(BENIGN)


def benign_ids() -> set[int]:
    return set(benign_marks().values_list("entity", flat=True))


def mark_benign(actor: User | None, entity: Entity, reason: str) -> Fact:
    """A mark that already stands is kept as it is."""
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        set_mark(actor, "entity.marked_benign", entity, BENIGN, True, checked_text(reason, "reason", LONGEST_REASON))
        return benign_marks().get(entity=entity)


def unmark_benign(actor: User | None, entity: Entity, reason: str = "") -> None:
    require(actor, Permission.WORK_CASES)
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    with audit.locked():
        set_mark(actor, "entity.unmarked_benign", entity, BENIGN, False, reason)
