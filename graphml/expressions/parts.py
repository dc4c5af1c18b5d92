"""The parts of a condition while it is checked, and reading one as the kind of value that its use needs."""

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from graphml.data.canonical_names import quoted
from graphml.expressions import arithmetic, text_functions, values
from graphml.expressions.columns import TIME, Column, Kind
from graphml.expressions.errors import ExpressionError
from graphml.expressions.syntax import Parsed, text_literal
from graphml.expressions.terms import Reading, Term
from graphml.expressions.values import NAN, Value
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.walker import Constant

TEXTS = (Kind.TEXT, Kind.CELL)
MOST_TEXT_STEPS = 40


@dataclass(frozen=True)
class Part:
    node: ast.expr
    term: Term
    constant: Constant | None = None  # if it is written out
    respell: Callable[[str], str] | None = None  # a typed text as this would give it, or else `Unmatchable`
    lowered: Column | None = None  # if it is that in small letters

    @property
    def kind(self) -> Kind:
        return self.term.kind


def made(node: ast.expr, name: str, kind: Kind, function: Callable[..., Value], *parts: Part) -> Part:
    """A function of other parts. Its name says all that it depends on but them."""
    runs = [part.term.run for part in parts]
    first, last = runs[0], runs[-1]

    def of_one(reading: Reading) -> Value:
        return function(first(reading))

    def of_two(reading: Reading) -> Value:
        return function(first(reading), last(reading))

    def of_many(reading: Reading) -> Value:
        return function(*[run(reading) for run in runs])

    return combined(node, name, kind, {1: of_one, 2: of_two}.get(len(runs), of_many), *parts)


def combined(node: ast.expr, name: str, kind: Kind, run: Callable[[Reading], Value], *parts: Part) -> Part:
    key = f"{name}({', '.join(part.term.key for part in parts)})"
    reads = frozenset[Column]().union(*(part.term.reads for part in parts))
    return Part(node, Term(key, kind, run, None, reads, any(part.term.walks_ties for part in parts)))


def written(node: ast.expr, constant: Constant, kind: Kind) -> Part:
    value = (constant or None) if kind is Kind.TEXT else np.bool_(constant) if kind is Kind.TRUTH else None
    if kind in (Kind.NUMBER, Kind.TIME):
        value = np.float64(constant)
    return Part(node, Term(repr(constant), kind, lambda reading: value), constant)


def shared(part: Part) -> Part:
    """Worked out once for all the conditions that are evaluated together."""
    key, run = part.term.key, part.term.run

    def once(reading: Reading) -> Value:
        if key not in reading.known:
            reading.known[key] = run(reading)
        return reading.known[key]

    return replace(part, term=replace(part.term, run=once))


def column_term(column: Column, zone: str) -> Term:
    """Of any column, so also of the hour and the weekday."""
    of_time = {"hour": arithmetic.hour_of, "weekday": arithmetic.weekday_of}.get(column.name)
    if of_time and column.origin == "built-in":
        time = column_term(TIME, zone).run
        key, read = f"{column.name}:{zone}", lambda reading: of_time(time(reading), zone)
    else:
        key, read = (
            f"{column.origin}:{column.link or column.name!r}",
            lambda reading: reading.own(reading.rows.column(column)),
        )
    return shared(Part(ast.Name(column.name), Term(key, column.kind, read, column, frozenset([column])))).term


