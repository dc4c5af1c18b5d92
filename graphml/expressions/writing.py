"""Writing conditions from values, so that no value can change what the rest means."""

import ast
from datetime import datetime
from decimal import Decimal

from graphml.expressions.errors import ExpressionError
from graphml.expressions.syntax import parse, text_literal

Plain = str | float | Decimal | datetime


def literal(value: Plain) -> str:
    if isinstance(value, str | datetime):
        return text_literal(value if isinstance(value, str) else value.isoformat(" "))
    return format(Decimal(str(value)).normalize(), "f")


def all_of(*conditions: str) -> str:
    """Conditions joined by `and`, with brackets where one needs them. Empty ones are left out."""
    parts = [part.strip() for part in conditions if part.strip()]
    return " and ".join(f"({part})" if len(parts) > 1 and _needs_brackets(part) else part for part in parts)


def clauses_of(condition: str) -> list[str]:
    """The parts that `and` joins at its top, or else the whole of it."""
    if not condition.strip():
        return []
    parsed = parse(condition)
    if isinstance(parsed.tree, ast.BoolOp) and isinstance(parsed.tree.op, ast.And):
        return [parsed.source(part) for part in parsed.tree.values]
    return [parsed.source(parsed.tree)]


def opposite(condition: str) -> str:
    """A condition that holds exactly where this one doesn't."""
    parsed = parse(condition)
    match parsed.tree:
        case ast.Compare(ast.Name() | ast.Call() as left, [ast.Eq()], [ast.Constant() as value]):
            return f"{parsed.source(left)} != {parsed.source(value)}"
        case ast.Call() as call:
            return f"not {parsed.source(call)}"
    return f"not ({parsed.source(parsed.tree)})"


def _needs_brackets(condition: str) -> bool:
    try:
        parsed = parse(condition)
    except ExpressionError:
        return True
    is_or = isinstance(parsed.tree, ast.BoolOp) and isinstance(parsed.tree.op, ast.Or)
    return is_or and parsed.source(parsed.tree) == condition
