"""List entries that cover their value's other spellings: its mailbox, doorstep or connection, never its network."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from graphml.data.cards import display_value
from graphml.errors import InputError
from graphml.history.schema import CONNECTION, MAILBOX, Schema, key_type
from graphml.identity.connections import client_address
from graphml.identity.kinds import own_key, why_alike
from scoring.db import bulk_sql
from scoring.decisions.list_patterns import PatternIndex, parse_pattern
from scoring.decisions.list_values import entry_name
from scoring.events.entities import entity_values
from scoring.events.log import locked_log
from scoring.events.near_keys import Value, key_for, store_keys
from scoring.events.near_links import keys_in_force
from scoring.models import Entity, ListEntry, NearLink
from scoring.sources.mappings import installation_schema

_SHARING_A_KEY = (
    "SELECT near.entity_id, entry.entity_id, near.kind FROM scoring_nearlink near "
    "JOIN scoring_listentry entry ON entry.key_id = near.key_id AND entry.entity_id <> near.entity_id"
)


class Cover(NamedTuple):
    """A listed entity that stands for a row's value."""

    listed: int
    alike: str = ""  # why, if it takes an entry that covers other spellings


def spelling_kinds(schema: Schema) -> dict[str, str]:
    """By type of entity, the kind of key that a value's spellings share."""
    near = ((schema.links[written].type, schema.links[near]) for near, written in schema.near_links.items())
    return {entity_type: link.near_kind for entity_type, link in near if link.near_kind and not link.is_hint}


def covers_spellings(kind: str, asked: bool | None) -> bool:
    """Unless asked, an allow entry doesn't, since anyone can write a good customer's address another way."""
    return kind != ListEntry.Kind.ALLOW if asked is None else asked


def refuse_without_spellings(entities: Iterable[Entity]) -> None:
    kinds = spelling_kinds(installation_schema())
    for entity in entities:
        kind = kinds.get(entity.type)
        if not (kind and (parse_pattern(entity.type, entity.value) or own_key(kind, entity.value))):
            raise InputError(
                f"The {entry_name(entity.type, entity.value)} has no other spellings. "
                "Only e-mail, postal and IP addresses with near links do."
            )


def stored_keys(entities: Collection[Entity], kinds: Mapping[str, str]) -> dict[int, int]:
    """By entity, its key. One that no row has had gets the key that its later spellings will. Audit first."""
    values = [each for each in entities if each.type in kinds and not parse_pattern(each.type, each.value)]
    if not values:
        return {}
    with locked_log():
        store_keys(
            {of: [kind] for of, kind in kinds.items()}, (Value(each.pk, each.type, each.value) for each in values)
        )
    stored = NearLink.objects.filter(entity__in=bulk_sql.among(each.pk for each in values), kind__in=kinds.values())
    return dict(stored.values_list("entity", "key"))


def spelling_keys(entities: Collection[int], schema: Schema) -> dict[int, int]:
    """By entity, the key that it shares with its other spellings, unless a mark rules that out."""
    kinds = spelling_kinds(schema).values()
    return {
        entity: own[kind] for entity, own in keys_in_force(schema, entities).items() for kind in own if kind in kinds
    }


def spellings_of(entities: Collection[Entity], schema: Schema) -> set[int]:
    """The stored values that entries on these would cover as other spellings. It stores nothing."""
    kinds, keys = spelling_kinds(schema), defaultdict[str, set[str]](set)
    for entity in entities:
        if (kind := kinds.get(entity.type)) and (key := key_for(entity.type, kind, entity.value)):
            keys[key_type(entity.type, kind)].add(key)
    found = set[int]()
    for of_type, texts in keys.items():
        for some in bulk_sql.in_chunks(sorted(texts)):
            found.update(
                NearLink.objects.filter(key__type=of_type, key__value__in=some).values_list("entity", flat=True)
            )
    return set(spelling_keys(found, schema))


def plain_spelling(kind: str | None, value: str) -> str | None:
    """What a range or a domain is compared with: an IP address without its port or proxies, or a mailbox."""
    if kind == CONNECTION:
        return str(address) if (address := client_address(value)) else None
    return own_key(kind, value) if kind == MAILBOX else None


def spelling_covers(
    types: Mapping[int, str], values: Mapping[int, str], schema: Schema, patterns: PatternIndex
) -> dict[int, list[Cover]]:
    """For entities with their types, the listed ones of which they are other spellings, now or before.

    `values` has those of the patterns' types.
    """
    kinds = spelling_kinds(schema)
    if not (keyed := [entity for entity, of_type in types.items() if of_type in kinds]):
        return {}
    pairs = set(bulk_sql.fetch_in(_SHARING_A_KEY, "near.entity_id", keyed))
    plain = {entity: plain_spelling(kinds[types[entity]], values[entity]) for entity in keyed if entity in values}
    within = {
        entity: (text, ranges)
        for entity, text in plain.items()
        if text and text != values[entity] and (ranges := patterns.covering(types[entity], text))
    }
    if not (named := {*within, *(entity for pair in pairs for entity in pair[:2])}):
        return {}
    texts, in_force, covers = entity_values(named), keys_in_force(schema, named), defaultdict(list)

    def add(entity: int, listed: int, other: str) -> None:
        kind, name = kinds[types[entity]], entry_name(types[entity], texts[entity])
        if kind in in_force.get(entity, ()):
            why = why_alike(kind, other, texts[entity])
            covers[entity].append(Cover(listed, f"The {name} is another spelling of {display_value(other)}. {why}"))

    for entity, listed, kind in sorted(pairs):
        if kind in in_force.get(listed, ()):
            add(entity, listed, texts[listed])
    for entity, (text, ranges) in within.items():
        for listed in ranges:
            add(entity, listed, text)
    return covers
