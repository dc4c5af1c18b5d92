"""The list entries that apply to transactions. It takes one query, and one more each for patterns and allow entries."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from graphml.data.cards import display_value
from graphml.history.schema import Schema
from scoring.db import bulk_sql
from scoring.decisions.allowed_payers import own_links
from scoring.decisions.list_patterns import PatternIndex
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

    def __str__(self) -> str:
        return (
            f"The {self.type.replace('_', ' ')} {display_value(self.value)} is on the {self.kind} list: {self.reason}"
        )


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
        columns = ("entity", "pk", "kind", "entity__type", "entity__value", "reason")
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
    covering = covering_patterns(rows.values(), schema, patterns)
    entities = {entity for links in rows.values() for entity in links.values()}
    if not (listed := in_force(entities.union(*covering.values()))):
        return {}

    def entries_on(ids: Collection[int]) -> set[ListMatch]:
        with_patterns = set(ids).union(*(covering.get(entity, ()) for entity in ids))
        return {listed[entity] for entity in with_patterns if entity in listed}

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


def covering_patterns(rows: Collection[Links], schema: Schema, patterns: PatternIndex) -> dict[int, list[int]]:
    """By entity, the entities of the patterns that cover it."""
    links = [link for link in schema.links if link.type in patterns.types]
    types = {row[link.name]: link.type for link in links for row in rows if link.name in row}
    values = entity_values(types) if types else {}
    return {entity: patterns.covering(types[entity], value) for entity, value in values.items()}


def _in_force(entities: Collection[int]) -> dict[int, ListMatch]:
    condition, param = bulk_sql.in_condition("entity_id", entities)
    rows = bulk_sql.fetch(
        "SELECT entity_id, scoring_listentry.id, kind, type, value, reason FROM scoring_listentry "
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
