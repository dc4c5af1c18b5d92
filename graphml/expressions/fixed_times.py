"""Tests of `time` against dates that are written out. They suit a filter, and put an end to a rule."""

import ast

from graphml.expressions.columns import TIME, Columns
from graphml.expressions.syntax import parse
from graphml.expressions.writing import all_of, clauses_of


def without_fixed_times(condition: str, columns: Columns) -> tuple[str, list[str]]:
    """The condition without the clauses that test nothing but the time, and those clauses."""
    clauses = clauses_of(condition)
    fixed = [clause for clause in clauses if _reads_only_time(parse(clause).tree, columns)]
    return all_of(*(clause for clause in clauses if clause not in fixed)) if fixed else condition, fixed


def time_limit(condition: str, columns: Columns) -> str | None:
    """Its first comparison that no transaction meets after some date."""
    parsed = parse(condition)
    for node in (each for each in ast.walk(parsed.tree) if isinstance(each, ast.Compare)):
        for left, op, right in zip([node.left, *node.comparators], node.ops, node.comparators, strict=False):
            ends = {(left, right): ast.Lt | ast.LtE | ast.Eq | ast.In, (right, left): ast.Gt | ast.GtE | ast.Eq}
            for (time, date), ops in ends.items():
                if isinstance(op, ops) and _is_time(time, columns) and not _names(date):
                    return parsed.source(node)
    return None


def _reads_only_time(tree: ast.expr, columns: Columns) -> bool:
    return bool(names := _names(tree)) and all(_is_time(name, columns) for name in names)


def _names(tree: ast.expr) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]


def _is_time(node: ast.expr, columns: Columns) -> bool:
    return isinstance(node, ast.Name) and columns.find(node.id) == TIME
