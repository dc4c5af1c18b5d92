"""The payers who have used or paid an entity: whom an allow entry holds for, and whom a block would hit."""

from collections.abc import Collection

import numpy as np
from django.utils import timezone

from graphml.errors import InputError
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.schema import Link, Schema
from scoring.decisions.list_patterns import PatternIndex
from scoring.decisions.list_spellings import plain_spelling, spelling_kinds, spellings_of
from scoring.decisions.list_values import entry_name
from scoring.events.labels import known_fraud
from scoring.features.history import current_history
from scoring.models import Entity
from scoring.sources.mappings import installation_schema

MOST_PAYERS = 10_000


def own_links(schema: Schema) -> list[Link]:
    """The links that say who acts. In a source that has no payer, only the payer's identifiers do."""
    payers = [link for link in schema.written_links if link.role == "payer"]
    with_payer = {link.source for link in payers}
    identifiers = [link for link in schema.written_links if link.role == "identifier" and link.of == "payer"]
    return payers + [link for link in identifiers if link.source not in with_payer]


def allowed_payers(entity: Entity, schema: Schema, spellings: bool) -> set[int]:
    """The payers to store with a new allow entry. An entry that would hold for nobody is refused."""
    name = entry_name(entity.type, entity.value)
    payers = _earlier_payers(_covered([entity], [entity] * spellings), name)
    if not payers and entity.type not in {link.type for link in own_links(schema)}:
        raise InputError(
            f"The {name} would be allowed only for payers who have used it without known fraud, and there are none. "
            "Allow the payer instead."
        )
    return payers - {entity.pk}


def good_payers(entities: Collection[Entity], widened: Collection[Entity] = ()) -> int:
    """How many payers, other than these, a block of these would have hit on a transaction not known as fraud.

    `widened` are those of them whose other spellings it covers.
    """
    covered = _covered(entities, widened)
    return len(_without_fraud(*_uses(covered)).difference(covered))


def _covered(entities: Collection[Entity], widened: Collection[Entity]) -> list[int]:
    """The stored entities that entries stand for. Their own may not be stored yet."""
    schema = installation_schema()
    covered, kinds = (
        {entity.pk for entity in entities if entity.pk} | spellings_of(widened, schema),
        spelling_kinds(schema),
    )
    index, wide = (PatternIndex((0, each.type, each.value) for each in some) for some in (entities, widened))
    for pk, of_type, value in Entity.objects.filter(type__in=index.types).values_list("pk", "type", "value").iterator():
        plain = plain_spelling(kinds.get(of_type), value) if of_type in wide.types else None
        if index.covering(of_type, value) or (plain and wide.covering(of_type, plain)):
            covered.add(pk)
    return sorted(covered)


def _earlier_payers(entities: Collection[int], name: str) -> set[int]:
    """Those with a transaction on one of the entities that is not known as fraud."""
    payers, seqs = _uses(entities)
    if (number := len(np.setdiff1d(payers, NO_ENTITY))) > MOST_PAYERS:
        raise InputError(f"The {name} is too widely used to allow: by {number:,} payers, of {MOST_PAYERS:,} at most.")
    return _without_fraud(payers, seqs)


def _uses(entities: Collection[int]) -> tuple[Ints, Ints]:
    """The payers and the seq of each transaction on one of the entities."""
    from graphml.history.queries import HistoryQueries

    if not entities:
        return np.empty((0, 0), np.int64), np.empty(0, np.int64)
    with current_history() as history:
        queries = HistoryQueries(history)
        links = [number for number, link in enumerate(queries.links) if link.role == "payer"]
        rows = np.concatenate([queries.rows(entity).all() for entity in entities])
        return queries.entities(rows, links), history.seqs[rows]


def _without_fraud(payers: Ints, seqs: Ints) -> set[int]:
    is_fraud = np.isin(seqs, list(known_fraud(seqs.tolist(), timezone.now())))
    return set(np.setdiff1d(payers[~is_fraud], NO_ENTITY).tolist())
