"""Checking a condition against a vocabulary, which turns its tree into terms that can be evaluated."""

import ast
import operator
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from graphml.data.canonical_names import masked_whole, quoted
from graphml.data.mapping_parts import duration_micros
from graphml.errors import InputError
from graphml.expressions import arithmetic, comparisons
from graphml.expressions.columns import AMOUNT, CURRENCY, LABEL, RESULT, SCORE, Column, Kind
from graphml.expressions.errors import ExpressionError, closest
from graphml.expressions.mistakes import quiet_mistake
from graphml.expressions.parts import TEXTS, Checking, Part, column_term, combined, made, shared, written
from graphml.expressions.row_calls import row_call
from graphml.expressions.signatures import ENTITY_FACTS, FUNCTIONS, NEAR_LINKS, WINDOWS
from graphml.expressions.syntax import TRUTHS, parse, text_literal
from graphml.expressions.terms import MOST_KEYS, Condition, EntityFact, Reading, Term, Window
from graphml.expressions.values import Value
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.walker import Constant, Operation, Walker

MOST_CHARACTERS = 50_000
MOST_PARTS = 400  # not counting values that are written out
MOST_VALUES = 1_000
MOST_LEVELS = 60
MOST_QUESTIONS = 8  # windows and facts of entities
_BLANK_WORDS = ("null", "none", "nan", "blank", "empty")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPELT_OUT = re.compile(r"(?i)(\d+) ?(?:(s)ec|(m)in|(h)[or]|(d)ay|(w)eek)[a-z]*")


def check_condition(text: str, vocabulary: Vocabulary) -> Condition:
    if len(text) > MOST_CHARACTERS:
        raise ExpressionError(f"A condition can have {MOST_CHARACTERS:,} characters.", MOST_CHARACTERS, len(text))
    if not text.strip():
        raise ExpressionError("The condition is empty. Write one such as amount > 100.", 0, len(text))
    parsed = parse(text)
    if mistake := quiet_mistake(text, vocabulary.is_typed):
        raise mistake
    checker = _Checker(Checking(parsed, vocabulary))
    checker.check_size()
    whole = checker.checking.truth(checker.walk(parsed.tree))
    questions, lists = tuple(checker.questions), frozenset(checker.lists)
    return Condition(checker.text_to_store(), whole.term, questions, lists, vocabulary.columns.source)


