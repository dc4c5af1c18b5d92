"""A condition's comparisons and `in`.

One with a blank is false. The exception is `!=` against a value that is written out, since a blank is not that value.
"""

import ast
import operator
import re
from datetime import date, timedelta
from functools import partial, reduce

import numpy as np

from graphml.data.canonical_names import quoted
from graphml.expressions import arithmetic, values
from graphml.expressions.columns import HOUR, Kind
from graphml.expressions.errors import Unmatchable, closest
from graphml.expressions.parts import TEXTS, Checking, Part, made, written
from graphml.expressions.syntax import text_literal
from graphml.expressions.text_functions import text_test
from graphml.expressions.values import NAN, Value
from graphml.expressions.walker import Operation

_MIRRORED = {operator.lt: operator.gt, operator.le: operator.ge, operator.gt: operator.lt, operator.ge: operator.le}
_LONG_NUMBER = 10**11  # from here on a whole number is an id or a card, which a float may not hold exactly


def compare(checking: Checking, node: ast.Compare, operation: Operation, left: Part, right: Part) -> Part:
    if left.constant is not None:
        if right.constant is not None:
            raise checking.error(left, "Neither side of this comparison is a column.", checking.column_meant(left))
        left, right, operation = right, left, _MIRRORED.get(operation, operation)
    if operation in _MIRRORED:
        return _ordered(checking, node, operation, left, right)
    if right.constant is None:
        return _between_columns(checking, node, operation is operator.eq, left, right)
    found = among(checking, node, left, [right])
    return found if operation is operator.eq else made(node, "not", Kind.TRUTH, operator.invert, found)


def among(checking: Checking, node: ast.Compare, value: Part, choices: list[Part]) -> Part:
    """Whether it equals one of some values that are written out."""
    tests: list[Part] = []
    numbers, texts = set[float](), set[str]()
    for choice in choices:
        constant = choice.constant
        if constant == "":
            negated = "not " * isinstance(node.ops[0], ast.NotEq | ast.NotIn)
            meant = None if choices[1:] else f"{negated}is_blank({checking.source(value)})"
            raise checking.parsed.error(node, "A blank has a test of its own, is_blank.", meant)
        if isinstance(constant, bool) or value.kind is Kind.TRUTH:
            tests.append(_is_truth(checking, value, choice))
        elif value.kind is Kind.TIME:
            ends = [_ordered(checking, node, operation, value, choice) for operation in (operator.ge, operator.le)]
            tests.append(made(node, "and", Kind.TRUTH, operator.and_, *ends))
        elif value.kind is Kind.NUMBER or (value.kind is Kind.CELL and _is_short_number(constant)):
            numbers.add(float(_bound(checking, value, choice).constant or 0))
        else:
            texts.add(_as_stored(checking, node, value, choice, is_alone=not choices[1:]))
    if numbers:
        wanted = sorted(numbers)
        tests.append(made(node, f"in {wanted}", Kind.TRUTH, partial(_is_in, wanted), checking.number(value)))
    if texts:
        tests.append(_has_text(checking, node, value, texts))
    return made(node, "or", Kind.TRUTH, _any, *tests) if tests[1:] else tests[0]


def _any(*truths: Value) -> Value:
    return reduce(operator.or_, truths)


def _is_in(wanted: list[float], number: Value) -> Value:
    return np.isin(number, wanted) if isinstance(number, np.ndarray) else np.bool_(float(number) in wanted)


def _is_short_number(constant: object) -> bool:
    return isinstance(constant, float) or (isinstance(constant, int) and abs(constant) < _LONG_NUMBER)


def is_exact(part: Part) -> bool:
    """Ids and entities are told apart by their case."""
    column = part.term.column
    return column is not None and (column.origin == "entity" or (column.origin, column.name) == ("built-in", "id"))


def _is_truth(checking: Checking, value: Part, choice: Part) -> Part:
    if choice.constant not in (0, 1):
        raise checking.error(choice, f"{checking.source(value)} is true or false.")
    if value.kind is Kind.TRUTH and not choice.constant:
        return made(value.node, "not", Kind.TRUTH, operator.invert, value)
    return checking.truth(value, bool(choice.constant))


def _has_text(checking: Checking, node: ast.expr, value: Part, texts: set[str]) -> Part:
    if is_exact(value):
        wanted = frozenset(texts)
        return made(node, f"in {sorted(texts)}", Kind.TRUTH, lambda text: values.among(text, wanted), value)
    # A number in a feature is stored without the zeros that pad it.
    unpadded = {text.rstrip("0").rstrip(".") for text in texts if re.fullmatch(r"-?\d+\.\d+", text)}
    spellings = tuple(sorted(texts | unpadded if value.kind is Kind.CELL else texts))
    return checking.test(node, f"like {spellings}", text_test("equals", spellings), value)


