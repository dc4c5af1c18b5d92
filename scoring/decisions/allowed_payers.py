"""Whom an allow entry holds for, where its entity is not the payer: those who had used it, or paid it, by then."""

from collections.abc import Collection

import numpy as np
from django.utils import timezone

from graphml.errors import InputError
from graphml.history.events import NO_ENTITY
from graphml.history.schema import Link, Schema
from scoring.decisions.list_patterns import PatternIndex, parse_pattern
from scoring.decisions.list_values import entry_name
from scoring.events.labels import known_fraud
from scoring.features.history import current_history
from scoring.models import Entity

MOST_PAYERS = 10_000


def own_links(schema: Schema) -> list[Link]:
    """The links that say who pays. Without a payer in the mapping, only the payer's identifiers do."""
    payers = [link for link in schema.links if link.role == "payer"]
    return payers or [link for link in schema.links if link.role == "identifier" and link.of == "payer"]


def allowed_payers(entity: Entity, schema: Schema) -> set[int]:
    """The payers to store with a new allow entry. An entry that would hold for nobody is refused."""
    name = entry_name(entity.type, entity.value)
    payers = _earlier_payers(_covered(entity), name)
    if not payers and entity.type not in {link.type for link in own_links(schema)}:
        raise InputError(
            f"The {name} would be allowed only for payers who have used it without known fraud, and there are none. "
            "Allow the payer instead."
        )
    return payers - {entity.pk}


def _covered(entity: Entity) -> list[int]:
    """The stored entities that an entry stands for. Its own may not be stored yet."""
    if not parse_pattern(entity.type, entity.value):
        return [entity.pk] if entity.pk else []
    index = PatternIndex([(0, entity.type, entity.value)])
    stored = Entity.objects.filter(type=entity.type).values_list("pk", "value")
    return [pk for pk, value in stored.iterator() if value == entity.value or index.covering(entity.type, value)]


def _earlier_payers(entities: Collection[int], name: str) -> set[int]:
    """Those with a transaction on one of the entities that is not known as fraud."""
    from graphml.history.queries import HistoryQueries

    if not entities:
        return set()
    with current_history() as history:
        queries = HistoryQueries(history)
        links = [number for number, link in enumerate(queries.links) if link.role == "payer"]
        rows = np.concatenate([queries.rows(entity).all() for entity in entities])
        payers, seqs = queries.entities(rows, links), history.seqs[rows]
    if (number := len(np.setdiff1d(payers, NO_ENTITY))) > MOST_PAYERS:
        raise InputError(f"The {name} is too widely used to allow: by {number:,} payers, of {MOST_PAYERS:,} at most.")
    is_fraud = np.isin(seqs, list(known_fraud(seqs.tolist(), timezone.now())))
    return set(np.setdiff1d(payers[~is_fraud], NO_ENTITY).tolist())
