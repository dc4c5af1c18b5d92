"""The block and allow lists. An entity is on one of them at most."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.entities import display_value
from graphml.errors import InputError
from scoring import feed
from scoring.models import Entity, ListEntry
from scoring.text import checked_text

LONGEST_REASON = 500
MOST_AT_ONCE = 10_000


def in_force() -> QuerySet[ListEntry]:
    return ListEntry.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), ended_at=None)


def add_to_list(
    actor: User | None, entity_ids: Iterable[int], kind: str, reason: str, expires_at: datetime | None = None
) -> list[ListEntry]:
    """Put entities on a list, in place of any entry that they have. Returns the new entries."""
    require(actor, Permission.WORK_CASES)
    reason, wanted, now = checked_text(reason, "reason", LONGEST_REASON), set(entity_ids), timezone.now()
    if kind not in ListEntry.Kind.values:
        raise InputError(f"There is no list named {kind!r}. The lists are block and allow.")
    if expires_at is not None and expires_at <= now:
        raise InputError("The expiry is in the past.")
    if len(wanted) > MOST_AT_ONCE:
        raise InputError(f"That is {len(wanted):,} entities, and the limit is {MOST_AT_ONCE:,} at a time.")
    entities = list(Entity.objects.filter(pk__in=[pk for pk in wanted if 0 < pk < 2**63]).order_by("pk"))
    if missing := wanted - {entity.pk for entity in entities}:
        raise InputError(f"There is no entity {min(missing)}.")
    if not entities:
        return []
    with transaction.atomic():
        audit.lock_log()
        end_expired()
        _end(in_force().filter(entity__in=entities), "replaced")
        entries = ListEntry.objects.bulk_create(
            ListEntry(entity=entity, kind=kind, reason=reason, expires_at=expires_at, added_by=actor, added_at=now)
            for entity in entities
        )
        details = {"list": kind, "entities": sorted(wanted), "reason": reason, "expires_at": expires_at}
        audit.record(actor, "list.added", None, **details)
        feed.publish_all("list.added", map(_news, entries))
    return entries


def remove_from_list(actor: User | None, entry: ListEntry) -> None:
    require(actor, Permission.WORK_CASES)
    with transaction.atomic():
        audit.lock_log()
        if _end(in_force().filter(pk=entry.pk), "removed"):
            audit.record(actor, "list.removed", entry, list=entry.kind, entities=[entry.entity_id])
    entry.refresh_from_db()


def end_expired() -> None:
    """Tell the feed of entries whose time is up. They stopped applying at their expiry, whenever this runs."""
    expired = ListEntry.objects.filter(ended_at=None, expires_at__lte=timezone.now())
    if expired.exists():
        with transaction.atomic():
            audit.lock_log()
            _end(expired, "expired")


def _end(entries: QuerySet[ListEntry], cause: str) -> int:
    ending = list(entries.select_related("entity").order_by("pk"))
    feed.publish_all("list.removed", (_news(entry) | {"cause": cause} for entry in ending))
    return ListEntry.objects.filter(pk__in=[entry.pk for entry in ending]).update(ended_at=timezone.now())


def _news(entry: ListEntry) -> dict[str, Any]:
    entity = {"id": entry.entity_id, "type": entry.entity.type, "value": display_value(entry.entity.value)}
    terms = {"reason": entry.reason, "expires_at": entry.expires_at}
    return {"entry": entry.pk, "list": entry.kind, "entity": entity, **terms}
