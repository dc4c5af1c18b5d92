"""Checking a condition against a vocabulary, which turns its tree into terms that can be evaluated."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from graphml.data.canonical_names import quoted
from graphml.data.mapping_parts import duration_micros
from graphml.expressions import values
from graphml.expressions.columns import Column, Kind
from graphml.expressions.signatures import ENTITY_FACTS, FUNCTIONS, WINDOWS, checked_call
from graphml.expressions.syntax import ARITHMETIC, COMPARISONS, closest, parse
from graphml.expressions.terms import Condition, EntityFact, Reading, Term, Window
from graphml.expressions.values import NAN, Value
from graphml.expressions.vocabulary import Vocabulary


def check_condition(text: str, vocabulary: Vocabulary) -> Condition:
    checker = _Checker(text, vocabulary)
    term = checker.term(checker.parsed.tree)
    if term.kind is not Kind.TRUTH:
        raise checker.parsed.error(checker.parsed.tree, "A condition compares something, as in amount > 100.")
    return Condition(text, term, tuple(checker.questions))


def _made(node: ast.expr, kind: Kind, function: Callable[..., Value], *parts: Term) -> Term:
    reads = frozenset[Column]().union(*(part.reads for part in parts))
    return Term(ast.unparse(node), kind, lambda reading: function(*(part.run(reading) for part in parts)), None, reads)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return NAN


class _Checker:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.parsed, self.vocabulary = parse(text), vocabulary
        self.questions: list[Window | EntityFact] = []

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(id=name):
                return self.column(node, name, False)
            case ast.Constant(value=str(text)):
                return _made(node, Kind.TEXT, lambda: text)
            case ast.Constant(value=int(number) | float(number)):
                return _made(node, Kind.NUMBER, lambda: np.float64(number))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _made(node, Kind.TRUTH, operator.invert, self.term(operand))
            case ast.BoolOp(op=op, values=parts):
                join = operator.and_ if isinstance(op, ast.And) else operator.or_
                return _made(node, Kind.TRUTH, lambda *truths: reduce(join, truths), *map(self.term, parts))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
                return _made(node, Kind.NUMBER, ARITHMETIC[type(op)], self.number(left), self.number(right))
            case ast.Compare(
                left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[ast.Constant(value=str(text))]
            ):
                found = _made(node, Kind.TRUTH, lambda cells: values.among(cells, {text}), self.term(left))
                return found if isinstance(op, ast.Eq) else _made(node, Kind.TRUTH, operator.invert, found)
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in COMPARISONS:
                return _made(node, Kind.TRUTH, COMPARISONS[type(op)], self.number(left), self.number(right))
            case ast.Call():
                return self.call(node)
        raise self.parsed.error(node, "This is not allowed.")

    def number(self, node: ast.expr) -> Term:
        term = self.term(node)
        if term.kind is Kind.NUMBER:
            return term
        return _made(node, Kind.NUMBER, lambda cells: values.apply(cells, _number, NAN, np.float64), term)

    def column(self, node: ast.expr, name: str, in_quotes: bool) -> Term:
        columns = self.vocabulary.columns
        if (column := columns.find(name, in_quotes)) is None:
            meant = closest(name, map(columns.spelling, columns.all))
            raise self.parsed.error(node, f"There is no column {quoted(name)}.", meant)

        def run(reading: Reading) -> Value:
            return reading.keep(column, reading.rows.column(column))

        return Term(f"{column.origin}:{column.name}", column.kind, run, column, frozenset([column]))

    def call(self, node: ast.Call) -> Term:
        name: Any = checked_call(self.parsed, node, FUNCTIONS)
        named: dict[Any, Any] = {each.arg: each.value for each in node.keywords}
        question: Window | EntityFact
        if name == "col":
            return self.column(node, ast.literal_eval(node.args[0]), True)
        if name in WINDOWS:
            by = (self.term(named["by"]),) if "by" in named else ()
            on = (self.term(named["on"]),) if "on" in named else by
            value = (self.number if name == "total" else self.term)(node.args[0]) if node.args else None
            where = self.term(named["where"]) if "where" in named else None
            question = Window(name, value, by, on, duration_micros(named["within"].value), where)
        elif name in ENTITY_FACTS and (entity := self.term(node.args[0] if node.args else ast.Name("payer")).column):
            question = EntityFact(name, entity)
        else:
            raise self.parsed.error(node, "This is not allowed.")
        self.questions.append(question)
        term = Term(ast.unparse(node), Kind.NUMBER, lambda reading: reading.keep(name, reading.rows.history(question)))
        return _made(node, Kind.TRUTH, lambda found: found > 0, term) if name.startswith("tied") else term
