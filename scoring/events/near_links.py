"""Near links as analysts meet them: which values are alike and why, and the rejection of a value's near links."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.history.schema import NEAR_KINDS, Schema, key_type
from graphml.identity.kinds import why_alike
from scoring.db.bulk_sql import among
from scoring.events.benign import benign_ids
from scoring.events.entities import entity_values
from scoring.events.marks import LONGEST_REASON, NEAR_REJECTED, marks_in_force, set_mark
from scoring.models import Entity, Fact, NearLink
from scoring.typed_text import checked_text

MOST_ALIKE = 25  # of each kind


class Alike(NamedTuple):
    """Another value with one of an entity's keys."""

    entity: int
    value: str  # for display
    kind: str
    why: str
    is_rejected: bool  # the near links of this other value


def rejections() -> QuerySet[Fact]:
    """Those in force, newest first."""
    return marks_in_force(NEAR_REJECTED)


def rejected_ids() -> set[int]:
    return set(rejections().values_list("entity", flat=True))


def reject_near_links(actor: User | None, entity: Entity, reason: str) -> Fact:
    """From now on the value is alike to no other, on all its rows. A rejection that stands is kept as it is."""
    require(actor, Permission.WORK_CASES)
    reason = checked_text(reason, "reason", LONGEST_REASON)
    if not NearLink.objects.filter(entity=entity).exists():
        raise InputError(f"{display_value(entity.value)} has no near link to reject.")
    with audit.locked():
        set_mark(actor, "entity.near_links_rejected", entity, NEAR_REJECTED, True, reason)
        return rejections().get(entity=entity)


def restore_near_links(actor: User | None, entity: Entity, reason: str = "") -> None:
    require(actor, Permission.WORK_CASES)
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    with audit.locked():
        set_mark(actor, "entity.near_links_restored", entity, NEAR_REJECTED, False, reason)


def keys_in_force(schema: Schema, entities: Collection[int]) -> dict[int, dict[str, int]]:
    """By entity and kind, closest first, the keys that tie: without those that a mark or the mapping rules out."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    stored = _keys(schema, entities)
    benign, rejected = (benign_ids(), rejected_ids()) if stored else (set(), set())
    for entity, kind, key in stored:
        if entity not in rejected and benign.isdisjoint((entity, key)):
            found[entity][kind] = key
    return dict(found)


def values_alike(schema: Schema, entity: Entity, most: int = MOST_ALIKE) -> list[Alike]:
    """The newest few of each kind, closest first, whatever marks there are. For a key, its spellings."""
    keys = [(kind, key) for _, kind, key in _keys(schema, [entity.pk])]
    keys += [(kind, entity.pk) for kind in NEAR_KINDS if entity.type.endswith(key_type("", kind))]
    kinds: dict[int, str] = {}
    for kind, key in keys:
        others = NearLink.objects.filter(key=key).exclude(entity__in=[entity.pk, *kinds]).order_by("-entity")
        kinds |= dict.fromkeys(others.values_list("entity", flat=True)[:most], kind)
    texts, rejected = (entity_values(kinds), rejected_ids()) if kinds else ({}, set())
    return [
        Alike(other, display_value(texts[other]), kind, why_alike(kind, entity.value, texts[other]), other in rejected)
        for other, kind in kinds.items()
    ]


def _keys(schema: Schema, entities: Collection[int]) -> list[tuple[int, str, int]]:
    types = {schema.links[near].type for near in schema.near_links}
    if not types or not entities:
        return []
    stored = NearLink.objects.filter(entity__in=among(entities)).values_list("entity", "kind", "key", "key__type")
    return sorted((row[:3] for row in stored if row[3] in types), key=lambda row: NEAR_KINDS.index(row[1]))
