"""The one parser: text to a tree, or an error that says where it went wrong."""

import ast
import json
import operator
import re
from dataclasses import dataclass
from functools import lru_cache

from graphml.expressions.errors import ExpressionError
from graphml.expressions.mistakes import QUOTED, UNCLOSED, usual_mistake

__all__ = ["ARITHMETIC", "COMPARISONS", "TRUTHS", "ExpressionError", "Parsed", "parse", "text_literal"]

_SPACE = re.compile(rf"({QUOTED}|{UNCLOSED})|#[^\r\n]*|\\\r?\n|[^\S ]|[\u200b\ufeff]")
TRUTHS = {"true": True, "false": False}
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


@dataclass(frozen=True)
class Parsed:
    text: str
    tree: ast.expr
    line: bytes  # what Python read, which has a character for each of the text's but those that lead it
    lead: int

    def span(self, node: ast.expr | ast.keyword) -> tuple[int, int]:
        """Where a part lies in the text. Python counts bytes."""
        start, end = (len(self.line[:offset].decode()) for offset in (node.col_offset, node.end_col_offset))
        return self.lead + start, self.lead + end

    def source(self, node: ast.expr) -> str:
        return self.text[slice(*self.span(node))]

    def error(self, node: ast.expr | ast.keyword, problem: str, suggestion: str | None = None) -> ExpressionError:
        return ExpressionError(problem, *self.span(node), suggestion)


@lru_cache(maxsize=1_000)
def parse(text: str) -> Parsed:
    """Python's own parser reads it. Nothing is ever run as Python: a `Walker` takes only the parts that it knows."""
    spaced = _SPACE.sub(lambda found: found[1] or " " * len(found[0]), text)
    line = spaced.lstrip()
    lead = len(spaced) - len(line)
    try:
        return Parsed(text, ast.parse(line, mode="eval").body, line.encode(), lead)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        at = min(lead + max((getattr(error, "offset", 0) or 0) - 1, 0), max(len(text) - 1, 0))
        unknown = ExpressionError('This is not an expression such as amount > 100 and country == "GB".', at, at + 1)
        raise usual_mistake(text) or unknown from None


def text_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)
