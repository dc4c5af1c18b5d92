"""The types and limits of a mapping's values, such as its `time`, `amount` and `[entities]`."""

import io
import re
import zoneinfo
from abc import abstractmethod
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from graphml.clock import DAY, HOUR, SECOND
from graphml.data.canonical_names import BLANKS, fold_name, fold_word
from graphml.data.entity_kinds import NEAR_LINKS, entity_kind
from graphml.expressions.derived.inputs import tidy_expression
from graphml.history.schema import Role
from graphml.results import COMPLETED, DECLINED, PENDING

MAX_NAME_CHARACTERS = 200  # of a column's name, or of any other in a mapping
MAX_CODE_CHARACTERS = 32  # of a currency's code
MAX_SOURCE_CHARACTERS = 40
MAX_RATE = 10**12
MAX_OUTCOMES = 31  # as many as an entry of the history can count
MAX_SIDE_TABLES = 20
MAX_DERIVED_COLUMNS = 200

_DURATION_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY}
_USUAL_LABELS = {
    "fraud": ("1", "fraud", "fraudulent"),
    "legitimate": ("0", "legitimate", "legit", "genuine", "not fraud"),
    "unknown": (*BLANKS, "none", "unknown", "-", "?"),
}
# What a mapping with no `pending` list reads as pending. Stored mappings rely on these very words.
USUAL_PENDING = (
    *("pending", "processing", "in progress", "in process", "uncaptured", "initiated", "submitted", "queued"),
    *("waiting", "awaiting payment", "awaiting capture", "requires capture", "requires action", "on hold", "held"),
    *("in review", "under review", "ausstehend", "in bearbeitung", "en attente", "en cours", "pendiente"),
    *("en proceso", "pendente", "in sospeso", "in attesa", "in behandeling"),
)


def duration_micros(duration: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", duration.lower())
    if not match:
        raise ValueError('must be a number and a unit (s, m, h, d or w), such as "7d"')
    micros = int(Decimal(match[1]) * _DURATION_UNITS[match[2]])
    if micros > 36500 * DAY:
        raise ValueError("must be under 100 years")
    return micros


def _check_source(name: str) -> str:
    if not re.fullmatch(rf"[a-z][a-z0-9_-]{{0,{MAX_SOURCE_CHARACTERS - 1}}}", name):
        raise ValueError(
            f'must be a name such as "sign-ins": up to {MAX_SOURCE_CHARACTERS} small letters, digits, - and _, '
            "starting with a letter"
        )
    return name


SourceName = Annotated[str, AfterValidator(_check_source)]


def check_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise ValueError(f'{name!r} is not a text encoding; try "utf-8" or "cp1252"') from None
    return name


def _check_zone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo("UTC" if name.upper() == "UTC" else name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin" or "UTC"') from None


def _meanings(lists: dict[str, tuple[str, ...] | None]) -> dict[str, str]:
    """The list that each folded word is in."""
    found: dict[str, str] = {}
    for meaning, words in lists.items():
        for word in words or ():
            if found.setdefault(fold_word(word), meaning) != meaning:
                raise ValueError(f"{word!r} is listed as both {found[fold_word(word)]} and {meaning}")
    return found


def _check_printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("has a control character; write a Windows path with /")
    return text


def _check_duration(duration: str) -> str:
    duration_micros(duration)
    return duration


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value


def _as_moment(value: Any) -> Any:
    if isinstance(value, int | float):
        raise ValueError("must be a date, such as 2025-01-01")
    return datetime.combine(value, time()) if type(value) is date else value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_CHARACTERS)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Words = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(_as_list)]
SomeWords = Annotated[Words, Field(min_length=1)]
Zone = Annotated[Name, AfterValidator(_check_zone)]
Duration = Annotated[Name, AfterValidator(_check_duration)]
Encoding = Annotated[Name, AfterValidator(check_encoding)]
Expression = Annotated[str, AfterValidator(tidy_expression)]
Code = Annotated[
    str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=MAX_CODE_CHARACTERS)
]


