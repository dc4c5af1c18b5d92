"""Reading and writing conditions under the installation's mapping."""

from collections.abc import Iterable

from graphml.clock import to_datetime
from graphml.data.header import is_feature
from graphml.data.mapping import Mapping
from graphml.expressions import parts
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns, Kind
from graphml.expressions.terms import Condition, Term
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.writing import Plain, literal
from graphml.expressions.writing import all_of as all_of
from scoring.conditions.vocabulary import TypedVocabulary
from scoring.models import MappingVersion
from scoring.sources.mappings import current_version, mapping_of, required_version


def parse_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """What a person typed, or an ExpressionError. With `hindsight` it may read a row's own result and label."""
    return check_condition(text, typed_vocabulary(hindsight, extra))


def stored_condition(text: str, hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Condition:
    """An earlier `Condition.text`. No change of the data makes it fail, though a mapping that drops its column does."""
    return check_condition(text, stored_vocabulary(hindsight, extra))


def typed_vocabulary(hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Vocabulary:
    version = _version(extra)
    return (
        TypedVocabulary(version, hindsight, extra) if version else Vocabulary(Columns(None, [], extra), is_typed=True)
    )


def stored_vocabulary(hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Vocabulary:
    """For `check_condition`, to read many stored conditions with one query."""
    if (version := _version(extra)) is None:
        return Vocabulary(Columns(None, [], extra))
    mapping = mapping_of(version)
    return Vocabulary(Columns(mapping, version.feature_columns, extra), mapping.timezone, hindsight)


def rule_vocabulary(mapping: Mapping | None = None, new_features: Iterable[str] = ()) -> Vocabulary:
    """For rules that are to run, under the mapping or a coming one. A dropped feature is blank, so it is left out."""
    version = required_version()
    mapping = mapping or mapping_of(version)
    features = [name for name in dict.fromkeys([*version.feature_columns, *new_features]) if is_feature(mapping, name)]
    return Vocabulary(Columns(mapping, features), mapping.timezone)


def _version(extra: tuple[Column, ...]) -> MappingVersion | None:
    """Extra columns can be named before any transaction is stored."""
    return current_version() if extra else required_version()


def current_columns(extra: tuple[Column, ...] = ()) -> Columns:
    return stored_vocabulary(extra=extra).columns


def column_term(column: Column) -> Term:
    """Its `values(rows)` are those of any column, so also of the hour and the weekday."""
    return parts.column_term(column, mapping_of(required_version()).timezone)


def quote(column: Column, value: Plain | None, operator: str = "==", columns: Columns | None = None) -> str:
    """A clause on a stored value, such as `country == "GB"`. Pass `columns` to write many without a query for each."""
    name = (columns or current_columns()).spelling(column)
    if column.kind is Kind.TIME and isinstance(value, int | float) and value == value:
        value = to_datetime(int(value))
    if value is None or value != value:
        return f"is_blank({name})" if operator == "==" else f"not is_blank({name})"
    return f"{name} {operator} {literal(value)}"


def quote_any(column: Column, values: Iterable[Plain], columns: Columns | None = None) -> str:
    return f"{(columns or current_columns()).spelling(column)} in [{', '.join(map(literal, values))}]"
