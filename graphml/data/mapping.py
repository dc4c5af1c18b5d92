"""The mapping, which says what the user's columns mean, and its parsing from TOML. See docs/mapping.md."""

import graphlib
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import webencodings
from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from graphml.clock import SECOND
from graphml.data import mapping_parts as parts
from graphml.data.canonical_names import column_key, is_pattern
from graphml.data.mapping_parts import MappingPart, Name, Names, Outcome, TimeColumn, duration_micros
from graphml.data.mapping_validation import check_keys_together, describe_error
from graphml.errors import InputError
from graphml.expressions.derived.inputs import expression_inputs
from graphml.history.schema import Link, Schema, Source, link_name

OPEN = "?"  # as a key's value: a proposal's question that nobody has answered
_NEVER_OPEN = ("label_values", "outcomes", "features")  # where "?" is a file's word, or a pattern
_KIND_NAMES = set(map(column_key, ("kind", "type", "event", "event_type", "event_name", "action", "activity")))
MAX_MAPPING_CHARACTERS = 1_000_000


class Mapping(MappingPart):
    source: parts.SourceName | None = None  # None is the installation's first
    id: Name | None = None
    time: TimeColumn
    timezone: parts.Zone = "UTC"
    amount: parts.OptionalAmount = parts.NO_AMOUNT
    currency: parts.Currency | None = None
    label: Name | None = None
    label_time: TimeColumn | None = None
    label_delay: parts.Duration | None = None
    label_values: parts.LabelValues = parts.LabelValues()
    label_unless: parts.Condition | None = None
    legitimate_after: parts.Duration | None = None
    completed: parts.Completed | None = None
    lines: Literal["steps", "items"] | None = None
    only: parts.Conditions = ()
    skip: parts.Conditions = ()
    features: Names = ()
    keep_na: Names = ()
    present_score: Name | None = None
    entities: dict[Name, parts.EntitySpec] = {}
    outcomes: dict[Name, Outcome] = {}
    subjects: dict[Name, dict[Name, Annotated[Names, Field(min_length=1)]]] = {}
    tables: dict[Name, parts.SideTable] = Field({}, max_length=parts.MAX_SIDE_TABLES)
    derived: dict[Name, parts.Expression] = Field({}, max_length=parts.MAX_DERIVED_COLUMNS)
    encoding: parts.Encoding = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    phone_country: Name | None = None

    @property
    def moves_money(self) -> bool:
        """Whether its rows are transactions. Without an `amount` they are events, read with an amount of 0."""
        return bool(self.amount.columns)

    @property
    def kind_column(self) -> str | None:
        """For events, the feature that says what happened: one that is named for that, or else the first."""
        named = [] if self.moves_money else [name for name in self.features if not is_pattern(name)]
        return min(named, key=lambda name: column_key(name) not in _KIND_NAMES, default=None)

    @property
    def graph_schema(self) -> Schema:
        """That of this source alone. `joined_schema` gives that of several."""
        wait = duration_micros(self.legitimate_after) if self.legitimate_after else None
        written = [
            Link(link_name(self.source, name), entity.type, entity.role, entity.of or "payer", self.source)
            for name, entity in sorted(self.entities.items())
        ]
        near = [link.near_link(kind) for link in written for kind in self.entities[link.key].near_kinds]
        return Schema(
            links=(*written, *near),
            outcomes=tuple(sorted(self.outcomes)),
            timezone=self.timezone,
            sources=(Source(self.source, self.moves_money, wait, self.kind_column),),
        )

    def meaning(self) -> dict[str, str]:
        """What stored rows and trained models depend on, as readable text. Other keys only say how files read."""
        schema = self.graph_schema
        by_key = {
            "entities": [
                f"{link.key} as {link.role}{' of the payee' * (link.of == 'payee')} of type {link.type}"
                for link in schema.written_links
            ],
            "vector": [
                f"{name} in {entity.signature_bits} bits from {' '.join(entity.vector)}"
                for name, entity in sorted(self.entities.items())
                if entity.vector
            ],
            "outcomes": list(schema.outcomes),
            "features": sorted(set(self.features)),
            "derived": [f"{name} = {expression}" for name, expression in sorted(self.derived.items())],
            "timezone": [schema.timezone],
            "legitimate_after": [] if (wait := schema.legitimate_after) is None else [f"{wait / SECOND:.15g}s"],
            "currency": [self.base_currency] if self.base_currency else [],
        }
        return {key: ", ".join(values) or "none" for key, values in by_key.items()}

    @property
    def base_currency(self) -> str | None:
        return self.currency.base if self.currency else None

    @property
    def rate_column(self) -> str | None:
        return self.currency.rate_column if self.currency else None

    def keeps_na(self, feature: str) -> bool:
        return column_key(feature) in map(column_key, self.keep_na)

    def zone_of(self, spec: TimeColumn) -> str:
        """The zone of a column's times that name none. A file's other times are in that of its transactions."""
        return spec.zone or self.time.zone or self.timezone

    def counterparts(self) -> dict[str, str]:
        """The links that swap on a credit: payer and payee, and identifiers of one type that are one of each's."""
        sides: dict[tuple[bool, str], tuple[list[str], list[str]]] = {}
        for link in self.graph_schema.written_links:
            payers, payees = sides.setdefault((link.role == "identifier", link.type), ([], []))
            (payees if "payee" in (link.role, link.of) else payers).append(link.key)
        pairs = {one: other for payers, payees in sides.values() for one, other in zip(payers, payees, strict=False)}
        return pairs | {other: one for one, other in pairs.items()}

    def detail_fields(self) -> dict[str, list[str]]:
        """The fields that each link's subject can get, which on a credit are its counterpart's."""
        fields: dict[str, list[str]] = {link: list(named) for link, named in self.subjects.items()}
        for link, other in self.counterparts().items() if self.amount.two_way else ():
            if other in self.subjects:
                fields[link] = list(dict.fromkeys([*fields.get(link, ()), *self.subjects[other]]))
        return fields

    def entity_columns(self, link: str) -> tuple[str, ...]:
        """Those that are named outright, so without a vector's patterns."""
        entity = self.entities[link]
        if entity.vector:
            return tuple(name for name in entity.vector if not is_pattern(name))
        return entity.columns or (link,)

    def time_columns(self) -> list[TimeColumn]:
        specs = [self.time, self.label_time, *(outcome.known_at for outcome in self.outcomes.values())]
        return [spec for spec in specs if spec]

    def content_columns(self) -> list[tuple[str, str]]:
        """The key and column of all that is known when a transaction happens, but for its id and features."""
        named = [
            *(("time", column) for column in self.time.columns),
            *(("amount", column) for column in self.amount.columns),
            ("amount.direction", self.amount.direction.column if self.amount.direction else None),
            ("currency", self.currency.column if self.currency else None),
            ("currency.rate_column", self.rate_column),
            ("completed", self.completed.column if self.completed else None),
            *((f"entities.{link}", column) for link in self.entities for column in self.entity_columns(link)),
        ]
        return [(key, column) for key, column in named if column]

    def fact_columns(self) -> list[tuple[str, str]]:
        """The key and column of all that is learnt later."""
        named = [("label", self.label), ("label_unless", self.label_unless.column if self.label_unless else None)]
        named += [("label_time", column) for column in (self.label_time.columns if self.label_time else ())]
        for name, outcome in self.outcomes.items():
            named.append((f"outcomes.{name}", name))
            named += [(f"outcomes.{name}.known_at", column) for column in outcome.known_at.columns]
        return [(key, column) for key, column in named if column]

    def filter_columns(self) -> list[tuple[str, str]]:
        """The key and column of all that tells which lines are read."""
        return [("only", each.column) for each in self.only] + [("skip", each.column) for each in self.skip]

    def result_sources(self) -> list[str]:
        """The file's columns that a derived `completed` column is made from."""
        derived = set(map(column_key, self.derived))
        if not self.completed or column_key(self.completed.column) not in derived:
            return []
        return [name for key, name in self.sources(self.completed.column).items() if key not in derived]

    def subject_columns(self) -> list[tuple[str, str]]:
        """The key and column of all that only prefills reports."""
        return [
            (f"subjects.{link}.{field}", column)
            for link, fields in self.subjects.items()
            for field, columns in fields.items()
            for column in columns
        ]

    def derived_order(self) -> list[str]:
        """Each derived column comes after those that it reads."""
        names = {column_key(name): name for name in self.derived}
        reads = {
            name: [names[key] for key in map(column_key, expression_inputs(expression)) if key in names]
            for name, expression in sorted(self.derived.items())
        }
        return list(graphlib.TopologicalSorter(reads).static_order())

    def sources(self, column: str) -> dict[str, str]:
        """A column and all that it is derived from, by `column_key`."""
        expressions = {column_key(name): expression for name, expression in self.derived.items()}
        found, waiting = dict[str, str](), [column]
        while waiting:
            name = waiting.pop()
            if (key := column_key(name)) not in found:
                found[key] = name
                waiting += expression_inputs(expressions[key]) if key in expressions else []
        return found

    def later_columns(self) -> dict[str, str]:
        """What holds a fact, or goes into a derived column that does, by `column_key`."""
        later: dict[str, str] = {}
        time = set(map(column_key, self.time.columns))
        known = {key for column in self.time.columns + self.amount.columns for key in self.sources(column)}
        for key, column in self.fact_columns():
            later |= dict.fromkeys(self.sources(column).keys() - known, f"a source of the `{key}` column")
        for key, column in self.fact_columns():
            # A fact may be known at once, and then the transaction's own time is its time.
            if not (column_key(column) in time and key.endswith(("_time", "known_at"))):
                later[column_key(column)] = f"the `{key}` column"
        return later

    @field_validator("label_time")
    @classmethod
    def _whole_label_time(cls, spec: TimeColumn | None, info: ValidationInfo) -> TimeColumn | None:
        return spec and _whole_time(spec, info)

    @field_validator("outcomes")
    @classmethod
    def _whole_outcome_times(cls, outcomes: dict[str, Outcome], info: ValidationInfo) -> dict[str, Outcome]:
        return {
            name: Outcome(known_at=_whole_time(each.known_at, info), bad=each.bad) for name, each in outcomes.items()
        }

    @field_validator("phone_country")
    @classmethod
    def _check_country(cls, country: str | None) -> str | None:
        if country is None:
            return None
        import phonenumbers

        if country.upper() not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError(f'{country!r} is not a two-letter country code such as "US" or "GB"')
        return country.upper()

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_keys_together(self)
        return self


