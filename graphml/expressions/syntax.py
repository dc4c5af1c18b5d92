"""The one parser: text to a tree of the allowed parts, or an error that says where it went wrong."""

import ast
import difflib
import json
import operator
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from graphml.data.canonical_names import masked_whole
from graphml.errors import InputError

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


class ExpressionError(InputError):
    """A mistake in an expression. The message has all of it, and the fields let an editor mark and mend the place."""

    def __init__(self, problem: str, start: int, end: int, suggestion: str | None = None) -> None:
        self.problem, self.start, self.end = masked_whole(problem), start, end  # in characters, from 0
        self.suggestion = suggestion and masked_whole(suggestion)  # to put in place of text[start:end]
        hint = f" Did you mean {self.suggestion}?" if suggestion else ""
        super().__init__(f"At character {start + 1}: {self.problem}{hint}")


@dataclass(frozen=True)
class Parsed:
    text: str
    tree: ast.expr

    def span(self, node: ast.expr | ast.keyword) -> tuple[int, int]:
        """Where a part lies in the text. Python counts bytes, and the bracket that `parse` adds."""
        encoded = self.text.encode()
        start, end = (max(offset - 1, 0) for offset in (node.col_offset, node.end_col_offset or 0))
        return len(encoded[:start].decode()), len(encoded[:end].decode())

    def source(self, node: ast.expr) -> str:
        return self.text[slice(*self.span(node))]

    def error(self, node: ast.expr | ast.keyword, problem: str, suggestion: str | None = None) -> ExpressionError:
        return ExpressionError(problem, *self.span(node), suggestion)


@lru_cache(maxsize=1_000)
def parse(text: str) -> Parsed:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("(" + re.sub(r"[\r\n]", " ", text) + "\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        at = min(max((getattr(error, "offset", 0) or 0) - 2, 0), len(text))
        raise ExpressionError("This can't be read.", at, at + 1) from None
    return Parsed(text, tree)


def text_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    found = difflib.get_close_matches(word.casefold(), by_folded, 1)
    return by_folded[found[0]] if found else None
