"""The audit log: append-only, and chained by hashes from its first entry."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.utils import timezone

from accounts.models import AuditEntry, AuditHead, User
from accounts.roles import Permission
from graphml.clock import to_micros
from graphml.errors import InputError


def record(actor: User | None, action: str, target: models.Model | None = None, /, **details: Any) -> AuditEntry:
    """Append an entry, as part of the caller's transaction. An actor of None is the command line or the system."""
    if actor and actor.key:
        details["api_key"] = actor.key.prefix
    with transaction.atomic():
        head = lock_log()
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
        entry.hash = _hash(entry, head.hash)
        entry.save()
        head.number, head.hash = entry.number, entry.hash
        head.save()
    return entry


def lock_log() -> AuditHead:
    """Hold back every other audited action until this transaction ends."""
    return AuditHead.objects.select_for_update().get_or_create(pk=1)[0]


def visible_to(user: User) -> models.QuerySet[AuditEntry]:
    """The entries whose existence the user may know of, newest first. The whole log's page needs READ_AUDIT_LOG."""
    if not user.may(Permission.READ_CASEWORK):
        return AuditEntry.objects.none()
    if user.may(Permission.SEE_ALL_REPORTS):
        return AuditEntry.objects.all()
    return AuditEntry.objects.exclude(action__startswith="report.")


def verify(kept: Iterable[str] = ()) -> AuditHead:
    """Check the whole chain, and that it has the hashes `kept` from earlier checks. Returns its head."""
    unseen = {each.lower() for each in kept}
    if not all(re.fullmatch("[0-9a-f]{64}", each) for each in unseen):
        raise InputError("A hash has 64 hexadecimal digits, as verifyaudit prints it.")
    with transaction.atomic():
        head = lock_log()
        if stray := AuditEntry.objects.exclude(number__range=(1, head.number)).first():
            raise InputError(f"The audit log is damaged: entry {stray.number} lies outside the recorded chain.")
    number, previous = 0, ""
    for entry in AuditEntry.objects.filter(number__lte=head.number).order_by("number").iterator():
        if entry.number != number + 1:
            break
        if entry.hash != _hash(entry, previous):
            raise InputError(f"The audit log is damaged: entry {entry.number} was altered.")
        number, previous = entry.number, entry.hash
        unseen.discard(entry.hash)
    if number != head.number:
        raise InputError(f"The audit log is damaged: entry {number + 1} is missing.")
    if previous != head.hash:
        raise InputError(f"The audit log is damaged: entry {number} was altered.")
    if unseen:
        raise InputError(f"The audit log was rewritten or cut short: no entry has the hash {min(unseen)}.")
    return head


def _hash(entry: AuditEntry, previous: str) -> str:
    fields = [
        previous,
        entry.number,
        to_micros(entry.at),
        entry.actor_id,
        entry.actor_name,
        entry.action,
        entry.target_type,
        entry.target_id,
        entry.details_json,
    ]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
