"""Changing a filter without typing: adding a clause, dropping one, and finding an entity's transactions."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from django.shortcuts import get_object_or_404

from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.writing import all_of, clauses_of, opposite
from graphml.humanize import noun
from scoring.conditions.parsing import current_columns, quote, stored_vocabularies
from scoring.conditions.rows import all_rows
from scoring.models import Entity, SourceRef


def narrowed(when: str, clause: str) -> str:
    """The rows of both. A clause that is there already is not repeated."""
    return when if set(clauses_of(clause)) <= set(clauses_of(when)) else all_of(when, clause)


def without(when: str, clause: str) -> str:
    return narrowed(when, opposite(clause))


def widenings(when: str) -> list[tuple[str, str]]:
    """Each clause, with the filter that is left when it is dropped."""
    clauses = clauses_of(when)
    return [(clause, all_of(*clauses[:at], *clauses[at + 1 :])) for at, clause in enumerate(clauses)]


def carried_over(when: str, vocabulary: Vocabulary) -> str:
    """The clauses that another source can read too."""
    kept = []
    for clause in clauses_of(when):
        with suppress(InputError):
            check_condition(clause, vocabulary)
            kept.append(clause)
    return all_of(*kept)


def entity_clause(pk: int, source: SourceRef = None) -> str:
    """Its rows, in any role."""
    entity, columns = get_object_or_404(Entity, pk=pk), current_columns(source)
    if not (links := _of_type(columns, entity.type)):
        raise InputError(f"The mapping has no column for any {noun(entity.type)}.")
    return " or ".join(quote(link, entity.value, columns=columns) for link in links)


def source_with(pks: Sequence[int]) -> str:
    """As a query names it: the first source that has a row with all these entities, or else with all their types."""
    types = {get_object_or_404(Entity, pk=pk).type for pk in pks}
    able = [each.columns for each in stored_vocabularies().values() if all(_of_type(each.columns, of) for of in types)]
    for columns in able if able[1:] else ():
        rows = all_rows(source=columns.source)
        entities = rows.table.lines.entities[rows.lines, :-1]
        if np.all([(entities == pk).any(axis=1) for pk in pks], axis=0).any():
            return columns.source or ""
    return (able[0].source or "") if able else ""


def _of_type(columns: Columns, entity_type: str) -> list[Column]:
    return [column for column in (*columns.all, *columns.near_links) if column.entity_type == entity_type]
