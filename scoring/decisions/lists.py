"""The block, allow and watch lists. An entity is on one of the first two at most."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from itertools import product
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.history.schema import Schema, is_key_type
from scoring.db.bulk_sql import among
from scoring.decisions.allowed_payers import allowed_payers, good_payers
from scoring.decisions.list_matches import ListMatch, covers_of
from scoring.decisions.list_patterns import PatternIndex, parse_pattern
from scoring.decisions.list_spellings import (
    covers_spellings,
    plain_spelling,
    refuse_without_spellings,
    spelling_keys,
    spelling_kinds,
    spellings_of,
    stored_keys,
)
from scoring.decisions.list_values import check_entity_type, entry_name, listable_value, refuse_other_case
from scoring.events.entities import store_entities
from scoring.events.log import last_seq, locked_log
from scoring.models import AllowedPayer, Entity, ListEntry, NearLink
from scoring.outbound import feed
from scoring.priorities import Priority
from scoring.sources.mappings import installation_schema
from scoring.typed_text import checked_text

LONGEST_REASON = 500
MOST_AT_ONCE = 10_000
WIDE = 10  # good payers


class WideBlockError(InputError):
    """A block would hit many payers who have done nothing wrong."""


def active_entries() -> QuerySet[ListEntry]:
    """Those that decide payments, so none of the watch list."""
    return entries_in_force().exclude(kind=ListEntry.Kind.WATCH)


def rivals(kind: str) -> QuerySet[ListEntry]:
    """Those that a new entry of this kind would replace, on the same entity."""
    return entries_in_force().filter(kind=kind) if kind == ListEntry.Kind.WATCH else active_entries()


def entries_in_force() -> QuerySet[ListEntry]:
    return ListEntry.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), ended_at=None)


def wider_entries(entity: Entity, schema: Schema) -> list[ListMatch]:
    """The block and watch entries of ranges, domains and other spellings that cover an entity. One of each list."""
    entries = entries_in_force().exclude(kind=ListEntry.Kind.ALLOW).exclude(entity=entity)
    ranges = entries.filter(is_pattern=True, entity__type=entity.type)
    patterns = PatternIndex(ranges.values_list("entity", "entity__type", "entity__value"))
    row = {link.name: entity.pk for link in schema.written_links if link.type == entity.type}
    covers = covers_of([row], schema, patterns).get(entity.pk, [])
    stored = list(entries.filter(entity__in=among(cover.listed for cover in covers)).select_related("entity"))
    found: dict[str, ListMatch] = {}
    for (listed, alike), entry in product(covers, stored):
        if entry.entity_id == listed and (entry.spellings or not alike):
            match = ListMatch(entry.pk, entry.kind, entity.type, entry.entity.value, entry.reason, alike=alike)
            found.setdefault(entry.kind, match)
    return [found[kind] for kind in sorted(found)]


def with_payer_count(entries: QuerySet[ListEntry]) -> QuerySet[ListEntry]:
    payers = AllowedPayer.objects.filter(entry=OuterRef("pk")).values("entry").annotate(number=Count("pk"))
    return entries.annotate(payer_count=Coalesce(Subquery(payers.values("number")), 0))


def find_entries(kind: str, text: str) -> QuerySet[ListEntry]:
    """Those in force, newest first. Either filter may be blank."""
    entries = with_payer_count(entries_in_force()).select_related("entity", "added_by").order_by("-pk")
    if text := text.replace("\0", "").strip("• "):
        entries = entries.filter(Q(entity__value__icontains=text) | Q(reason__icontains=text))
    return entries.filter(kind=kind) if kind in ListEntry.Kind.values else entries


def add_value_to_list(
    actor: User | None,
    entity_type: str,
    value: str,
    kind: str,
    reason: str,
    expires_at: datetime | None = None,
    priority: int | None = None,
    *,
    confirmed: bool = False,
    wide: bool = True,
    spellings: bool | None = None,
) -> ListEntry:
    """List an entity, an IP range or an e-mail domain as people write it, even one that no transaction has had yet.

    One that differs from a known one only in case has to be `confirmed`. Without `wide`, a block that
    would hit many good payers is refused. `spellings` is as in `add_to_list`.
    """
    require(actor, Permission.WORK_CASES)
    reason, priority = checked_terms(kind, reason, expires_at, priority)
    check_entity_type(entity_type)
    names = {"type": entity_type, "value": listable_value(entity_type, value)}
    entity = Entity.objects.filter(**names).first() or Entity(**names)
    if entity.pk is None and not confirmed:
        refuse_other_case(entity.type, entity.value)
    refuse_without_spellings([entity] if spellings else [])
    spellings = covers_spellings(kind, spellings)
    if kind == ListEntry.Kind.BLOCK and not wide:
        refuse_wide_block(entity, spellings)
    payers = payers_for(entity, kind, spellings)
    with audit.locked(), locked_log():
        entity.pk = store_entities({entity.type: [entity.value]})[entity.type][entity.value]
        return add_entries(actor, {entity: payers}, kind, reason, expires_at, priority, [entity] * spellings)[0]


def add_to_list(
    actor: User | None,
    entity_ids: Iterable[int],
    kind: str,
    reason: str,
    expires_at: datetime | None = None,
    priority: int | None = None,
    *,
    spellings: bool | None = None,
) -> list[ListEntry]:
    """Put entities on a list, in place of any entry that they have. Returns the new entries.

    `spellings` says whether those cover other spellings too. By default they do, but on the allow list.
    """
    require(actor, Permission.WORK_CASES)
    reason, priority = checked_terms(kind, reason, expires_at, priority)
    wanted = set(entity_ids)
    if len(wanted) > MOST_AT_ONCE:
        raise InputError(f"That is {len(wanted):,} entities, and the limit is {MOST_AT_ONCE:,} at a time.")
    entities = list(Entity.objects.filter(pk__in=[pk for pk in wanted if 0 < pk < 2**63]).order_by("pk"))
    if missing := wanted - {entity.pk for entity in entities}:
        raise InputError(f"There is no entity {min(missing)}.")
    if key := next((entity for entity in entities if is_key_type(entity.type)), None):
        raise InputError(f"No row has {key.value} as written. List one of its spellings, or a network as a range.")
    refuse_without_spellings(entities if spellings else [])
    spellings = covers_spellings(kind, spellings)
    payers = {entity: payers_for(entity, kind, spellings) for entity in entities}
    return add_entries(actor, payers, kind, reason, expires_at, priority, entities * spellings) if entities else []


def remove_from_list(actor: User | None, entry: ListEntry) -> None:
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        if _end(entries_in_force().filter(pk=entry.pk), "removed"):
            audit.record(actor, "list.removed", entry, list=entry.kind, **_audited([entry.entity]))
    entry.refresh_from_db()


def end_expired() -> None:
    """Tell the feed of entries whose time is up. They stopped applying at their expiry, whenever this runs."""
    expired = ListEntry.objects.filter(ended_at=None, expires_at__lte=timezone.now())
    if expired.exists():
        with audit.locked():
            _end(expired, "expired")


def refuse_wide_block(entity: Entity, spellings: bool) -> None:
    if (payers := good_payers([entity], [entity] * spellings)) >= WIDE:
        alike = ", in any spelling," * (spellings and entity.type in spelling_kinds(installation_schema()))
        raise WideBlockError(
            f"The {entry_name(entity.type, entity.value)}{alike} is on transactions of {payers:,} payers that are not "
            "known as fraud, and a block would stop them too. A rule can be narrower. To block it anyway, confirm that."
        )


def checked_terms(kind: str, reason: str, expires_at: datetime | None, priority: int | None) -> tuple[str, int | None]:
    """Returns the reason and the priority to store."""
    if kind not in ListEntry.Kind.values:
        raise InputError(f"There is no list named {kind!r}. The lists are block, allow and watch.")
    if kind == ListEntry.Kind.ALLOW and priority is not None:
        raise InputError("An entry of the allow list raises no alerts. Put it on the watch list too.")
    if kind == ListEntry.Kind.WATCH and priority is None:
        priority = Priority.HIGH
    if expires_at is not None and expires_at <= timezone.now():
        raise InputError("The expiry is in the past.")
    return checked_text(reason, "reason", LONGEST_REASON), priority


def payers_for(entity: Entity, kind: str, spellings: bool) -> set[int]:
    """It reads the history, so call it before anything is locked."""
    if kind != ListEntry.Kind.ALLOW:
        return set()
    schema, has_keys = installation_schema(), NearLink.objects.filter(entity=entity.pk or 0).exists()
    is_set_apart = has_keys and not spelling_keys([entity.pk], schema)  # by a rejection or a benign mark
    _check_outside_blocked_patterns(entity, is_set_apart)
    if not is_set_apart:
        _check_no_spelling_blocked(entity)
    return allowed_payers(entity, schema, spellings)


def _check_outside_blocked_patterns(entity: Entity, is_set_apart: bool) -> None:
    blocked = active_entries().filter(is_pattern=True, kind=ListEntry.Kind.BLOCK).exclude(entity__value=entity.value)
    patterns = list(blocked.values_list("entity", "entity__type", "entity__value"))
    plain = plain_spelling(spelling_kinds(installation_schema()).get(entity.type), entity.value)
    widened = PatternIndex(blocked.filter(spellings=True).values_list("entity", "entity__type", "entity__value"))
    covering = PatternIndex(patterns).covering(entity.type, entity.value)
    if plain and not is_set_apart:
        covering += widened.covering(entity.type, plain)
    if covering:
        wider = next(value for pk, _, value in patterns if pk in covering)
        raise InputError(f"It lies within {wider} on the block list, and blocking comes first. Remove that entry.")


def _check_no_spelling_blocked(entity: Entity) -> None:
    alike = spellings_of([entity], installation_schema()) - {entity.pk}
    blocked = active_entries().filter(kind=ListEntry.Kind.BLOCK, spellings=True, entity__in=among(alike))
    if other := blocked.values_list("entity__value", flat=True).first():
        raise InputError(
            f"It is another spelling of {other} on the block list, and blocking comes first. "
            "Reject its near links, or list that value again without its other spellings."
        )


@audit.locked()
def add_entries(
    actor: User | None,
    payers: dict[Entity, set[int]],
    kind: str,
    reason: str,
    expires_at: datetime | None,
    priority: int | None,
    widened: Collection[Entity],
    reasons: Mapping[Entity, str] | None = None,
) -> list[ListEntry]:
    """`payers` has each entity to list, with the payers for whom its entry holds. `reasons` has those of their own.

    The entries of the `widened` cover other spellings, if they can have any.
    """
    end_expired()
    kinds = spelling_kinds(installation_schema())
    keys = stored_keys(widened, kinds)
    with_spellings = {
        *keys,
        *(each.pk for each in widened if each.type in kinds and parse_pattern(each.type, each.value)),
    }
    earlier = rivals(kind).filter(entity__in=among(entity.pk for entity in payers))
    replaced = dict(earlier.values_list("entity", "kind"))
    _end(earlier, "replaced")
    terms: dict[str, Any] = {"kind": kind, "expires_at": expires_at, "added_by": actor, "added_at": timezone.now()}
    terms |= {"priority": priority, "after_seq": last_seq()}
    entries = ListEntry.objects.bulk_create(
        ListEntry(
            entity=entity,
            reason=(reasons or {}).get(entity, reason),
            is_pattern=parse_pattern(entity.type, entity.value) is not None,
            spellings=entity.pk in with_spellings,
            key_id=keys.get(entity.pk),
            replaced=replaced.get(entity.pk),
            **terms,
        )
        for entity in payers
    )
    AllowedPayer.objects.bulk_create(
        AllowedPayer(entry=entry, payer_id=payer) for entry in entries for payer in sorted(payers[entry.entity])
    )
    details: dict[str, Any] = {"list": kind, "reason": reason, "expires_at": expires_at}
    details["replaced"] = sorted(set(replaced.values()))
    if with_spellings:
        details["with_spellings"] = sorted(with_spellings)
    if priority is not None:
        details["priority"] = Priority(priority).word
    audit.record(actor, "list.added", None, **details, **_audited(payers))
    feed.publish_all("list.added", map(_feed_data, _public(entries)))
    return entries


def _audited(entities: Collection[Entity]) -> dict[str, Any]:
    names = [entry_name(entity.type, entity.value) for entity in entities]
    return {"entities": [entity.pk for entity in entities], "values": names}


def _end(entries: QuerySet[ListEntry], cause: str) -> int:
    ending = list(entries.select_related("entity").order_by("pk"))
    feed.publish_all("list.removed", (_feed_data(entry) | {"cause": cause} for entry in _public(ending)))
    ended = ListEntry.objects.filter(pk__in=among(entry.pk for entry in ending))
    return ended.update(ended_at=timezone.now(), last_seq=last_seq())


def _public(entries: Iterable[ListEntry]) -> list[ListEntry]:
    """Who is watched is casework, and no other system has to act on it."""
    return [entry for entry in entries if entry.kind != ListEntry.Kind.WATCH]


def _feed_data(entry: ListEntry) -> dict[str, Any]:
    entity = {"id": entry.entity_id, "type": entry.entity.type, "value": display_value(entry.entity.value)}
    terms = {"reason": entry.reason, "expires_at": entry.expires_at, "spellings": entry.spellings}
    return {"entry": entry.pk, "list": entry.kind, "entity": entity, **terms}
