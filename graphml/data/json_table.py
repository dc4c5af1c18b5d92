"""JSON objects as a table, so that they are read by the same rules as a file."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.formats.base import MAX_COLUMNS, MAX_FIELD_CHARACTERS, Cells
from graphml.errors import InputError

Texts = list[str | None]

_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_LARGEST_EXPONENT = 300


class JsonNumber(str):
    """A JSON number as it was written, since a float would round money."""


# NaN, which data frames write for a missing value, is null.
JSON_OPTIONS: dict[str, Any] = {"parse_float": JsonNumber, "parse_constant": lambda x: None if x == "NaN" else x}


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body, **JSON_OPTIONS)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}") from None


class JsonTable:
    path = Path("The request")

    def __init__(self, rows: list[dict[str, Any]], header: list[str], column_of: Callable[[str], str | None]) -> None:
        """`column_of` names a key's column, or None for a key to pass over. Those in `header` exist in any case."""
        self.height, self.header = len(rows), list(header)
        self._values: dict[str, list[Any]] = {}
        keys = dict.fromkeys(chain.from_iterable(rows))
        if len(keys) > MAX_COLUMNS:
            raise InputError(f"The request has {len(keys):,} different keys, and the limit is {MAX_COLUMNS:,}.")
        for key in keys:
            if (name := column_of(key)) is not None:
                self._add(name, [row.get(key) for row in rows])
        self.header += sorted(self._values.keys() - set(header))

    def settle_numbers(self, names: Collection[str], decimal: str | None) -> None:
        """Spell JSON's numbers so that they have one reading. So too text like 1.234, unless the mark is a comma."""
        for name in self._values.keys() & names:
            values = self._values[name]
            for row, value in enumerate(values):
                if type(value) is JsonNumber and decimal == ",":
                    values[row] = unambiguous(_text(value, name, row), decimal)
                elif isinstance(value, str) and decimal is None:
                    values[row] = unambiguous(value, decimal)

    def texts(self, position: int) -> Texts:
        name = self.header[position]
        if (values := self._values.get(name)) is None:
            return [None] * self.height
        types = set(map(type, values))
        if types <= {str, NoneType}:
            everything = "".join(filter(None, values))
            if len(everything) <= MAX_FIELD_CHARACTERS and everything.isprintable():
                return values
        return [None if value is None else _text(value, name, row) for row, value in enumerate(values)]

    def batches(self, positions: Collection[int]) -> Iterator[Cells]:
        """A row's line is its place in the list, from 0."""
        columns = {position: self._column(position) for position in sorted(positions)}
        yield Cells(pl.Series(range(self.height)), pl.Series([None] * self.height, dtype=pl.String), columns, 1.0)

    def _column(self, position: int) -> pl.Series:
        name = self.header[position]
        values = self._values.get(name, [])
        vectors = vectors_in(name, values)
        return pl.Series(name, self.texts(position), pl.String) if vectors is None else vectors

    def _add(self, name: str, values: list[Any]) -> None:
        if (others := self._values.setdefault(name, values)) is not values:
            for row, value in enumerate(values):
                if value is not None and others[row] not in (None, value):
                    raise InputError(f"Row {row} has two keys for the column {quoted(name)}, with different values.")
                others[row] = others[row] if value is None else value


def unambiguous(number: str, decimal: str | None) -> str:
    """A number that its file holds as one, spelt so that it has one reading under the mapping's `decimal`."""
    if decimal == ",":
        return number.replace(".", ",")
    return number + "0" if decimal is None and _LIKE_THOUSANDS.fullmatch(number) else number


def vectors_in(name: str, values: list[Any]) -> pl.Series | None:
    if list not in map(type, values) or not all(map(_is_vector, values)):
        return None
    vectors = [value and [None if each is None else float(str(each)) for each in value] for value in values]
    return pl.Series(name, vectors, pl.List(pl.Float64))


def _is_vector(value: Any) -> bool:
    return value is None or (
        type(value) is list and all(each is None or type(each) in (JsonNumber, int) for each in value)
    )


def value_text(value: Any, decimal: str | None) -> str:
    """A ValueError says what is wrong with it."""
    return unambiguous(_plain(value), decimal) if type(value) is JsonNumber else _plain(value)


def _text(value: Any, name: str, row: int) -> str:
    try:
        return _plain(value)
    except ValueError as problem:
        raise InputError(f"Row {row}, {name}: the value {problem}.") from None


def _plain(value: Any) -> str:
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, dict | list):
        problem = "is an object or a list. Send text, a number, true, false or null"
    elif len(value) > MAX_FIELD_CHARACTERS:
        problem = f"is over the limit of {MAX_FIELD_CHARACTERS:,} characters"
    elif not value.isprintable() and re.search("[\0\ud800-\udfff]", value):
        problem = "holds a NUL character, or half of a surrogate pair"
    elif type(value) is JsonNumber and (exponent := value.lower().partition("e")[2]):
        # A large one stays as it is written: as an id it has lost digits, and is refused for that.
        small = len(exponent) < 6 and -_LARGEST_EXPONENT < int(exponent) < 10
        return format(Decimal(value), "f") if small else re.sub("[eE](?=[0-9])", "e+", value)
    else:
        return str(value)
    raise ValueError(problem)
