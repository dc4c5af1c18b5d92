"""Reading and writing conditions under the installation's mapping."""

import ast
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from graphml.expressions import parts
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns
from graphml.expressions.syntax import ExpressionError, parse, text_literal
from graphml.expressions.terms import Condition, Term
from graphml.expressions.vocabulary import Vocabulary
from scoring.conditions.vocabulary import TypedVocabulary
from scoring.sources.mappings import mapping_of, required_version

Plain = str | float | Decimal | datetime


def current_columns(extra: tuple[Column, ...] = ()) -> Columns:
    version = required_version()
    return Columns(mapping_of(version), version.feature_columns, extra)


def parse_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """What a person typed, or an ExpressionError. With `hindsight` it may read a row's own result and label."""
    return check_condition(text, TypedVocabulary(required_version(), hindsight, extra))


def stored_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """An earlier `Condition.text`. No change of the data makes it fail, though a mapping that drops its column does."""
    return check_condition(text, stored_vocabulary(hindsight, extra))


def stored_vocabulary(hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Vocabulary:
    """For `check_condition`, to read many stored conditions with one query."""
    version = required_version()
    mapping = mapping_of(version)
    return Vocabulary(Columns(mapping, version.feature_columns, extra), mapping.timezone, hindsight)


def column_term(column: Column) -> Term:
    """Its `values(rows)` are those of any column, so also of the hour and the weekday."""
    return parts.column_term(column, mapping_of(required_version()).timezone)


def quote(column: Column, value: Plain | None, operator: str = "==", columns: Columns | None = None) -> str:
    """A clause on a stored value, such as `country == "GB"`. Pass `columns` to write many without a query for each."""
    name = (columns or current_columns()).spelling(column)
    if value is None:
        return f"is_blank({name})" if operator == "==" else f"not is_blank({name})"
    return f"{name} {operator} {literal(value)}"


def quote_any(column: Column, values: Iterable[Plain], columns: Columns | None = None) -> str:
    return f"{(columns or current_columns()).spelling(column)} in [{', '.join(map(literal, values))}]"


def literal(value: Plain) -> str:
    if isinstance(value, str | datetime):
        return text_literal(value if isinstance(value, str) else value.isoformat(" "))
    return format(Decimal(str(value)).normalize(), "f")


def all_of(*conditions: str) -> str:
    """Conditions joined by `and`, with brackets where one needs them. Empty ones are left out."""
    parts = [part.strip() for part in conditions if part.strip()]
    return " and ".join(f"({part})" if len(parts) > 1 and _needs_brackets(part) else part for part in parts)


def _needs_brackets(condition: str) -> bool:
    try:
        parsed = parse(condition)
    except ExpressionError:
        return True
    is_or = isinstance(parsed.tree, ast.BoolOp) and isinstance(parsed.tree.op, ast.Or)
    return is_or and parsed.source(parsed.tree) == condition
