"""Reading and writing conditions under the installation's mapping."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns
from graphml.expressions.syntax import text_literal
from graphml.expressions.terms import Condition
from graphml.expressions.vocabulary import Vocabulary
from scoring.sources.mappings import mapping_of, required_version

Plain = str | float | Decimal | datetime


def current_columns(extra: tuple[Column, ...] = ()) -> Columns:
    version = required_version()
    return Columns(mapping_of(version), version.feature_columns, extra)


def parse_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """What a person typed, or an ExpressionError. With `hindsight` it may read a row's own result and label."""
    return stored_condition(text, hindsight, extra)


def stored_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """An earlier `Condition.text`. No change of the data makes it fail, though a mapping that drops its column does."""
    return check_condition(text, Vocabulary(current_columns(extra), mapping_of(required_version()).timezone, hindsight))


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
    return " and ".join(f"({part})" if len(parts) > 1 and "or" in part.split() else part for part in parts)