def joined_schema(mappings: Sequence[Mapping]) -> Schema:
    """The schema of several sources, each with one mapping. Days are those of the first one's time zone."""
    schemas = [mapping.graph_schema for mapping in mappings]
    sources = tuple(schema.sources[0] for schema in schemas)
    links = tuple(link for schema in schemas for link in schema.links)
    if twice := _repeated([repr(source.name) if source.name else "that is first" for source in sources]):
        raise InputError(f"Two mappings are for the source {twice}. Give each a `source` of its own.")
    if twice := _repeated([link.name for link in links]):
        raise InputError(f"Two sources have a link that is called {twice!r}. Rename it under [entities].")
    outcomes = tuple(dict.fromkeys(outcome for schema in schemas for outcome in schema.outcomes))
    return Schema(links, outcomes, schemas[0].timezone, sources)


def _repeated(names: list[str]) -> str | None:
    return next((name for name in names if names.count(name) > 1), None)


def _whole_time(spec: TimeColumn, info: ValidationInfo) -> TimeColumn:
    """The bare name of the transactions' date column means their whole time, with its clock and zone."""
    time: TimeColumn = info.data.get("time", spec)
    is_bare = spec == TimeColumn(column=spec.column) and column_key(spec.column) == column_key(time.column)
    return time if is_bare and len(time.columns) > 1 else spec


