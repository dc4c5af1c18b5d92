"""The values that a mapping's keys take."""

import io
import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from graphml.clock import DAY, HOUR, SECOND
from graphml.data.derived.syntax import tidy_expression
from graphml.data.spelling import BLANKS, fold_name, fold_word
from graphml.history.schema import Role

_DURATION_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY}
_USUAL_LABELS = {
    "fraud": ("1", "fraud", "fraudulent"),
    "legitimate": ("0", "legitimate", "legit", "genuine", "not fraud"),
    "unknown": (*BLANKS, "none", "unknown", "-", "?"),
}


def duration_micros(duration: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", duration.lower())
    if not match:
        raise ValueError('must be a number and a unit (s, m, h, d or w), such as "7d"')
    micros = int(Decimal(match[1]) * _DURATION_UNITS[match[2]])
    if micros > 36500 * DAY:
        raise ValueError("must be under 100 years")
    return micros


def check_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise ValueError(f'{name!r} is not a text encoding; try "utf-8" or "cp1252"') from None
    return name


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


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Words = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(_as_list)]
Duration = Annotated[Name, AfterValidator(_check_duration)]
Encoding = Annotated[Name, AfterValidator(check_encoding)]
Expression = Annotated[str, AfterValidator(tidy_expression)]
Code = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=32)]
SubjectField = Literal[
    "name",
    "first_name",
    "middle_name",
    "last_name",
    "organization",
    "birth_date",
    "tin",
    "occupation",
    "street",
    "city",
    "state",
    "zip",
    "country",
    "phone",
    "email",
    "account",
]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class TimeColumn(Part):
    column: Name
    unit: Literal["d", "h", "m", "s", "ms", "us", "ns"] | None = None
    origin: Annotated[datetime, BeforeValidator(_as_moment)] | None = None
    format: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.format and self.unit:
            raise ValueError("give `format` or `unit`, not both")
        if self.origin and not self.unit:
            raise ValueError("`origin` needs a `unit`")
        if self.format and not re.search(r"%-?[YyFDs+]", self.format):
            raise ValueError('`format` needs a whole date, such as "%d/%m/%Y %H:%M"')
        return self


class Currency(Part):
    base: Code
    column: Name | None = None
    rates: dict[Code, Annotated[Decimal, Field(gt=0, lt=10**12)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_code(cls, value: Any) -> Any:
        return {"base": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.rates and not self.column:
            raise ValueError("`rates` needs the `column` that holds each row's currency")
        if self.rates.get(self.base, 1) != 1:
            raise ValueError(f"`rates` gives the base currency, {self.base}, a rate other than 1")
        return self


class LabelValues(Part):
    fraud: Words | None = None
    legitimate: Words | None = None
    unknown: Words | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.meanings()
        return self

    def meanings(self) -> dict[str, str]:
        """Each folded word's meaning. A list that is left out keeps its usual words, and blank is always unknown."""
        stated: dict[str, str] = {}
        usual = dict.fromkeys(BLANKS, "unknown")
        for meaning, usual_words in _USUAL_LABELS.items():
            words = getattr(self, meaning)
            if words is None:
                usual |= dict.fromkeys(usual_words, meaning)
            for word in words or ():
                if stated.setdefault(fold_word(word), meaning) != meaning:
                    raise ValueError(f"{word!r} is listed as both {stated[fold_word(word)]} and {meaning}")
        return usual | stated


class Completed(Part):
    column: Name
    values: Annotated[Words, Field(min_length=1)]


class Entity(Part):
    type: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64), AfterValidator(fold_name)
    ]
    role: Role = "identifier"
    of: Literal["payer", "payee"] | None = None
    columns: Annotated[Names, Field(min_length=1)] | None = None
    vector: Annotated[Names, Field(min_length=1)] | None = None
    bits: Annotated[int, Field(ge=8, le=64, strict=True)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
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


class SideTable(Part):
    file: Annotated[str, StringConstraints(min_length=1, max_length=1000), AfterValidator(_check_printable)]
    key: Annotated[Names, Field(min_length=1)]
    on: Annotated[Names, Field(min_length=1)] | None = None
    prefix: Annotated[str, StringConstraints(max_length=64), AfterValidator(_check_printable)] = ""
    encoding: Encoding | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.on and len(self.on) != len(self.key):
            raise ValueError("`on` needs as many columns as `key`")
        return self


class Outcome(Part):
    known_at: TimeColumn
    bad: Annotated[Words, Field(min_length=1)]
