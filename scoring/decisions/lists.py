"""The block and allow lists. An entity is on one of them at most."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.data.cards import display_value
from graphml.data.entities import MAX_KEY_CHARACTERS, read_entities
from graphml.errors import InputError
from scoring.db import bulk_sql
from scoring.events.entities import store_entities
from scoring.events.log import card_key, locked_log
from scoring.models import Entity, ListEntry
from scoring.outbound import feed
from scoring.sources.mappings import current_mapping, mapping_of, required_version
from scoring.typed_text import checked_text

LONGEST_REASON = 500
MOST_AT_ONCE = 10_000


class ListMatch(NamedTuple):
    kind: str
    type: str
    value: str
    reason: str

    def __str__(self) -> str:
        return (
            f"The {self.type.replace('_', ' ')} {display_value(self.value)} is on the {self.kind} list: {self.reason}"
        )


def active_entries() -> QuerySet[ListEntry]:
    return ListEntry.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), ended_at=None)


def find_entries(kind: str, text: str) -> QuerySet[ListEntry]:
    """Those in force, newest first. Either filter may be blank."""
    entries = active_entries().select_related("entity", "added_by").order_by("-pk")
    if text := text.replace("\0", "").strip("• "):
        entries = entries.filter(Q(entity__value__icontains=text) | Q(reason__icontains=text))
    return entries.filter(kind=kind) if kind in ListEntry.Kind.values else entries


def list_matches(entity_ids: Collection[int]) -> dict[int, ListMatch]:
    """`active_entries` for some entities, in the time that a live request has."""
    condition, param = bulk_sql.in_condition("entity_id", entity_ids)
    rows = bulk_sql.fetch(
        "SELECT entity_id, kind, type, value, reason FROM scoring_listentry "
        f"JOIN scoring_entity ON scoring_entity.id = entity_id WHERE {condition} "
        "AND ended_at IS NULL AND (expires_at IS NULL OR expires_at > %s)",
        [param, bulk_sql.now_text()],
    )
    return {entity_id: ListMatch(*terms) for entity_id, *terms in rows}


def entity_types() -> list[str]:
    mapping = current_mapping()
    return sorted({entity.type for entity in mapping.entities.values()}) if mapping else []


def add_value_to_list(
    actor: User | None, entity_type: str, value: str, kind: str, reason: str, expires_at: datetime | None = None
) -> ListEntry:
    """List an entity by its value as people write it, even one that no transaction has had yet."""
    require(actor, Permission.WORK_CASES)
    normalised = _normalised(entity_type, value)
    with audit.locked(), locked_log():
        entity_id = store_entities({entity_type: [normalised]})[entity_type][normalised]
        return add_to_list(actor, [entity_id], kind, reason, expires_at)[0]


def add_to_list(
    actor: User | None, entity_ids: Iterable[int], kind: str, reason: str, expires_at: datetime | None = None
) -> list[ListEntry]:
    """Put entities on a list, in place of any entry that they have. Returns the new entries."""
    require(actor, Permission.WORK_CASES)
    reason = checked_text(reason, "reason", LONGEST_REASON)
    wanted, now = set(entity_ids), timezone.now()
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
    with audit.locked():
        end_expired()
        _end(active_entries().filter(entity__in=entities), "replaced")
        entries = ListEntry.objects.bulk_create(
            ListEntry(entity=entity, kind=kind, reason=reason, expires_at=expires_at, added_by=actor, added_at=now)
            for entity in entities
        )
        details = {"list": kind, "entities": sorted(wanted), "reason": reason, "expires_at": expires_at}
        audit.record(actor, "list.added", None, **details)
        feed.publish_all("list.added", map(_feed_data, entries))
    return entries


def remove_from_list(actor: User | None, entry: ListEntry) -> None:
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        if _end(active_entries().filter(pk=entry.pk), "removed"):
            audit.record(actor, "list.removed", entry, list=entry.kind, entities=[entry.entity_id])
    entry.refresh_from_db()


def end_expired() -> None:
    """Tell the feed of entries whose time is up. They stopped applying at their expiry, whenever this runs."""
    expired = ListEntry.objects.filter(ended_at=None, expires_at__lte=timezone.now())
    if expired.exists():
        with audit.locked():
            _end(expired, "expired")


def _normalised(entity_type: str, value: str) -> str:
    mapping = mapping_of(required_version())
    if entity_type not in (types := entity_types()):
        raise InputError(f"There is no entity type {quoted(entity_type)}. The types are: {', '.join(types) or 'none'}.")
    if len(value) > MAX_KEY_CHARACTERS or not value.isprintable():
        raise InputError(f"The value is over {MAX_KEY_CHARACTERS} characters, or has one that can't be printed.")
    if "•" in value:
        raise InputError("Four digits don't name a card. Enter its whole number, or list it from the card's own page.")
    normalised = read_entities([pl.Series("value", [value])], entity_type, mapping.phone_country, card_key())[0]
    if normalised is None:
        raise InputError(f"{quoted(value)} is blank or a placeholder, and names no entity.")
    return str(normalised)


def _end(entries: QuerySet[ListEntry], cause: str) -> int:
    ending = list(entries.select_related("entity").order_by("pk"))
    feed.publish_all("list.removed", (_feed_data(entry) | {"cause": cause} for entry in ending))
    return ListEntry.objects.filter(pk__in=[entry.pk for entry in ending]).update(ended_at=timezone.now())


def _feed_data(entry: ListEntry) -> dict[str, Any]:
    entity = {"id": entry.entity_id, "type": entry.entity.type, "value": display_value(entry.entity.value)}
    terms = {"reason": entry.reason, "expires_at": entry.expires_at}
    return {"entry": entry.pk, "list": entry.kind, "entity": entity, **terms}