def toml_keys(toml_text: str, source: str = "The mapping") -> dict[str, Any]:
    try:
        return tomllib.loads(toml_text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}") from None


def parse_mapping(toml_text: str, source: str = "The mapping") -> Mapping:
    return checked_mapping(toml_keys(toml_text, source), source)


def checked_mapping(keys: dict[str, Any], source: str = "The mapping") -> Mapping:
    if key := next(_open_keys({key: value for key, value in keys.items() if key not in _NEVER_OPEN}), None):
        raise InputError(
            f'{source} can\'t be used: `{key}` is an open question. Replace its "{OPEN}" with an answer, as the '
            "comments at the top of the proposal say."
        )
    try:
        return Mapping.model_validate(keys)
    except ValidationError as error:
        problems = "; ".join(describe_error(each, Mapping.model_fields) for each in error.errors())
        raise InputError(f"{source} can't be used: {problems}.") from None


def _open_keys(keys: dict[str, Any], depth: int = 3) -> Iterator[str]:
    for key, value in keys.items():
        if value == OPEN:
            yield key
        elif isinstance(value, dict) and depth > 1:
            yield from (f"{key}.{inner}" for inner in _open_keys(value, depth - 1))


def load_mapping(path: str | Path) -> Mapping:
    try:
        with Path(path).open("rb") as file:
            text, _ = webencodings.decode(file.read(4 * (MAX_MAPPING_CHARACTERS + 2)), "utf-8", "strict")
    except OSError as error:
        raise InputError(f"Can't read the mapping {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"The mapping {path} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    if len(text) > MAX_MAPPING_CHARACTERS:
        raise InputError(f"The mapping {path} is over the limit of {MAX_MAPPING_CHARACTERS:,} characters.")
    return parse_mapping(text, f"The mapping {path}")
