"""An expression's value for each row of a batch. A cell is read as a number, a time or text as its use asks."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import polars as pl

from graphml.clock import DAY, SECOND
from graphml.data.cards import display_value, holds_hash
from graphml.data.cells import as_text, as_words, on_distinct, without_blanks
from graphml.data.conventions import Convention
from graphml.data.numbers import read_numbers
from graphml.data.rejections import ExpressionFaults
from graphml.expressions.derived.decimals import NUMBER, PLACES, as_decimals, calculate
from graphml.expressions.signatures import ROW_FUNCTIONS
from graphml.expressions.syntax import Parsed
from graphml.expressions.text_functions import TESTS, card_bin, domain, text_test
from graphml.expressions.walker import Constant, Operation, Walker

MAX_TEXT_CHARACTERS = 10_000
_BIN_CHARACTERS = 7  # six digits and a gap
_PADDED = r"^(-?\d+[.,]\d*[1-9])0+$"
_FIRST_SIX_DIGITS = r"^(?:\D*\d){0,6}"
_LAST_FOUR_DIGITS = r"(?:\d\D*){0,4}$"


@dataclass(frozen=True)
class InputColumn:
    """A column of a file. Only `_cut` may look at the card numbers in it."""

    cells: pl.Series  # with card numbers hashed
    written: pl.Series


Value = InputColumn | pl.Series | int | float | str


@dataclass
class ExpressionEvaluator(Walker[Value]):
    """Its truths are 1 and 0."""

    parsed: Parsed
    columns: dict[str, InputColumn | pl.Series]
    decimal_mark: Convention
    read_times: Callable[[pl.Series], pl.Series]
    faults: ExpressionFaults

    functions = ROW_FUNCTIONS

    def result(self) -> pl.Series:
        return self._cells(self.walk(self.parsed.tree))

    def column(self, node: ast.expr, name: str, in_quotes: bool) -> Value:
        return self.columns[name]

    def constant(self, node: ast.expr, value: Constant) -> Value:
        return int(value) if isinstance(value, bool) else value

    def negative(self, node: ast.expr, value: Value) -> Value:
        return -self._number(value)

    def opposite(self, node: ast.expr, value: Value) -> Value:
        return _as_number(~self._holds(value))

    def calculate(self, node: ast.expr, operation: Operation, left: Value, right: Value) -> Value:
        return self._calculate(operation, left, right)

    def compare(self, node: ast.Compare, operation: Operation, left: Value, right: Value) -> Value:
        equality = operation in (operator.eq, operator.ne)
        sides = self._alike(left, right) if equality else [self._number(left), self._number(right)]
        if sides[0].dtype == pl.String:
            sides = [as_words(side).str.replace(_PADDED, "${1}").set(side.is_null(), None) for side in sides]
        return _as_number(operation(*sides))

    def member(self, node: ast.Compare, value: Value, choices: ast.expr) -> Value:
        tests = [self.compare(node, operator.eq, value, self.walk(choice)) for choice in self.choices(choices)]
        return self.join(node, operator.or_, tests)

    def join(self, node: ast.expr, operation: Operation, values: list[Value]) -> Value:
        return _as_number(reduce(operation, map(self._holds, values)))

    def call(self, node: ast.Call, name: str) -> Value:
        found: Value = self._functions()[name](*map(self.walk, node.args))
        return found

    def _functions(self) -> dict[str, Callable[..., Any]]:
        number, text = self._number, self._text
        return {
            "floor": lambda value: number(value).floor(),
            "ceil": lambda value: number(value).ceil(),
            "abs": lambda value: number(value).abs(),
            "round": lambda value, places=0: number(value).round(min(places, PLACES), "half_away_from_zero"),
            "least": lambda *values: pl.select(pl.min_horizontal(map(number, values))).to_series(),
            "greatest": lambda *values: pl.select(pl.max_horizontal(map(number, values))).to_series(),
            "coalesce": lambda *values: pl.select(pl.coalesce(self._alike(*values))).to_series(),
            "if_else": self._if_else,
            "left": partial(self._cut, True),
            "right": partial(self._cut, False),
            "before": lambda value, mark: text(value).str.splitn(mark, 2).struct[0],
            "after": lambda value, mark: text(value).str.splitn(mark, 2).struct[1],
            "lower": lambda value: text(value).str.to_lowercase(),
            "concat": self._concat,
            "seconds_between": partial(self._between, SECOND),
            "days_between": partial(self._between, DAY),
            "is_blank": lambda value: _as_number(text(value).is_null()),
            "length": lambda value: text(value).str.len_chars().cast(NUMBER),
            "domain": lambda value: self._each(value, domain, pl.String),
            "bin": self._bin,
            **{name: partial(self._test, name) for name in TESTS},
        }

    def _cells(self, value: Value) -> pl.Series:
        if isinstance(value, InputColumn):
            return value.cells
        if isinstance(value, pl.Series):
            return value
        repeated = pl.repeat(str(value), self.faults.height, dtype=pl.String, eager=True)
        return repeated if isinstance(value, str) else as_decimals(repeated)

    def _text(self, value: Value) -> pl.Series:
        cells = self._cells(value)
        return cells if isinstance(value, str) else without_blanks(as_text(cells))

    def _number(self, value: Value) -> pl.Series:
        cells = self._cells(value)
        if cells.dtype == NUMBER:
            return cells
        if cells.dtype == pl.Boolean:
            cells = cells.cast(pl.Int8)
        numbers = on_distinct(cells, lambda distinct: read_numbers(distinct, self.decimal_mark))
        self._reject_unread(cells, numbers, "is not a number")
        return as_decimals(numbers)

    def _alike(self, *values: Value) -> list[pl.Series]:
        """Numbers if one was calculated or written out as a number, or all are typed so; or else text."""
        numeric = any(not isinstance(value, InputColumn) and self._cells(value).dtype == NUMBER for value in values)
        numeric = numeric or all(self._cells(value).dtype.is_numeric() for value in values)
        return list(map(self._number if numeric else self._text, values))

    def _calculate(self, operation: Operation, left: Value, right: Value) -> pl.Series:
        return calculate(operation, self._number(left), self._number(right))

    def _holds(self, value: Value) -> pl.Series:
        return (self._number(value) != 0).fill_null(False)

    def _each(self, value: Value, function: Callable[[str], Any], dtype: type[pl.DataType]) -> pl.Series:
        def convert(distinct: pl.Series) -> pl.Series:
            return pl.Series([None if cell is None else function(cell) for cell in distinct], dtype=dtype)

        return on_distinct(self._text(value), convert)

    def _test(self, name: str, value: Value, *texts: str) -> pl.Series:
        """Of a card number, only what a receipt shows can be tested."""
        shown = self._each(value, display_value, pl.String)
        if name == "starts_with" and isinstance(value, InputColumn):
            shown = self._bin(value).zip_with(holds_hash(self._text(value)), shown)
        return _as_number(self._each(shown, text_test(name, texts), pl.Boolean).fill_null(False))

    def _bin(self, value: Value) -> pl.Series:
        first_digits = self._cut(True, value, _BIN_CHARACTERS) if isinstance(value, InputColumn) else self._text(value)
        return self._each(first_digits.zip_with(holds_hash(self._text(value)), self._text(value)), card_bin, pl.String)

    def _if_else(self, condition: Value, then: Value, otherwise: Value) -> pl.Series:
        chosen, other = self._alike(then, otherwise)
        return chosen.zip_with(self._holds(condition), other)

    def _cut(self, from_left: bool, value: Value, count: int) -> pl.Series:
        """Of a value with a card number in it, only the digits that a receipt may show, or else all of it, hashed."""
        hashed = self._text(value)
        written = self._text(value.written) if isinstance(value, InputColumn) else hashed
        piece = written.str.head(count) if from_left else written.str.tail(count)
        cards, whole = holds_hash(hashed), piece.eq_missing(written)
        if not isinstance(value, InputColumn):
            problem = "holds a card number: `left` and `right` can cut those only in a file's own column"
            self.faults.add(cards & ~whole, hashed, problem, display_value)
        shown = piece.str.extract(_FIRST_SIX_DIGITS if from_left else _LAST_FOUR_DIGITS, 0)
        return hashed.zip_with(whole, shown).zip_with(cards, piece)

    def _concat(self, *values: Value) -> pl.Series:
        parts = list(map(self._text, values))
        length = pl.sum_horizontal(part.str.len_chars() for part in parts)
        too_long = pl.select(length > MAX_TEXT_CHARACTERS).to_series()
        self.faults.add(too_long, parts[0], f"starts a text over the limit of {MAX_TEXT_CHARACTERS:,} characters")
        return pl.select(pl.concat_str(part.set(too_long, None) for part in parts)).to_series()

    def _between(self, unit: int, earlier: Value, later: Value) -> pl.Series:
        micros = self._time(later) - self._time(earlier)
        return self._calculate(operator.truediv, micros.cast(NUMBER), unit)

    def _time(self, value: Value) -> pl.Series:
        cells = self._cells(value)
        times = self.read_times(cells if isinstance(value, InputColumn) else cells.alias(""))
        self._reject_unread(cells, times, "is not a date or time")
        return times

    def _reject_unread(self, cells: pl.Series, read: pl.Series, problem: str) -> None:
        if read.null_count() > cells.null_count():
            self.faults.add(read.is_null() & self._text(cells).is_not_null(), cells, problem, display_value)


def _as_number(truths: pl.Series) -> pl.Series:
    return truths.cast(pl.Int8).cast(NUMBER)
