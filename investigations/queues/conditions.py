"""Checking a queue's condition, and putting it into words."""

import math
from dataclasses import replace
from typing import Any

from django.utils.text import capfirst

from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns
from graphml.expressions.errors import ExpressionError, Unmatchable
from graphml.expressions.terms import Condition, for_reading
from graphml.expressions.vocabulary import Vocabulary
from investigations.models import Queue
from investigations.queues.alert_rows import ALERT_COLUMNS, PATTERNS, ROW_SOURCE
from investigations.queues.simple_conditions import SimpleConditions, field_value, named_column
from scoring.conditions.parsing import Vocabularies, stored_vocabularies, typed_vocabularies
from scoring.models import FIRST_SOURCE, Source

MOST_VALUES = 200
LONGEST_VALUE = 200


def queue_vocabularies(is_typed: bool = False) -> Vocabularies:
    """An alert's own columns can be named before any row is stored."""
    extra: tuple[Column, ...] = ALERT_COLUMNS
    if (names := tuple(Source.objects.values_list("name", flat=True)))[1:]:
        extra += (replace(ROW_SOURCE, words=names),)
    found = (typed_vocabularies if is_typed else stored_vocabularies)(True, extra)
    return found or {FIRST_SOURCE: Vocabulary(Columns(None, [], extra), is_typed=is_typed)}


def conditions_by_source(text: str, vocabularies: Vocabularies) -> dict[int, Condition]:
    """As each source that has all its columns reads it. If none has, the mistake of the one that got furthest."""
    conditions, errors = {}, []
    for source, vocabulary in vocabularies.items():
        try:
            conditions[source] = check_condition(text, vocabulary)
        except ExpressionError as error:
            errors.append(error)
    if not conditions:
        raise max(errors, key=lambda error: error.start)
    return conditions


def _stored_text(text: str, vocabularies: Vocabularies) -> str:
    return next(iter(conditions_by_source(text, vocabularies).values())).text if text.strip() else ""


def simple_parts(when: str, vocabularies: Vocabularies) -> SimpleConditions:
    """With a test of one column, of any source, in fields of its own."""
    read = [SimpleConditions.read(when, vocabulary.columns) for vocabulary in vocabularies.values()]
    return next((simple for simple in read if simple.column), read[0])


def _having(column: str, vocabularies: Vocabularies) -> Vocabulary:
    """That of the first source which has the column, or else the first source's."""
    having = (each for each in vocabularies.values() if named_column(column, each.columns))
    return next(having, vocabularies[FIRST_SOURCE])


def checked_condition(typed: str) -> str:
    """The text to store."""
    return _stored_text(typed, queue_vocabularies(is_typed=True))


def with_fields(when: str, fields: dict[str, Any]) -> str:
    """A condition with some of its simple parts set anew."""
    vocabularies = queue_vocabularies(is_typed=True)
    sets_column = bool(fields.keys() & {"column", "values"})
    simple = replace(simple_parts(when, vocabularies) if sets_column else SimpleConditions.read(when), **fields)
    if sets_column:
        simple.values = _checked_values(simple, _having(simple.column, vocabularies))
    return written(simple)


def written(simple: SimpleConditions) -> str:
    """As one condition, if an alert could meet its patterns and bounds."""
    if unknown := set(simple.patterns) - PATTERNS.keys():
        raise InputError(f"There is no pattern {min(unknown)!r}. Choose from: {', '.join(PATTERNS)}.")
    for name, least, below in _ranges(simple):
        most, rule = (1, "A score is from 0 to 1.") if name == "risk" else (math.inf, "An amount is 0 or more.")
        if not all(0 <= bound <= most and math.isfinite(bound) for bound in (least, below) if bound is not None):
            raise InputError(rule)
        if below is not None and (least or 0) >= below:
            raise InputError(f"No alert fits “{name} from {_bound(name, least or 0)} and below {_bound(name, below)}”.")
    vocabularies = queue_vocabularies()
    return _stored_text(simple.text(_having(simple.column, vocabularies).columns), vocabularies)


def condition_in_words(queue: Queue) -> str:
    simple = SimpleConditions.read(queue.when)
    parts = [" or ".join(PATTERNS.get(pattern, pattern).lower() for pattern in simple.patterns)]
    for name, least, below in _ranges(simple):
        bounds = [f"{word} {_bound(name, n)}" for word, n in [("from", least), ("below", below)] if n is not None]
        parts += [f"{name} {' and '.join(bounds)}"] if bounds else []
    words = capfirst("; ".join(filter(None, parts)))
    return "; ".join(filter(None, [words, for_reading(simple.rest)])) or "Every other alert"


def condition_fault(queue: Queue, vocabularies: Vocabularies) -> str:
    """Why it takes no alert, as when the mapping has dropped its column. Empty if nothing is wrong."""
    try:
        _stored_text(queue.when, vocabularies)
    except ExpressionError as error:
        return error.problem.partition(" There are:")[0]
    return ""


def _checked_values(simple: SimpleConditions, vocabulary: Vocabulary) -> list[str]:
    column = named_column(simple.column, vocabulary.columns)
    if simple.column and column is None:
        choices = ", ".join(filter(None, map(field_value, vocabulary.columns.all))) or "none"
        raise InputError(f"The mapping has no column {quoted(simple.column)}. Choose from: {choices}.")
    if bool(simple.column) != bool(simple.values):
        raise InputError("Give a column and its values together.")
    if len(simple.values) > MOST_VALUES or any(len(value) > LONGEST_VALUE for value in simple.values):
        raise InputError(f"A queue can list {MOST_VALUES} values at most, each of up to {LONGEST_VALUE} characters.")
    stored = []
    for value in simple.values:
        try:
            stored.append(vocabulary.stored_value(column, value, any_case=True) if column else value)
        except Unmatchable as error:
            hint = f" Give the queue the condition {error.clause}." if error.clause else ""
            raise InputError(f"No alert would have {quoted(value)}. {error}{hint}") from None
    return list(dict.fromkeys(stored))


def _ranges(simple: SimpleConditions) -> list[tuple[str, float | None, float | None]]:
    return [("at stake", simple.min_amount, simple.max_amount), ("risk", simple.min_score, simple.max_score)]


def _bound(name: str, bound: float) -> str:
    return f"{bound * 100:.10g}%" if name == "risk" else f"{bound:,.15g}"
