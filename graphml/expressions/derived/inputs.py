"""Checking a derived column's expression. Each reads one row alone, so no row can depend on a later one."""

import ast
from collections.abc import Iterable
from functools import lru_cache

from graphml.data.canonical_names import quoted
from graphml.expressions.errors import ExpressionError, Unmatchable
from graphml.expressions.signatures import ENTITY_FACTS, ROW_FUNCTIONS, WINDOWS
from graphml.expressions.syntax import Parsed, parse
from graphml.expressions.text_functions import TESTS, text_test
from graphml.expressions.walker import Constant, Operation, Walker

MAX_EXPRESSION_CHARACTERS = 1_000
_MAX_PARTS = 200

Names = tuple[str, ...]


def parse_expression(text: str) -> Parsed:
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        raise ValueError(f"is over the limit of {MAX_EXPRESSION_CHARACTERS:,} characters")
    parsed = parse(text)
    if sum(isinstance(node, ast.expr) for node in ast.walk(parsed.tree)) > _MAX_PARTS:
        raise ValueError(f"is over the limit of {_MAX_PARTS} parts")
    return parsed


def tidy_expression(text: str) -> str:
    """One spelling, so that spaces, quotes and spare brackets are no change of meaning."""
    if not expression_inputs(text):
        raise ValueError("reads no column")
    tidy = ast.unparse(parse_expression(text).tree)
    parse_expression(tidy)  # it is this spelling that is stored and read again
    return tidy


@lru_cache(maxsize=1_000)
def expression_inputs(text: str) -> Names:
    """The columns that an expression reads. Raises ValueError for anything outside the language."""
    try:
        parsed = parse_expression(text)
        return tuple(dict.fromkeys(_Inputs(parsed).walk(parsed.tree)))
    except ExpressionError as error:
        raise ValueError(f"{quoted(text)} can't be read. {str(error).rstrip('.?')}") from None


class _Inputs(Walker[Names]):
    functions = ROW_FUNCTIONS

    def walk(self, node: ast.expr) -> Names:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in WINDOWS or name in ENTITY_FACTS or name == "list":
                raise self.parsed.error(node, f"A derived column sees only its own row, so it can't use {name}.")
        return super().walk(node)

    def column(self, node: ast.expr, name: str, in_quotes: bool) -> Names:
        return (name,)

    def constant(self, node: ast.expr, value: Constant) -> Names:
        if not str(value).isprintable():
            raise self.parsed.error(node, "A control character is not allowed in text.")
        return ()

    def negative(self, node: ast.expr, value: Names) -> Names:
        return value

    opposite = negative

    def calculate(self, node: ast.expr, operation: Operation, left: Names, right: Names) -> Names:
        return left + right

    compare = calculate

    def member(self, node: ast.Compare, value: Names, choices: ast.expr) -> Names:
        if self._of_all(self.choices(choices)):
            raise self.parsed.error(choices, '`in` takes values that are written out, as in ["GB", "IE"].')
        return value

    def join(self, node: ast.expr, operation: Operation, values: list[Names]) -> Names:
        return sum(values, ())

    def call(self, node: ast.Call, name: str) -> Names:
        for piece in node.args[1:] if name in TESTS else ():
            try:
                text_test(name, (ast.literal_eval(piece),))
            except Unmatchable as error:
                raise self.parsed.error(piece, str(error)) from None
        return self._of_all(node.args)

    def _of_all(self, nodes: Iterable[ast.expr]) -> Names:
        return sum(map(self.walk, nodes), ())