class MappingPart(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")


class _WithShortForm(MappingPart):
    """A part that may be written as one text, which is the value of its `short_key`."""

    short_key: ClassVar[str] = "column"

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {cls.short_key: value} if isinstance(value, str) else value


class _WordLists(MappingPart):
    """A part with lists of a file's words, of which no two may share a word."""

    def model_post_init(self, context: Any) -> None:
        self.meanings()

    @abstractmethod
    def meanings(self) -> dict[str, str]: ...


class TimeColumn(_WithShortForm):
    column: Name
    unit: Literal["d", "h", "m", "s", "ms", "us", "ns"] | None = None
    origin: Annotated[datetime, BeforeValidator(_as_moment)] | None = None
    format: Name | None = None
    clock: Name | None = None  # the column with the time of day
    zone: Zone | None = None  # of times that don't name their own
    zone_column: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.format and self.unit:
            raise ValueError("give `format` or `unit`, not both")
        if self.origin and not self.unit:
            raise ValueError("`origin` needs a `unit`")
        if self.format and not re.search(r"%-?[YyFDs+]", self.format):
            raise ValueError('`format` needs a whole date, such as "%d/%m/%Y %H:%M"')
        return self

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.clock, self.zone_column) if name]


class Direction(_WordLists):
    """A column that says which way each amount goes."""

    column: Name
    credit: SomeWords
    debit: SomeWords

    def meanings(self) -> dict[str, str]:
        return _meanings({"credit": self.credit, "debit": self.debit})


class Amount(_WithShortForm):
    column: Name | None = None
    debit: Name | None = None
    credit: Name | None = None
    direction: Direction | None = None
    credit_sign: Literal["+", "-"] | None = None
    minor_units: bool = False
    decimals: dict[Code, Annotated[int, Field(ge=0, le=18, strict=True)]] = {}  # where a provider departs from ISO 4217
    per_line: bool = False  # each item's own, so that an order's amount is their sum

    @pydantic.model_serializer(mode="wrap")
    def _to_name(self, serialize: pydantic.SerializerFunctionWrapHandler) -> Any:
        if not self.columns:
            return None
        return self.column if self.column and self == Amount(column=self.column) else serialize(self)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.debit) != bool(self.credit) or bool(self.column) == bool(self.debit):
            raise ValueError("give a `column`, or both `debit` and `credit`")
        if sum(map(bool, (self.debit, self.direction, self.credit_sign))) > 1:
            raise ValueError("give only one of `debit` and `credit`, `direction` and `credit_sign`")
        if self.decimals and not self.minor_units:
            raise ValueError("`decimals` needs `minor_units = true`")
        return self

    @property
    def columns(self) -> list[str]:
        """Those that hold numbers."""
        return [name for name in (self.column, self.debit, self.credit) if name]

    @property
    def two_way(self) -> bool:
        """Whether a row may be a credit, on which payer and payee swap."""
        return bool(self.credit or self.direction or self.credit_sign)


NO_AMOUNT = Amount.model_construct()  # that of events: it has no columns, and is stored as null
OptionalAmount = Annotated[
    Amount, pydantic.WrapValidator(lambda value, read: NO_AMOUNT if value in (None, NO_AMOUNT) else read(value))
]


class Currency(_WithShortForm):
    short_key = "base"
    base: Code
    column: Name | None = None
    rates: dict[Code, Annotated[Decimal, Field(gt=0, lt=MAX_RATE)]] = {}
    rate_column: Name | None = None  # what one unit of the row's currency is worth in the base
    inverse: bool = False  # `rate_column` holds what one unit of the base is worth in the row's currency

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.rates or self.rate_column) and not self.column:
            key = "rates" if self.rates else "rate_column"
            raise ValueError(f"`{key}` needs the `column` that holds each row's currency")
        if self.inverse and not self.rate_column:
            raise ValueError("`inverse` needs a `rate_column`")
        if self.rates.get(self.base, 1) != 1:
            raise ValueError(f"`rates` gives the base currency, {self.base}, a rate other than 1")
        return self

    def fixed_rates(self) -> dict[str, float]:
        return {code: float(rate) for code, rate in self.rates.items()} | {self.base: 1.0}


