"""Reading and writing conditions under a source's mapping. With no source given, it is the first."""

from collections.abc import Callable, Iterable

from graphml.clock import to_datetime
from graphml.data.header import is_feature
from graphml.data.mapping import Mapping
from graphml.expressions import parts
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import Column, Columns, Kind
from graphml.expressions.terms import Condition, Term
from graphml.expressions.vocabulary import Vocabulary, join_sources
from graphml.expressions.writing import Plain, literal
from graphml.expressions.writing import all_of as all_of
from scoring.conditions.vocabulary import TypedVocabulary
from scoring.models import MappingVersion, SourceRef, source_pk
from scoring.sources.mappings import current_versions, mapping_of, required_version
from scoring.sources.names import as_stored, source_of

Vocabularies = dict[int, Vocabulary]  # by the source's pk, and empty until rows are stored


def parse_condition(text: str, hindsight: bool = False, source: SourceRef = None) -> Condition:
    """What a person typed, or an ExpressionError. With `hindsight` it may read a row's own result and label."""
    return check_condition(text, typed_vocabulary(hindsight, source))


def stored_condition(text: str, hindsight: bool = False, source: SourceRef = None) -> Condition:
    """An earlier `Condition.text`. No change of the data makes it fail, though a mapping that drops its column does."""
    return check_condition(text, stored_vocabulary(hindsight, source))


def typed_vocabulary(hindsight: bool = False, source: SourceRef = None) -> Vocabulary:
    return vocabulary_of(typed_vocabularies(hindsight), source)


def stored_vocabulary(hindsight: bool = False, source: SourceRef = None) -> Vocabulary:
    return vocabulary_of(stored_vocabularies(hindsight), source)


def typed_vocabularies(hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Vocabularies:
    return _for_each_source(lambda version: TypedVocabulary(version, hindsight, extra))


def stored_vocabularies(hindsight: bool = False, extra: tuple[Column, ...] = ()) -> Vocabularies:
    """For `check_condition`, to read many stored conditions with one query."""

    def vocabulary(version: MappingVersion) -> Vocabulary:
        mapping = mapping_of(version)
        return Vocabulary(Columns(mapping, version.feature_columns, extra), mapping.timezone, hindsight)

    return _for_each_source(vocabulary)


def rule_vocabularies(coming: Mapping | None = None, new_features: Iterable[str] = ()) -> Vocabularies:
    """For rules that are to run, perhaps with one source's coming mapping. A dropped feature is blank, so left out."""

    def vocabulary(version: MappingVersion) -> Vocabulary:
        mapping, names = mapping_of(version), version.feature_columns
        if coming and source_of(coming) == version.source_id:
            mapping, names = as_stored(coming), dict.fromkeys([*names, *new_features])
        return Vocabulary(Columns(mapping, [name for name in names if is_feature(mapping, name)]), mapping.timezone)

    return _for_each_source(vocabulary)


def vocabulary_of(vocabularies: Vocabularies, source: SourceRef) -> Vocabulary:
    """An InputError if the source has no rows yet."""
    if source_pk(source) not in vocabularies:
        required_version(source)
    return vocabularies[source_pk(source)]


def _for_each_source(make: Callable[[MappingVersion], Vocabulary]) -> Vocabularies:
    made = {version.source: make(version) for version in current_versions()}
    join_sources({source.name: vocabulary for source, vocabulary in made.items()})
    return {source.pk: vocabulary for source, vocabulary in made.items()}


def current_columns(source: SourceRef = None) -> Columns:
    version = required_version(source)
    return Columns(mapping_of(version), version.feature_columns)


def column_term(column: Column, source: SourceRef = None) -> Term:
    """Its `values(rows)` are those of any column, so also of the hour and the weekday."""
    return parts.column_term(column, mapping_of(required_version(source)).timezone)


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
