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


def _needs_brackets(condition: str) -> bool:
    try:
        parsed = parse(condition)
    except ExpressionError:
        return True
    is_or = isinstance(parsed.tree, ast.BoolOp) and isinstance(parsed.tree.op, ast.Or)
    return is_or and parsed.source(parsed.tree) == condition
