"""The list entries that apply to transactions. It takes one query, and more for patterns, spellings and allows."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from graphml.data.cards import display_value
from graphml.history.schema import Schema
from scoring.db import bulk_sql
from scoring.decisions.allowed_payers import own_links
from scoring.decisions.list_patterns import PatternIndex
from scoring.decisions.list_spellings import Cover, spelling_covers
from scoring.events.entities import entity_values
from scoring.events.writer import Links
from scoring.models import ListEntry

NEWEST_PATTERN = "SELECT max(added_at) FROM scoring_listentry WHERE is_pattern"


class ListMatch(NamedTuple):
    entry: int
    kind: str
    type: str
    value: str
    reason: str
    spellings: bool = False  # whether the entry covers other spellings
    alike: str = ""  # why the row's value is one of those

    def __str__(self) -> str:
        name = f"{self.type.replace('_', ' ')} {display_value(self.value)}"
        return f"{self.alike} The {name} is on the {self.kind} list: {self.reason}".lstrip()


@lru_cache(maxsize=1)
def pattern_index(newest: object) -> PatternIndex:
    """The patterns, given the result of `NEWEST_PATTERN`. Some may have left their list since."""
    entries = ListEntry.objects.filter(is_pattern=True, ended_at=None).exclude(kind=ListEntry.Kind.WATCH)
    return PatternIndex(entries.values_list("entity", "entity__type", "entity__value") if newest else ())


def list_matches(rows: Mapping[int, Links], schema: Schema, patterns: PatternIndex) -> dict[int, list[ListMatch]]:
    """By seq, the entries that apply to each row. Rows with none may be left out."""
    return _matches(rows, schema, patterns, _in_force)


def list_matches_at(time: datetime, rows: Mapping[int, Links], schema: Schema) -> dict[int, list[ListMatch]]:
    """The same, by the lists as they stood at a time."""
    entries = ListEntry.objects.filter(added_at__lte=time).exclude(ended_at__lte=time).exclude(expires_at__lte=time)
    entries = entries.exclude(kind=ListEntry.Kind.WATCH)

    def in_force(entities: Collection[int]) -> dict[int, ListMatch]:
        columns = ("entity", "pk", "kind", "entity__type", "entity__value", "reason", "spellings")
        found = entries.filter(entity__in=entities).values_list(*columns)
        return {entity: ListMatch(*terms) for entity, *terms in found}

    patterns = entries.filter(is_pattern=True).values_list("entity", "entity__type", "entity__value")
    return _matches(rows, schema, PatternIndex(patterns), in_force)


def _matches(
    rows: Mapping[int, Links],
    schema: Schema,
    patterns: PatternIndex,
    in_force: Callable[[Collection[int]], dict[int, ListMatch]],
) -> dict[int, list[ListMatch]]:
    covers = covers_of(rows.values(), schema, patterns)
    if not (listed := in_force({cover.listed for some in covers.values() for cover in some})):
        return {}

    def entries_on(ids: Collection[int]) -> set[ListMatch]:
        return {match for entity in ids for match in _entries_among(covers[entity], listed)}

    own = [link.name for link in own_links(schema)]
    payers = {seq: {links[name] for name in own if name in links} for seq, links in rows.items()}
    allowed = _allowed_pairs(listed.values(), set[int]().union(*payers.values()))
    matches = {}
    for seq, links in rows.items():
        of_payer = entries_on(payers[seq])
        matches[seq] = [
            match
            for match in sorted(entries_on(links.values()))
            if match.kind == ListEntry.Kind.BLOCK
            or match in of_payer
            or any((match.entry, payer) in allowed for payer in payers[seq])
        ]
    return matches


def _entries_among(covers: list[Cover], listed: dict[int, ListMatch]) -> list[ListMatch]:
    """For one value. A ring's spellings may all be listed, so a block as another spelling is named once at most."""
    found: dict[int, ListMatch] = {}
    for entity, alike in covers:
        if (match := listed.get(entity)) is None or (alike and not match.spellings):
            continue
        if not (alike and any(each.kind == ListEntry.Kind.BLOCK for each in found.values())):
            found.setdefault(entity, match._replace(alike=alike))
    return list(found.values())


def covers_of(rows: Collection[Links], schema: Schema, patterns: PatternIndex) -> dict[int, list[Cover]]:
    """For each of the rows' entities, those whose entries may stand for it: itself, patterns, and other spellings."""
    types = {row[link.name]: link.type for link in schema.written_links for row in rows if link.name in row}
    asked = [entity for entity, of_type in types.items() if of_type in patterns.types]
    values = entity_values(asked) if asked else {}
    covers = {entity: [Cover(entity)] for row in rows for entity in row.values()}
    for entity, value in values.items():
        covers[entity] += map(Cover, patterns.covering(types[entity], value))
    for entity, alike in spelling_covers(types, values, schema, patterns).items():
        covers[entity] += alike
    return covers


def _in_force(entities: Collection[int]) -> dict[int, ListMatch]:
    condition, param = bulk_sql.in_condition("entity_id", entities)
    rows = bulk_sql.fetch(
        "SELECT entity_id, scoring_listentry.id, kind, type, value, reason, spellings FROM scoring_listentry "
        f"JOIN scoring_entity ON scoring_entity.id = entity_id WHERE {condition} "
        "AND kind <> 'watch' AND ended_at IS NULL AND (expires_at IS NULL OR expires_at > %s)",
        [param, bulk_sql.now_text()],
    )
    return {entity_id: ListMatch(*terms) for entity_id, *terms in rows}


def _allowed_pairs(matches: Collection[ListMatch], payers: Collection[int]) -> set[tuple[int, int]]:
    """Each allow entry that holds for one of the payers, with that payer."""
    if all(match.kind == ListEntry.Kind.BLOCK for match in matches):
        return set()
    return set(bulk_sql.fetch_in("SELECT entry_id, payer_id FROM scoring_allowedpayer", "payer_id", payers))
