"""The syntax of derived columns' expressions. Each reads one row alone, so no row can depend on a later one."""

import ast
import operator
import re
from functools import lru_cache

from graphml.data.canonical_names import quoted

MAX_EXPRESSION_CHARACTERS = 1_000
_MAX_PARTS = 200

# Each function's arguments: v is any value, n a whole number written out, and t a text in quotes.
FUNCTIONS = {
    "col": ("t", 'col("From Bank")'),
    "floor": ("v", "floor(x)"),
    "ceil": ("v", "ceil(x)"),
    "abs": ("v", "abs(x)"),
    "round": ("vn?", "round(x, 2)"),
    "least": ("vv+", "least(x, y)"),
    "greatest": ("vv+", "greatest(x, y)"),
    "coalesce": ("vv+", "coalesce(x, 0)"),
    "if_else": ("vvv", "if_else(x > 0, x, y)"),
    "left": ("vn", "left(x, 3)"),
    "right": ("vn", "right(x, 3)"),
    "before": ("vt", 'before(x, "@")'),
    "after": ("vt", 'after(x, "@")'),
    "lower": ("v", "lower(x)"),
    "concat": ("vv+", 'concat(x, " ", y)'),
    "seconds_between": ("vv", "seconds_between(earlier, later)"),
    "days_between": ("vv", "days_between(earlier, later)"),
}
ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@lru_cache(maxsize=1_000)
def parse_expression(text: str) -> ast.expr:
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        raise ValueError(f"is over the limit of {MAX_EXPRESSION_CHARACTERS:,} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f'{quoted(text)} is not an expression such as price * col("Item count")') from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > _MAX_PARTS:
        raise ValueError(f"is over the limit of {_MAX_PARTS} parts")
    return tree


def tidy_expression(text: str) -> str:
    """One spelling, so that spaces, quotes and spare brackets are no change of meaning."""
    if not expression_inputs(text):
        raise ValueError("reads no column")
    tidy = ast.unparse(parse_expression(text))
    parse_expression(tidy)  # it is this spelling that is stored and read again
    return tidy


def expression_inputs(text: str) -> list[str]:
    """The columns that an expression reads. Raises ValueError for anything outside the language."""
    return list(dict.fromkeys(_inputs(parse_expression(text))))


def _inputs(node: ast.expr) -> list[str]:
    match node:
        case ast.Name(id=name):
            return [name]
        case ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))], keywords=[]) if name:
            return [name]
        case ast.Constant(value=value) if type(value) in (int, float, str) and str(value).isprintable():
            parts = []
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            parts = [operand]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
            parts = [left, right]
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in COMPARISONS:
            parts = [left, right]
        case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]):
            _check_call(name, parts)
        case _:
            raise ValueError(
                f"{quoted(ast.unparse(node))} is not allowed: an expression has only columns, numbers, text in quotes, "
                "+ - * / // %, comparisons of two values, and functions"
            )
    return [name for part in parts for name in _inputs(part)]


def _check_call(name: str, arguments: list[ast.expr]) -> None:
    if name not in FUNCTIONS:
        raise ValueError(
            f"{quoted(name)} is not a function here. An expression sees only its own row, and may use "
            + ", ".join(FUNCTIONS)
        )
    expected, example = FUNCTIONS[name]
    if not re.fullmatch(expected.replace("v", "."), "".join(map(_kind, arguments))):
        raise ValueError(f"{name} is written as in {example}")


def _kind(argument: ast.expr) -> str:
    value = argument.value if isinstance(argument, ast.Constant) else None
    if type(value) is int and value <= MAX_EXPRESSION_CHARACTERS:
        return "n"
    return "t" if isinstance(value, str) and value else "v"
