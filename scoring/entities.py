"""Gives each entity its id."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import polars as pl

from scoring import tables
from scoring.log import locked_log
from scoring.models import Entity

MOST_REMEMBERED = 1_000_000


def find_entities(entity_type: str, values: list[str]) -> dict[str, int]:
    return _find({entity_type: values})[entity_type]


def store_entities(values: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
    """For each type, its values' ids, which are stored if they are new. Call it with the log locked."""
    found = _find(values)
    new = [(kind, value) for kind in values for value in sorted(values[kind]) if value not in found[kind]]
    if new:
        # Ids have no gaps, since the history index sizes its arrays by the highest.
        first = tables.fetch("SELECT coalesce(max(id), 0) + 1 FROM scoring_entity", [])[0][0]
        ids = range(first, first + len(new))
        types, texts = zip(*new, strict=True)
        tables.insert_lists(Entity, {"id": ids, "type": types, "value": texts})
        for entity_id, (kind, value) in zip(ids, new, strict=True):
            found[kind][value] = entity_id
    return found


def _find(values: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {kind: {} for kind in values}
    queries, params = [], []
    for kind in filter(values.get, values):
        condition, param = tables.among("value", list(values[kind]))
        queries.append(f"SELECT type, value, id FROM scoring_entity WHERE type = %s AND {condition}")
        params += [kind, param]
    for kind, value, entity_id in tables.fetch(" UNION ALL ".join(queries), params) if queries else ():
        found[kind][value] = entity_id
    return found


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
                for entity_type, ids in store_entities(unknown).items():
                    self._known[entity_type].update(ids)
        return [pl.Series(list(map(self._known[kind].get, values)), dtype=pl.Int64) for kind, values in texts]
