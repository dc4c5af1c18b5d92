"""Stored profiles. A field has a value from rows and one from updates, and the later of the two holds."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphml.search_words import indexed_profile
from scoring.db import bulk_sql
from scoring.db.word_index import store_words
from scoring.models import EntityDetails


class Held(NamedTuple):
    """The value of a field that holds."""

    time: int
    text: str | None  # None if it was cleared
    is_update: bool


@dataclass(frozen=True)
class StoredProfile:
    """The two columns of `EntityDetails`."""

    from_rows: dict[str, list[Any]] = field(default_factory=dict)
    updates: dict[str, list[Any]] = field(default_factory=dict)

    def held(self, name: str) -> Held | None:
        row, update = self.from_rows.get(name), self.updates.get(name)
        if update and (not row or row[0] <= update[0]):
            return Held(update[0], update[1], True)
        return Held(row[0], row[1], False) if row else None

    def texts(self) -> dict[str, str]:
        held = {name: self.held(name) for name in self.from_rows | self.updates}
        return {name: each.text for name, each in held.items() if each and each.text}


def details_of(entity_ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Each profile's fields. Entities with none are left out."""
    return {pk: texts for pk, profile in stored_profiles(entity_ids).items() if (texts := profile.texts())}


def stored_profiles(entity_ids: Collection[int]) -> dict[int, StoredProfile]:
    sql = 'SELECT entity_id, CAST("values" AS text), CAST(updates AS text) FROM scoring_entitydetails'
    rows = bulk_sql.fetch_in(sql, "entity_id", entity_ids)
    return {pk: StoredProfile(json.loads(from_rows), json.loads(updates)) for pk, from_rows, updates in rows}


def save_profiles(profiles: Mapping[int, StoredProfile], before: Mapping[int, StoredProfile]) -> None:
    """Store those that differ from `before`, with their words. Both were read with the log locked, as it still is."""
    changed = {pk: profile for pk, profile in profiles.items() if profile != before.get(pk)}
    if not changed:
        return
    condition, param = bulk_sql.in_condition("entity_id", list(changed))
    bulk_sql.execute(f"DELETE FROM scoring_entitydetails WHERE {condition}", [param])
    from_rows = [json.dumps(each.from_rows) for each in changed.values()]
    updates = [json.dumps(each.updates) for each in changed.values()]
    bulk_sql.insert_lists(EntityDetails, {"entity_id": list(changed), "values": from_rows, "updates": updates})
    texts = {pk: profile.texts() for pk, profile in changed.items()}
    reworded = {pk: new for pk, new in texts.items() if pk not in before or new != before[pk].texts()}
    store_words("profile", {pk: indexed_profile(new) for pk, new in reworded.items()})
