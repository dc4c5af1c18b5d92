"""Changing a filter without typing: adding a clause, dropping one, and finding an entity's transactions."""

from django.shortcuts import get_object_or_404

from graphml.errors import InputError
from graphml.expressions.writing import all_of, clauses_of, opposite
from graphml.humanize import noun
from scoring.conditions.parsing import current_columns, quote
from scoring.models import Entity


def narrowed(when: str, clause: str) -> str:
    """The rows of both. A clause that is there already is not repeated."""
    return when if set(clauses_of(clause)) <= set(clauses_of(when)) else all_of(when, clause)


def without(when: str, clause: str) -> str:
    return narrowed(when, opposite(clause))


def widenings(when: str) -> list[tuple[str, str]]:
    """Each clause, with the filter that is left when it is dropped."""
    clauses = clauses_of(when)
    return [(clause, all_of(*clauses[:at], *clauses[at + 1 :])) for at, clause in enumerate(clauses)]


def entity_clause(pk: int) -> str:
    """Its transactions, in any role."""
    entity, columns = get_object_or_404(Entity, pk=pk), current_columns()
    links = [column for column in columns.all if column.origin == "entity" and column.entity_type == entity.type]
    if not links:
        raise InputError(f"The mapping no longer has a column for any {noun(entity.type)}.")
    return " or ".join(quote(link, entity.value, columns=columns) for link in links)