@dataclass
class Checking:
    """What the check of one condition has found so far."""

    parsed: Parsed
    vocabulary: Vocabulary
    respelt: dict[ast.expr, str] = field(default_factory=dict)  # the typed values of columns, as those are stored
    text_steps: int = 0

    def error(self, part: Part, problem: str, suggestion: str | None = None) -> ExpressionError:
        return self.parsed.error(part.node, problem, suggestion)

    def source(self, part: Part) -> str:
        return self.parsed.source(part.node)

    def sample(self, part: Part) -> Collection[str]:
        column = part.term.column
        return (column.words or self.vocabulary.sample(column)) if column else ()

    def require(self, part: Part, fits: Callable[[str], object], wanted: str) -> None:
        """Refuse a column of which no stored value is what its use needs."""
        if (sample := self.sample(part)) and not any(map(fits, sample)):
            raise self.error(part, f"{self.source(part)} holds values such as {quoted(min(sample))}, not {wanted}.")

    def count_text_step(self, node: ast.expr) -> None:
        """These run in Python for each distinct value, so they are what a condition on many rows costs."""
        self.text_steps += 1
        if self.text_steps > MOST_TEXT_STEPS:
            problem = f"A condition can call {MOST_TEXT_STEPS} functions of text. One call takes several texts."
            raise self.parsed.error(node, problem)

    def number(self, part: Part) -> Part:
        if part.kind is Kind.NUMBER:
            return part
        if part.kind is Kind.TRUTH:
            return made(part.node, "number", Kind.NUMBER, lambda truth: truth * 1.0, part)
        if part.kind is Kind.TIME:
            raise self.error(part, 'A time is no number. Use days_between(x, time), or compare it with "2025-03-01".')
        if isinstance(part.constant, str):
            bare = part.constant.replace(",", "").strip()
            meant = bare if arithmetic.is_filled(arithmetic.read_number(bare)) else self.column_meant(part)
            raise self.error(part, "This is text, where a number is needed.", meant)
        return self._read(part, Kind.NUMBER, arithmetic.read_number, "numbers")

    def time(self, part: Part) -> Part:
        if part.kind is Kind.TIME:
            return part
        read = arithmetic.time_reader(self.vocabulary.timezone)
        if part.kind in TEXTS and part.constant is None:
            return self._read(part, Kind.TIME, read, "dates such as 2025-03-01")
        if isinstance(part.constant, str) and arithmetic.is_filled(micros := read(part.constant)):
            return written(part.node, micros, Kind.TIME)
        meant = text_literal(self.source(part)) if arithmetic.DATE.fullmatch(self.source(part)) else None
        raise self.error(part, 'A time is needed here, such as "2025-03-01" or "2025-03-01 14:30".', meant)

    def text(self, part: Part) -> Part:
        if part.kind in TEXTS:
            return part
        if part.kind is Kind.NUMBER and part.constant is not None:
            return written(part.node, str(part.constant), Kind.TEXT)
        raise self.error(part, f"{self.source(part)} is {part.kind.value}, where text is needed.")

    def truth(self, part: Part, expected: bool = True) -> Part:
        """A feature is true where it says yes, true or 1, and false where it says no, false or 0."""
        if part.kind is Kind.TRUTH:
            return part
        if part.kind is Kind.CELL:
            self.require(part, lambda cell: text_functions.is_true(cell) or text_functions.is_false(cell), "yes or no")
            return self.test(
                part.node, f"is {expected}", text_functions.is_true if expected else text_functions.is_false, part
            )
        if part.constant is not None:
            raise self.error(part, 'This value is compared with nothing. For one of several, write x in ["a", "b"].')
        example = f"{self.source(part)} > 0" if part.kind is Kind.NUMBER else None
        raise self.error(part, f"{self.source(part)} is {part.kind.value}, so compare it with something.", example)

    def test(self, node: ast.expr, name: str, test: text_functions.Test, part: Part) -> Part:
        return made(node, name, Kind.TRUTH, lambda text: values.apply(text, test, False, np.bool_), part)

    def rewritten(self, node: ast.expr, name: str, function: Callable[[str], str | None], part: Part) -> Part:
        self.count_text_step(node)
        return shared(made(node, name, Kind.TEXT, partial(values.rewrite, function=function), self.text(part)))

    def column_meant(self, part: Part) -> str | None:
        """The column whose name was put in quotes."""
        columns = self.vocabulary.columns
        column = columns.find(part.constant, True) if isinstance(part.constant, str) else None
        return columns.spelling(column) if column else None

    def _read(self, part: Part, kind: Kind, read: Callable[[str], float], wanted: str) -> Part:
        self.require(part, lambda cell: arithmetic.is_filled(read(cell)), wanted)
        name = f"time in {self.vocabulary.timezone}" if kind is Kind.TIME else "number"
        return shared(made(part.node, name, kind, lambda text: values.apply(text, read, NAN, np.float64), part))