class LabelValues(_WordLists):
    fraud: Words | None = None
    legitimate: Words | None = None
    unknown: Words | None = None
    others: Literal["unknown"] | None = None  # else a word in no list rejects its row

    def meanings(self) -> dict[str, str]:
        """Each folded word's meaning. A list that is left out keeps its usual words, and blank is always unknown."""
        lists = {meaning: getattr(self, meaning) for meaning in _USUAL_LABELS}
        usual = {meaning: words for meaning, words in _USUAL_LABELS.items() if lists[meaning] is None}
        return dict.fromkeys(BLANKS, "unknown") | _meanings({**usual}) | _meanings(lists)


class Completed(_WordLists):
    """The status column, and which of its words mean completed, pending and declined."""

    column: Name
    values: SomeWords
    pending: Words | None = None
    declined: Words | None = None

    def meanings(self) -> dict[str, str]:
        """Each folded word's result. A blank is pending, and so are the usual words if there is no such list."""
        usual = dict.fromkeys((*BLANKS, *(USUAL_PENDING if self.pending is None else ())), PENDING)
        return usual | _meanings({COMPLETED: self.values, PENDING: self.pending, DECLINED: self.declined})


class Condition(MappingPart):
    """A test for `only`, `skip` or `label_unless`: that a line has one of some words in a column."""

    column: Name
    values: SomeWords

    @property
    def words(self) -> list[str]:
        return list(map(fold_word, self.values))


Conditions = Annotated[tuple[Condition, ...], BeforeValidator(_as_list)]


class EntitySpec(MappingPart):
    """One entry under `[entities]`: the type and role of a link, and the columns that name its entity."""

    type: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64), AfterValidator(fold_name)
    ]
    role: Role = "identifier"
    of: Literal["payer", "payee"] | None = None
    columns: Annotated[Names, Field(min_length=1)] | None = None
    vector: Annotated[Names, Field(min_length=1)] | None = None
    bits: Annotated[int, Field(ge=8, le=64, strict=True)] | None = None
    near: Literal[False, "email", "address", "ip"] | None = None  # what its values are, if not what its type says

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.near and (self.role == "payee" or self.vector):
            raise ValueError(f"a {'`vector`' if self.vector else 'payee'} has no near links, so leave out `near`")
        if self.role != "identifier" and (self.of or self.vector):
            raise ValueError(f"`{'of' if self.of else 'vector'}` is only for an identifier, and this is a {self.role}")
        if self.columns and self.vector:
            raise ValueError("give `columns` or `vector`, not both")
        if self.bits and not self.vector:
            raise ValueError("`bits` needs a `vector`")
        return self

    @property
    def signature_bits(self) -> int:
        return self.bits or 32

    @property
    def near_kinds(self) -> tuple[str, ...]:
        """Those of its near links. A payee has none, since paying the same shop ties nobody together."""
        if self.near is False or self.role == "payee" or self.vector:
            return ()
        return NEAR_LINKS.get(self.near or entity_kind(self.type) or "", ())


class SideTable(MappingPart):
    file: Annotated[str, StringConstraints(min_length=1, max_length=1000), AfterValidator(_check_printable)]
    key: Names = ()
    on: Annotated[Names, Field(min_length=1)] | None = None
    prefix: Annotated[str, StringConstraints(max_length=64), AfterValidator(_check_printable)] = ""
    encoding: Encoding | None = None
    dated: TimeColumn | None = None  # a transaction gets its key's latest row at or before its time

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.key or self.dated):
            raise ValueError("needs a `key`, or a `dated` column")
        if self.on and len(self.on) != len(self.key):
            raise ValueError("`on` needs as many columns as `key`")
        return self


class Outcome(MappingPart):
    known_at: TimeColumn
    bad: SomeWords


_NESTED = (TimeColumn, Amount, Direction, Currency, LabelValues, Completed, EntitySpec, Outcome, SideTable)
NESTED_KEYS = [key for part in _NESTED for key in part.model_fields]
