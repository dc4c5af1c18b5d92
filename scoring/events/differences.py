"""How two versions of a transaction differ, in words for people."""

from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from graphml.clock import to_datetime
from graphml.data.canonical_names import masked
from graphml.data.cards import display_value
from graphml.data.mapping import Mapping
from graphml.history.schema import link_name
from scoring.events.amendments import DERIVED, Values, changed_values, versions_of
from scoring.events.entities import entity_values
from scoring.models import Transaction
from scoring.sources.mappings import mapping_of, required_version


class Difference(NamedTuple):
    column: str
    old: str  # blank if there was no value
    new: str

    def __str__(self) -> str:
        return f"{self.column!r} from {repr(self.old) if self.old else 'blank'} to {self.new!r}"


class AmendmentSummary(NamedTuple):
    """One amendment of a transaction, as people read it."""

    made_at: datetime
    source: str
    differences: list[Difference]


def amendments_of(row: Transaction) -> list[AmendmentSummary]:
    """Oldest first. A void or a restore is a difference in the column "taken back"."""
    if not row.amended:
        return []
    mapping = mapping_of(required_version(row.source_id))
    versions = [each._replace(values=by_link_key(each.values, mapping)) for each in versions_of([row.seq])[row.seq]]
    made_at = dict(row.amendments.values_list("seq", "made_at"))
    name_entities([version.values for version in versions])
    return [
        AmendmentSummary(
            made_at[new.since], new.source, describe(old.values, changed_values(old.values, new.values), mapping)
        )
        for old, new in pairwise(versions)
    ]


def by_link_key(values: Values, mapping: Mapping) -> Values:
    """A stored row's values, with its links as its mapping names them."""
    if mapping.source is None:
        return values
    stored = f"entity:{link_name(mapping.source, '')}"
    return {
        f"entity:{name.removeprefix(stored)}" if name.startswith(stored) else name: each
        for name, each in values.items()
    }


def name_entities(rows: list[Values]) -> None:
    """In place, put each entity's value where its id is."""
    links = [(row, name) for row in rows for name in row if name.startswith("entity:")]
    values = entity_values(row[name] for row, name in links)
    for row, name in links:
        row[name] = values[row[name]]


def describe(old: Values, changed: Values, mapping: Mapping) -> list[Difference]:
    """The differences, under the names of the file's own columns. Entities are given by value."""
    own = {"time": mapping.time.column, "amount": "/".join(mapping.amount.columns), "voided": "taken back"}
    if mapping.completed:
        own["result"] = mapping.completed.column
    if mapping.currency and mapping.currency.column:
        own["currency"] = mapping.currency.column

    def as_text(name: str, value: Any) -> str:
        if name == "time":
            return to_datetime(value).astimezone(ZoneInfo(mapping.timezone)).isoformat(" ")
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:f}" if isinstance(value, Decimal) else masked(display_value(value or ""))

    return [
        Difference(own.get(name) or name.split(":", 1)[-1], as_text(name, old.get(name)), as_text(name, value))
        for name, value in changed.items()
        if name not in DERIVED
    ]
