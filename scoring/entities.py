"""Gives each entity its id."""

from collections import defaultdict

import polars as pl
from django.db.models import Max

from scoring import tables
from scoring.log import locked_log
from scoring.models import Entity

MOST_REMEMBERED = 1_000_000


def find_entities(entity_type: str, values: list[str]) -> dict[str, int]:
    condition, param = tables.among("value", pl.Series(values, dtype=pl.String))
    sql = f"SELECT value, id FROM scoring_entity WHERE type = %s AND {condition}"
    return dict(tables.fetch(sql, [entity_type, param]))


class EntityIds:
    """Finds or stores entities, and remembers a bounded number of them. Drop it if a transaction rolls back."""

    def __init__(self) -> None:
        self._known: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def resolve(self, columns: list[tuple[str, pl.Series]]) -> list[pl.Series]:
        """For each entity type and its values, the ids. Null stays null."""
        if sum(map(len, self._known.values())) > MOST_REMEMBERED:
            self._known.clear()
        texts = [(entity_type, values.to_list()) for entity_type, values in columns]
        unknown: defaultdict[str, set[str]] = defaultdict(set)
        for entity_type, values in texts:
            unknown[entity_type] |= set(values).difference(self._known[entity_type]) - {None}
        if any(unknown.values()):
            with locked_log():
                for entity_type, missing in unknown.items():
                    self._learn(entity_type, sorted(missing))
        return [pl.Series(list(map(self._known[kind].get, values)), dtype=pl.Int64) for kind, values in texts]

    def _learn(self, entity_type: str, values: list[str]) -> None:
        known = self._known[entity_type]
        known.update(find_entities(entity_type, values))
        if new := [value for value in values if value not in known]:
            # Ids have no gaps, since the history index sizes its arrays by the highest.
            first = Entity.objects.aggregate(last=Max("id", default=0))["last"] + 1
            ids = range(first, first + len(new))
            tables.insert(Entity, pl.DataFrame({"id": ids, "value": new}).with_columns(type=pl.lit(entity_type)))
            known.update(zip(new, ids, strict=True))
