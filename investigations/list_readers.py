"""The rules and queues that read a named list, and deleting one that none reads."""

from typing import NamedTuple

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.humanize import listed
from investigations.models import Policy, Queue
from investigations.queues.conditions import queue_vocabularies
from scoring.decisions.named_lists import periods_reading, reads_list, rules_reading
from scoring.models import NamedList, Rule


class Readers(NamedTuple):
    rules: list[Rule]
    queues: list[Queue]


def readers_of(named: NamedList) -> Readers:
    vocabularies = queue_vocabularies().values()
    queues = Queue.objects.filter(removed_at=None).exclude(when="")
    return Readers(rules_reading(named), [queue for queue in queues if reads_list(queue.when, named, vocabularies)])


@transaction.atomic
def delete_list(actor: User | None, named: NamedList) -> None:
    """One that a rule has run on is part of that rule's record, so it takes the role that releases rules."""
    require(actor, Permission.DRAFT_RULES)
    Policy.lock()
    with audit.locked():
        rules, queues = readers_of(named)
        if names := [*(f"the rule {rule}" for rule in rules), *(f"the queue {queue}" for queue in queues)]:
            raise InputError(f"The list {quoted(named.name)} is read by {listed(names)}. Change or retire those first.")
        if periods_reading(named):
            require(actor, Permission.RELEASE_RULES)
        if NamedList.objects.filter(pk=named.pk).exists():
            audit.record(actor, "named_list.deleted", named, name=named.name)
            NamedList.objects.filter(pk=named.pk).delete()