class _Checker(Walker[Part]):
    functions = FUNCTIONS

    def __init__(self, checking: Checking) -> None:
        super().__init__(checking.parsed)
        self.checking, self._own = checking, checking.vocabulary
        self.questions: dict[Window | EntityFact, None] = {}
        self.lists: set[str] = set()
        self._in_window: str | None = None  # which of its arguments is being read

    @property
    def vocabulary(self) -> Vocabulary:
        """That of the condition's own source, but within a window on another."""
        return self.checking.vocabulary

    def check_size(self) -> None:
        level, parts, constants = [self.parsed.tree], 0, 0
        for _ in range(MOST_LEVELS):
            written_out = sum(isinstance(node, ast.Constant) for node in level)
            parts, constants = parts + len(level) - written_out, constants + written_out
            if parts > MOST_PARTS or constants > MOST_VALUES:
                limits = f"{MOST_PARTS} parts and {MOST_VALUES:,} values"
                raise self.parsed.error(self.parsed.tree, f"A condition can have {limits}. Put values on a named list.")
            inner = (
                each.value if isinstance(each, ast.keyword) else each
                for node in level
                for each in ast.iter_child_nodes(node)
            )
            if not (level := [each for each in inner if isinstance(each, ast.expr)]):
                return
        raise self.parsed.error(level[0], f"A condition can be {MOST_LEVELS} levels deep.")

    def text_to_store(self) -> str:
        """With columns' values as they are stored. A card's number anywhere else is refused."""
        respelt, text = self.checking.respelt, self.parsed.text
        for node in ast.walk(self.parsed.tree) if self.vocabulary.is_typed else ():
            value = str(node.value) if isinstance(node, ast.Constant) and node not in respelt else ""
            if isinstance(node, ast.Constant) and masked_whole(value) != value:
                raise self.parsed.error(node, "A card number can only be compared with its column, by == or in.")
        for (start, end), spelling in sorted(((self.parsed.span(n), s) for n, s in respelt.items()), reverse=True):
            text = text[:start] + spelling + text[end:]
        return text.strip().replace("\r\n", "\n")

    def column(self, node: ast.expr, name: str, in_quotes: bool) -> Part:
        if not in_quotes and name.lower() in TRUTHS:
            return self.constant(node, TRUTHS[name.lower()])
        column = self.vocabulary.columns.find(name, in_quotes)
        if self._in_window == "implied on":
            column = self._counterpart(node, self._own.columns.find(name, in_quotes), column)
        if column is None:
            raise self._no_column(node, name)
        if self._in_window:
            self._check_in_window(node, column)
        elif column.known_later and not self.vocabulary.hindsight:
            earlier = (
                'count(by=payer, within="1h", where=result == "declined")' if column == RESULT else "known_fraud()"
            )
            problem = f"A payment's own {column.name} isn't known when it is decided. For earlier ones, use {earlier}."
            raise self.parsed.error(node, problem)
        return Part(node, column_term(column, self.vocabulary.timezone))

    def constant(self, node: ast.expr, value: Constant) -> Part:
        if isinstance(value, str):
            if _UNSTORABLE.search(value):
                raise self.parsed.error(node, "This text has a character that no row can have.")
            return written(node, value, Kind.TEXT)
        if abs(value) > sys.float_info.max:
            raise self.parsed.error(node, "This number is too large. An id goes in quotes.")
        return written(node, value, Kind.TRUTH if isinstance(value, bool) else Kind.NUMBER)

    def negative(self, node: ast.expr, value: Part) -> Part:
        if value.kind is Kind.NUMBER and isinstance(value.constant, int | float):
            return written(node, -value.constant, Kind.NUMBER)
        return made(node, "neg", Kind.NUMBER, operator.neg, self.checking.number(value))

    def opposite(self, node: ast.expr, value: Part) -> Part:
        return made(node, "not", Kind.TRUTH, operator.invert, self.checking.truth(value))

    def calculate(self, node: ast.expr, operation: Operation, left: Part, right: Part) -> Part:
        sides = map(self.checking.number, (left, right))
        return made(node, operation.__name__, Kind.NUMBER, partial(arithmetic.calculate, operation), *sides)

    def compare(self, node: ast.Compare, operation: Operation, left: Part, right: Part) -> Part:
        match node:
            case ast.Compare(
                left=ast.Constant(value=int(low) | float(low)),
                ops=[ast.Lt() | ast.LtE(), ast.Lt() | ast.LtE()],
                comparators=[middle, ast.Constant(value=int(high) | float(high))],
            ) if low > high:
                name = self.parsed.source(middle)
                meant = f"({name} >= {low} or {name} <= {high})"
                raise self.parsed.error(node, f"Nothing is over {low} and under {high}.", meant)
        return comparisons.compare(self.checking, node, operation, left, right)

    def member(self, node: ast.Compare, value: Part, choices: ast.expr) -> Part:
        if value.constant is not None:
            meant = self.checking.column_meant(value)
            if meant or not isinstance(choices, ast.Name):
                raise self.checking.error(value, "A column comes before `in`.", meant)
            clause = (
                f"{'not ' * isinstance(node.ops[0], ast.NotIn)}contains({choices.id}, {self.checking.source(value)})"
            )
            raise self.parsed.error(node, "`in` looks in a list, not in text.", clause)
        match choices:
            case ast.Call(func=ast.Name(id="list"), args=[ast.Constant(value=str(name))], keywords=[]):
                return self._listed(choices, self.checking.text(value), name)
            case ast.Name(id=name) if not self.vocabulary.columns.find(name):
                raise self.parsed.error(choices, "A named list is written with list.", f"list({text_literal(name)})")
        parts = list(map(self.walk, self.choices(choices)))
        if other := next((part for part in parts if part.constant is None), None):
            raise self.checking.error(other, '`in` takes values that are written out, as in ["GB", "IE"], or a list.')
        return comparisons.among(self.checking, node, value, parts)

    def join(self, node: ast.expr, operation: Operation, values: list[Part]) -> Part:
        parts = list(map(self.checking.truth, values))
        first, *others = sorted((part.term for part in parts), key=lambda term: term.walks_ties)
        settled = np.False_ if operation is operator.and_ else np.True_

        def run(reading: Reading) -> Value:
            found = first.run(reading)
            for other in others:
                if found is settled:  # so one payment pays for no window that can't change its answer
                    break
                is_open = found != settled if other.walks_ties and isinstance(found, np.ndarray) else None
                if is_open is not None and (some := reading.rows.take(is_open)) is not None:
                    found = found.copy()
                    found[is_open] = other.values(some)
                else:
                    found = operation(found, other.run(reading))
            return found

        return combined(node, operation.__name__, Kind.TRUTH, run, *parts)

    def call(self, node: ast.Call, name: str) -> Part:
        if name == "list":
            raise self.parsed.error(node, f"A list is written as in {FUNCTIONS[name].example}.")
        if name in NEAR_LINKS:
            return self._near_link(node, name)
        if name not in WINDOWS and name not in ENTITY_FACTS:
            return row_call(self.checking, node, name, list(map(self.walk, node.args)))
        if self._in_window:
            raise self.parsed.error(node, f"{name} can't be used inside a window.")
        question = self._window(node, name) if name in WINDOWS else self._entity_fact(node, name)
        self.questions[question] = None
        if len(self.questions) > MOST_QUESTIONS:
            raise self.parsed.error(node, f"A condition can have {MOST_QUESTIONS} different windows and facts.")

        def run(reading: Reading) -> Value:
            return reading.own(reading.rows.history(question))

        asked = Part(node, Term(repr(question), Kind.NUMBER, run, walks_ties=name.startswith(("tied_to", "cluster"))))
        if name == "total":
            asked = made(node, "tidy", Kind.NUMBER, arithmetic.tidy, asked)
        if name.startswith("tied_to"):
            asked = made(node, "holds", Kind.TRUTH, partial(operator.lt, 0), asked)
        return shared(asked)

    @contextmanager
    def _at(self, node: ast.expr) -> Iterator[None]:
        """Give the vocabulary's refusal its place."""
        try:
            yield
        except InputError as error:
            raise self.parsed.error(node, str(error)) from None

    def _listed(self, node: ast.expr, value: Part, typed: str) -> Part:
        if self._in_window:
            raise self.parsed.error(node, "A named list can't be used inside a window. Write its values out.")
        column = value.term.column
        near, written = column.near if column and column.near else (None, column)
        with self._at(node):
            name = self.vocabulary.list_name(typed, written)
        self.lists.add(name)
        hindsight = self.vocabulary.hindsight

        def run(reading: Reading) -> Value:
            values = reading.spread(value.term.run(reading), Kind.TEXT)
            return reading.own(reading.rows.listed(name, values, hindsight, near))

        return shared(combined(node, f"in list {name!r}", Kind.TRUTH, run, value))

    def _near_link(self, node: ast.Call, kind: str) -> Part:
        columns = self.vocabulary.columns
        if column := columns.near_link(kind, self.walk(node.args[0]).term.column):
            return Part(node, column_term(column, self.vocabulary.timezone))
        if able := [columns.spelling(each) for each in columns.near_links if each.near and each.near[0] == kind]:
            raise self.parsed.error(node, f"That has no {kind}. These have: {', '.join(able)}.", able[0])
        source = quoted(self.vocabulary.source_name)
        problem = (
            f"{kind} takes an entity with that near link, as in {NEAR_LINKS[kind].example}, and {source} has none."
        )
        raise self.parsed.error(node, problem)

    def _entity_fact(self, node: ast.Call, name: Any) -> EntityFact:
        columns = self.vocabulary.columns
        entity = self.walk(node.args[0]).term.column if node.args else columns.payer
        if entity is None or entity.origin != "entity":
            entities = ", ".join(columns.spelling(each) for each in columns.all if each.origin == "entity")
            raise self.parsed.error(node, f"{name} takes one of the mapping's entities: {entities or 'it has none'}.")
        read = list(map(self._source, self.choices(node.keywords[0].value))) if node.keywords else [self._own]
        if not any(each.columns.counterparts(entity, columns) for each in read):
            raise self.parsed.error(node, _lacks_type(read[0], entity))
        return EntityFact(name, entity, tuple(sorted({each.columns.source for each in read}, key=str)))

    def _source(self, node: ast.expr) -> Vocabulary:
        sources = self._own.sources or {self._own.source_name: self._own}
        typed = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
        if typed in sources:
            return sources[typed]
        meant = closest(typed or self.parsed.source(node), sources)
        problem = "`source` is a source's name in quotes." if typed is None else f"There is no source {quoted(typed)}."
        listing = "" if meant else f" There are: {', '.join(sources)}."
        raise self.parsed.error(node, problem + listing, meant and text_literal(meant))

    def _counterpart(self, node: ast.expr, own: Column | None, namesake: Column | None) -> Column | None:
        """The column of a window's source in which one of the row's is looked for."""
        if own is None or own.origin != "entity":
            return namesake
        columns = self.vocabulary.columns
        if not (found := columns.counterparts(own, self._own.columns)):
            raise self.parsed.error(node, _lacks_type(self.vocabulary, own))
        if found[1:]:
            choices = " or ".join(f"on={columns.spelling(each)}" for each in found)
            source = quoted(self.vocabulary.source_name)
            raise self.parsed.error(node, f"The source {source} has several entities of this type. Add {choices}.")
        return found[0]

    def _window(self, node: ast.Call, name: Any) -> Window:
        named = {each.arg: each.value for each in node.keywords}
        counted = self._source(named["source"]) if "source" in named else self._own
        if "within" not in named:
            meant = self.parsed.source(node)[:-1].rstrip(", ") + ", " * bool(named or node.args) + 'within="1d")'
            raise self.parsed.error(node, f"{name} needs to know how far back to look.", meant)
        self._in_window = "value"
        by = self._keys(named.get("by"))
        self.checking.vocabulary = counted
        value = self.walk(node.args[0]) if node.args else None
        value = self.checking.number(value) if value and name == "total" else value and self._caseless(value)
        if "on" in named or counted is self._own:
            on = self._keys(named["on"]) if "on" in named else by
        else:
            self._in_window = "implied on"
            on = self._keys(named.get("by"))
        if [_type_of(each) for each in on] != [_type_of(each) for each in by]:
            problem = "`on` needs the same type of value as `by`, or they would never match."
            raise self.parsed.error(named.get("on", node), problem)
        self._in_window = "where"
        where = self.checking.truth(self.walk(named["where"])).term if "where" in named else None
        self._in_window, self.checking.vocabulary = None, self._own
        within = self._duration(named["within"])
        return Window(name, value.term if value else None, by, on, within, where, counted.columns.source)

    def _keys(self, node: ast.expr | None) -> tuple[Term, ...]:
        parts = list(map(self.walk, self.choices(node))) if node else []
        for place, part in enumerate(parts):
            if not part.term.reads:
                raise self.checking.error(part, "A window goes by a column.", self.checking.column_meant(part))
            if place == MOST_KEYS:
                raise self.checking.error(part, f"A window can go by {MOST_KEYS} columns.")
        return tuple(self._caseless(part).term for part in parts)

    def _caseless(self, part: Part) -> Part:
        """Values that == takes for the same are the same to a window."""
        if part.kind not in TEXTS or comparisons.is_exact(part):
            return part
        return self.checking.rewritten(part.node, "casefold", str.casefold, part)

    def _duration(self, node: ast.expr) -> int:
        typed = node.value.strip() if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        try:
            if micros := duration_micros(typed):
                return micros
        except ValueError:
            pass
        spelt = _SPELT_OUT.fullmatch(typed)
        meant = text_literal("".join(filter(None, spelt.groups())).lower()) if spelt else None
        raise self.parsed.error(node, '`within` is a length such as "30s", "10m", "1h", "7d" or "2w".', meant)

    def _check_in_window(self, node: ast.expr, column: Column) -> None:
        if column == LABEL:
            raise self.parsed.error(node, "A window can't read labels, which come later. Use known_fraud(x).")
        if column == SCORE or column.origin == "alert":
            raise self.parsed.error(node, f"A window can't read {column.name}.")
        if column == RESULT and self._in_window != "where":
            raise self.parsed.error(node, "A window can read result only in its `where`.")

    def _no_column(self, node: ast.expr, name: str) -> ExpressionError:
        columns = self.vocabulary.columns
        if name.lower() in _BLANK_WORDS:
            return self.parsed.error(node, "A blank is tested with is_blank(x).")
        before = self.parsed.text[: self.parsed.span(node)[0]]
        source = f"The source {quoted(self.vocabulary.source_name)}"
        if name.lower() in (AMOUNT.name, CURRENCY.name) and not columns.moves_money:
            return self.parsed.error(node, f"{source} has no {name.lower()}: its rows are events that move no money.")
        others = self.vocabulary.sources
        problem = (
            f"{source} has no column {quoted(name)}." if len(others) > 1 else f"There is no column {quoted(name)}."
        )
        if self._in_window == "implied on":
            return self.parsed.error(node, f"{problem} Say with `on` where its rows have that value.")
        if owner := next((each for each in others if others[each].columns.find(name, True)), None):
            window = f'count(by=payer, within="1h", source={text_literal(owner)}, where=…)'
            hint = "" if self._in_window else f", whose rows a window can count: {window}"
            return self.parsed.error(node, f"{problem} It is one of {quoted(owner)}{hint}.")
        meant = columns.meant(name)
        if name in FUNCTIONS and not meant:
            return self.parsed.error(node, f"{name} is a function, as in {FUNCTIONS[name].example}.")
        if not meant and re.search(r"(?:[=!]=|\bin\s*+[(\[][^)\]]*+)\s*+$", before[-200:]):
            return self.parsed.error(node, f"{problem} Text goes in quotes.", text_literal(name))
        names = [columns.spelling(column) for column in columns.all]
        listing = "" if meant else f" There are: {', '.join(names[:40])}{', and more' * bool(names[40:])}."
        return self.parsed.error(node, problem + listing, meant)


def _lacks_type(vocabulary: Vocabulary, entity: Column) -> str:
    return f"The source {quoted(vocabulary.source_name)} has no entity of the type {entity.entity_type}."


def _type_of(key: Term) -> str:
    return key.column.entity_type if key.column and key.column.entity_type else "text" * (key.kind in TEXTS)
