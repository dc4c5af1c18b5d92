"""The grammar: which parts an expression may have. Derived columns and conditions are both read by this one walk."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from graphml.data.canonical_names import quoted
from graphml.expressions.mistakes import usual_mistake
from graphml.expressions.signatures import Signature, checked_call
from graphml.expressions.syntax import ARITHMETIC, COMPARISONS, Parsed

T = TypeVar("T")
Operation = Callable[[Any, Any], Any]
Constant = bool | int | float | str


class Walker(ABC, Generic[T]):
    """Makes something of an expression from what it makes of each part."""

    functions: dict[str, Signature]

    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed

    def walk(self, node: ast.expr) -> T:
        match node:
            case ast.Name(id=name):
                return self.column(node, name, False)
            case ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))], keywords=[]) if name:
                return self.column(node, name, True)
            case ast.Constant(value=bool(value) | int(value) | float(value) | str(value)):
                return self.constant(node, value)
            case ast.UnaryOp(op=ast.USub()):
                return self.negative(node, self.walk(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return self.opposite(node, self.walk(node.operand))
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                return self.calculate(node, ARITHMETIC[type(op)], self.walk(node.left), self.walk(node.right))
            case ast.BoolOp(op=op):
                join = operator.and_ if isinstance(op, ast.And) else operator.or_
                return self.join(node, join, list(map(self.walk, node.values)))
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[choices]):
                found = self.member(node, self.walk(node.left), choices)
                return found if isinstance(op, ast.In) else self.opposite(node, found)
            case ast.Compare(ops=ops) if all(type(op) in COMPARISONS for op in ops):
                sides = list(map(self.walk, [node.left, *node.comparators]))
                tests = [self.compare(node, COMPARISONS[type(op)], *sides[at : at + 2]) for at, op in enumerate(ops)]
                return self.join(node, operator.and_, tests) if tests[1:] else tests[0]
            case ast.Call():
                return self.call(node, checked_call(self.parsed, node, self.functions))
            case ast.Constant(value=None):
                raise self.parsed.error(node, "A blank is tested with is_blank(x).")
        raise usual_mistake(self.parsed.text, is_parsed=True) or self.parsed.error(
            node,
            f"{quoted(self.parsed.source(node))} is not allowed: an expression has only columns, numbers, "
            "text in quotes, + - * / // %, comparisons, and, or, not, in, and functions.",
        )

    def choices(self, node: ast.expr) -> list[ast.expr]:
        """What follows `in`. Python reads ("GB") as text alone."""
        items = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
        if not items:
            raise self.parsed.error(node, "This list is empty, so nothing is in it.")
        return items

    @abstractmethod
    def column(self, node: ast.expr, name: str, in_quotes: bool) -> T: ...

    @abstractmethod
    def constant(self, node: ast.expr, value: Constant) -> T: ...

    @abstractmethod
    def negative(self, node: ast.expr, value: T) -> T: ...

    @abstractmethod
    def opposite(self, node: ast.expr, value: T) -> T: ...

    @abstractmethod
    def calculate(self, node: ast.expr, operation: Operation, left: T, right: T) -> T: ...

    @abstractmethod
    def compare(self, node: ast.Compare, operation: Operation, left: T, right: T) -> T: ...

    @abstractmethod
    def member(self, node: ast.Compare, value: T, choices: ast.expr) -> T: ...

    @abstractmethod
    def join(self, node: ast.expr, operation: Operation, values: list[T]) -> T: ...

    @abstractmethod
    def call(self, node: ast.Call, name: str) -> T: ...
