"""The values of a queue's condition on a column: spelt as imports store them, and refused if none could match."""

import polars as pl
from django.conf import settings

from graphml.data.cards import hide_cards
from graphml.data.entities import read_entities
from graphml.errors import InputError
from graphml.humanize import noun
from scoring.decisions.list_values import unmatchable_form
from scoring.sources.mappings import current_mapping
from scoring.typed_text import checked_text

LONGEST_VALUE = 200


def checked_values(column: str, typed: list[str]) -> list[str]:
    """A card is kept as its hash."""
    shown = [checked_text(value, "value", LONGEST_VALUE) for value in typed]
    if entity_type := _entity_type(column):
        pairs = zip(shown, as_stored_entities(column, typed), strict=True)
        return [_checked_entity(entity_type, name, stored) for name, stored in pairs]
    if cut := [value for value in typed if "••••" in value]:
        raise InputError(f"“{shown[typed.index(cut[0])]}” is only part of a card. Give its whole number.")
    hashed = hide_cards(pl.Series(typed, dtype=pl.String), _card_key()) if column.startswith("feature:") else typed
    return [checked_text(value, "value", LONGEST_VALUE) for value in hashed]


def as_stored_entities(column: str, values: list[str]) -> list[str | None]:
    """What an import would store for these values of an entity's column: None for one that names no entity."""
    mapping, entity_type = current_mapping(), _entity_type(column)
    if not (mapping and entity_type):
        return list(values)
    cells = pl.Series(column.removeprefix("entity:"), values, pl.String)
    return read_entities([cells], entity_type, mapping.phone_country, _card_key()).to_list()


def _entity_type(column: str) -> str | None:
    (kind, _, link), mapping = column.partition(":"), current_mapping()
    return mapping.entities[link].type if kind == "entity" and mapping and link in mapping.entities else None


def _checked_entity(entity_type: str, shown: str, stored: str | None) -> str:
    if stored is None:
        raise InputError(f"Imports read “{shown}” as a blank, so no alert would have it.")
    if unmatchable_form(entity_type, stored):
        raise InputError(
            f"“{shown}” is no {noun(entity_type)} like the stored ones, so no alert would have it. "
            "Give each value whole, as your data has it."
        )
    return stored


def _card_key() -> bytes:
    return str(settings.CARD_KEY).encode()
