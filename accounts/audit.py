"""The audit log: append-only, and chained by hashes from its first entry."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from accounts.models import AuditEntry, AuditHead, User
from accounts.roles import Permission
from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.progress import Progress, silent

OF_REPORTS = "report."  # how the actions start that only some roles may know of
VERIFIED_AT_ONCE = 10_000
_HASHED = ("number", "at", "actor_id", "actor_name", "action", "target_type", "target_id", "details_json")


def record(actor: User | None, action: str, target: models.Model | None = None, /, **details: Any) -> AuditEntry:
    """Append an entry, as part of the caller's transaction. An actor of None is the command line or the system."""
    details = import_string(settings.CARD_MASK)(details)  # an entry can never be changed, so nothing may slip in
    if actor and actor.key:
        details["api_key"] = actor.key.prefix
    with locked() as head:
        entry = AuditEntry(
            number=head.number + 1,
            at=timezone.now(),
            actor=actor,
            actor_name=actor.username if actor else "",
            action=action,
            target_type=target._meta.label_lower if target else "",
            target_id=str(target.pk) if target else "",
            details_json=json.dumps(details, cls=DjangoJSONEncoder, sort_keys=True),
        )
        entry.hash = _hash(head.hash, *(getattr(entry, name) for name in _HASHED))
        entry.save()
        head.number, head.hash = entry.number, entry.hash
        head.save()
    return entry


@contextmanager
def locked() -> Iterator[AuditHead]:
    """A database transaction that holds back every other audited action, until the outermost one ends."""
    with transaction.atomic():
        yield AuditHead.objects.select_for_update().get_or_create(pk=1)[0]


def visible_to(user: User) -> models.QuerySet[AuditEntry]:
    """The entries whose existence the user may know of, newest first. The whole log's page needs READ_AUDIT_LOG."""
    if not user.may(Permission.READ_CASEWORK):
        return AuditEntry.objects.none()
    if user.may(Permission.SEE_ALL_REPORTS):
        return AuditEntry.objects.all()
    return AuditEntry.objects.exclude(action__startswith=OF_REPORTS)


def verify(kept: Iterable[str] = (), progress: Progress = silent) -> AuditHead:
    """Check the whole chain, and that it has the hashes `kept` from earlier checks. Returns its head."""
    unseen = {each.lower() for each in kept}
    if not all(re.fullmatch("[0-9a-f]{64}", each) for each in unseen):
        raise InputError("A hash has 64 hexadecimal digits, as verifyaudit prints it.")
    entries = AuditEntry.objects.order_by("number")
    with locked() as head:
        # Two look-ups, since every writer waits meanwhile.
        if stray := entries.filter(number__gt=head.number).first() or entries.filter(number__lt=1).first():
            raise InputError(f"The audit log is damaged: entry {stray.number} lies outside the recorded chain.")
    number, previous = 0, ""
    chain = entries.filter(number__lte=head.number).values_list("hash", *_HASHED)
    for digest, *fields in chain.iterator(VERIFIED_AT_ONCE):
        if fields[0] != number + 1:
            break
        if digest != _hash(previous, *fields):
            raise InputError(f"The audit log is damaged: entry {number + 1} was altered.")
        number, previous = number + 1, digest
        unseen.discard(digest)
        if number % VERIFIED_AT_ONCE == 0:
            progress("Checking the audit log", number / head.number)
    if number != head.number:
        raise InputError(f"The audit log is damaged: entry {number + 1} is missing.")
    if previous != head.hash:
        raise InputError(f"The audit log is damaged: entry {number} was altered.")
    if unseen:
        raise InputError(f"The audit log was rewritten or cut short: no entry has the hash {min(unseen)}.")
    return head


def _hash(previous: str, number: int, at: datetime, *rest: object) -> str:
    return hashlib.sha256(json.dumps([previous, number, to_micros(at), *rest]).encode()).hexdigest()
