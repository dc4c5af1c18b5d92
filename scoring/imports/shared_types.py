"""Fitting a new source's proposed mapping to the stored sources, with which it shares entities only by type."""

from typing import Any

from graphml.data.entities import read_entities
from graphml.data.proposal.candidates import KEYS
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.feature_columns import LIKE_AN_ID
from scoring.events.log import card_key
from scoring.models import Entity
from scoring.sources.mappings import mappings_by_source

VALUES_TRIED = 200
LEAST_KNOWN = 0.3  # of those. Many who sign in have never paid


def fit_to_stored_sources(proposal: Proposal) -> None:
    """A column whose type is new takes the stored type that has its values, as `customer` may be called `user` here."""
    if not (mappings := list(mappings_by_source().values())):
        return
    stored = [entity for mapping in mappings for entity in mapping.entities.values()]
    entities: dict[str, dict[str, Any]] = proposal.keys.get("entities", {})
    for name, entity in entities.items():
        column = proposal.column(name)
        if column is None or entity["type"] in {each.type for each in stored}:
            continue
        # A party only among parties, since small numbers are the ids of many things.
        alike = sorted({each.type for each in stored if (each.role != "identifier") == ("role" in entity)})
        known = {each: _known_share(column, each, mappings[0].phone_country) for each in alike}
        if known and known[best := max(alike, key=known.__getitem__)] >= LEAST_KNOWN:
            entity["type"] = best
            column.assign(f"entity ({best})")
    if not any(entity.get("role") == "payer" for entity in entities.values()):
        _find_payer(proposal, sorted({each.type for each in stored if each.role == "payer"}), mappings[0].phone_country)
    base = next(filter(None, (mapping.base_currency for mapping in mappings)), None)
    if base and "amount" in proposal.keys and "currency" not in proposal.keys:
        proposal.set("currency", {"base": base}, "the file names none, so this is that of the other sources")
    if mappings[0].timezone != "UTC":
        proposal.keys.setdefault("timezone", mappings[0].timezone)


def _find_payer(proposal: Proposal, types: list[str], country: str | None) -> None:
    """A column that holds stored payers, whatever its name. Bare numbers need an id's name, or an age might do."""
    spare = [each for each in proposal.columns if each.use == "feature" or each.why_not == LIKE_AN_ID]
    known = {
        (column, each): _known_share(column, each, country)
        for column in spare
        for each in types
        if column.numbers is None or column.has(KEYS)
    }
    if known and known[best := max(known, key=known.__getitem__)] >= LEAST_KNOWN:
        column, entity_type = best
        proposal.keys["entities"][column.name] = {"type": entity_type, "role": "payer"}
        proposal.keys["features"] = [name for name in proposal.keys["features"] if name != column.name]
        column.assign(f"entity ({entity_type})")


def _known_share(column: ColumnProfile, entity_type: str, country: str | None) -> float:
    values = read_entities([column.values.head(VALUES_TRIED)], entity_type, country, card_key()).drop_nulls().unique()
    return Entity.objects.filter(type=entity_type, value__in=values.to_list()).count() / max(len(values), 1)