def _as_stored(checking: Checking, node: ast.Compare, value: Part, choice: Part, is_alone: bool) -> str:
    typed, column = str(choice.constant), value.term.column or value.lowered
    try:
        if column and column.words:
            return _word(column.words, typed)
        if column is None:
            return value.respell(typed) if value.respell else typed
        stored = checking.vocabulary.stored_value(column, typed, any_case=bool(value.lowered))
    except Unmatchable as error:
        if error.clause and is_alone and not node.ops[1:]:
            negated = "not " * isinstance(node.ops[0], ast.NotEq | ast.NotIn)
            raise checking.parsed.error(node, str(error), negated + error.clause) from None
        hint = f" Test it with {error.clause}." if error.clause else ""
        raise checking.error(choice, f"{error}{hint}", error.value and text_literal(error.value)) from None
    checking.respelt[choice.node] = checking.source(choice) if stored == typed else text_literal(stored)
    return stored


def _word(words: tuple[str, ...], typed: str) -> str:
    if (word := typed.strip().casefold()) in words:
        return word
    meant = next((each for each in words if each.startswith(word)), None) or closest(word, words)
    raise Unmatchable(f"No row has {quoted(typed)} there. Choose from: {', '.join(words)}.", meant)


def _bound(checking: Checking, value: Part, bound: Part) -> Part:
    """A number to compare with, which is refused where it lies outside all that the column can hold."""
    bound, column = checking.number(bound), value.term.column
    if column and isinstance(number := bound.constant, int | float):
        if column.is_share and not 0 <= number <= 1:
            is_hidden = checking.vocabulary.columns.find(column.name, True) != column
            hint = f' Your own column of that name is col("{column.name}").' if is_hidden else ""
            meant = f"{number / 100:.10g}" if 1 < number <= 100 and not is_hidden else None
            raise checking.error(bound, f"{column.name} is from 0 to 1.{hint}", meant)
        if column == HOUR and not 0 <= number <= 24:
            raise checking.error(bound, "hour is from 0 to 23.")
    return bound


def _ordered(checking: Checking, node: ast.expr, operation: Operation, left: Part, right: Part) -> Part:
    is_date = isinstance(right.constant, str) and left.kind in TEXTS and arithmetic.DATE.match(right.constant)
    if is_date or Kind.TIME in (left.kind, right.kind):
        sides = [checking.time(left), checking.time(right)]
        if arithmetic.DATE.fullmatch(day := str(right.constant)) and operation in (operator.le, operator.gt):
            # A date alone stands for its whole day.
            after = min(date.fromisoformat(day), date.max - timedelta(2)) + timedelta(1)
            sides[1] = checking.time(written(right.node, after.isoformat(), Kind.TEXT))
            operation = operator.lt if operation is operator.le else operator.ge
    elif left.kind is right.kind is Kind.CELL:
        sides = [_number_or_time(checking, left), _number_or_time(checking, right)]
    else:
        sides = [checking.number(left), _bound(checking, left, right)]
    return made(node, operation.__name__, Kind.TRUTH, operation, *sides)


def _number_or_time(checking: Checking, cells: Part) -> Part:
    read_time = arithmetic.time_reader(checking.vocabulary.timezone)

    def read(cell: str) -> float:
        return read_time(cell) if arithmetic.DATE.match(cell) else arithmetic.read_number(cell)

    checking.require(cells, lambda cell: arithmetic.is_filled(read(cell)), "numbers or dates")
    return made(cells.node, "ordinal", Kind.NUMBER, lambda text: values.apply(text, read, NAN, np.float64), cells)


def _between_columns(checking: Checking, node: ast.expr, equal: bool, left: Part, right: Part) -> Part:
    kinds, name = {left.kind, right.kind}, "eq" if equal else "ne"
    if kinds <= {*TEXTS}:
        sides = [left, right]
        if not all(map(is_exact, sides)):
            sides = [checking.rewritten(side.node, "casefold", str.casefold, side) for side in sides]
        checking.count_text_step(node)
        return made(node, name, Kind.TRUTH, values.same if equal else values.differ, *sides)
    read = checking.time if Kind.TIME in kinds else checking.number
    return made(node, name, Kind.TRUTH, operator.eq if equal else arithmetic.differ, read(left), read(right))
