"""The parts of a queue's condition that have fields of their own, in the form and in the API."""

import ast
from dataclasses import dataclass, field
from typing import Self

from graphml.data.cards import is_hashed_card
from graphml.data.entity_kinds import entity_kind
from graphml.expressions.columns import CURRENCY, Column, Columns, Kind
from graphml.expressions.syntax import parse
from graphml.expressions.writing import all_of, literal

BOUNDS = {
    "min_amount": ("at_stake", ">="),
    "max_amount": ("at_stake", "<"),
    "min_score": ("risk", ">="),
    "max_score": ("risk", "<"),
}
FIELDS = ("patterns", *BOUNDS, "column", "values")


@dataclass
class SimpleConditions:
    """An alert has to meet them all."""

    patterns: list[str] = field(default_factory=list)
    min_amount: float | None = None
    max_amount: float | None = None
    min_score: float | None = None
    max_score: float | None = None
    column: str = ""  # "feature:NAME", "entity:LINK" or "currency"
    values: list[str] = field(default_factory=list)
    rest: str = ""  # in the language

    @classmethod
    def read(cls, when: str, columns: Columns | None = None) -> Self:
        """Without `columns`, a test of a column stays in `rest`."""
        found = cls()
        if when:
            parsed = parse(when)
            is_and = isinstance(parsed.tree, ast.BoolOp) and isinstance(parsed.tree.op, ast.And)
            clauses = parsed.tree.values if isinstance(parsed.tree, ast.BoolOp) and is_and else [parsed.tree]
            others = [parsed.source(clause) for clause in clauses if not found._take(clause, columns)]
            found.rest = when if len(others) == len(clauses) else all_of(*others)
        return found

    def text(self, columns: Columns) -> str:
        clauses = [f"pattern in {_listing(self.patterns)}"] if self.patterns else []
        for name, (figure, operator) in BOUNDS.items():
            clauses += [] if (bound := getattr(self, name)) is None else [f"{figure} {operator} {literal(bound)}"]
        if self.column:
            column = named_column(self.column, columns) or Column(
                self.column.partition(":")[2] or self.column, Kind.TEXT
            )
            tested = columns.spelling(column)
            clauses.append(f"{f'lower({tested})' if self._has_case(column) else tested} in {_listing(self.values)}")
        return all_of(*clauses, self.rest)

    def _has_case(self, column: Column) -> bool:
        """These fields ignore an entity's case, which the language doesn't."""
        if column.origin != "entity" or entity_kind(column.entity_type) not in (None, "card"):
            return False
        return any(value.lower() != value.upper() and not is_hashed_card(value) for value in self.values)

    def _take(self, clause: ast.expr, columns: Columns | None) -> bool:
        match clause:
            case ast.Compare(
                left=ast.Name(id=figure),
                ops=[ast.GtE() | ast.Lt() as operator],
                comparators=[ast.Constant(value=int(bound) | float(bound))],
            ):
                test = figure, ">=" if isinstance(operator, ast.GtE) else "<"
                if name := next((name for name in BOUNDS if BOUNDS[name] == test and getattr(self, name) is None), ""):
                    setattr(self, name, float(bound))
                    return True
            case ast.Compare(left=tested, ops=[ast.In()], comparators=[ast.List(elts=items)]):
                texts = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
                return len(texts) == len(items) and self._take_texts(tested, texts, columns)
        return False

    def _take_texts(self, tested: ast.expr, texts: list[str], columns: Columns | None) -> bool:
        match tested:
            case ast.Name(id="pattern") if not self.patterns:
                self.patterns = [text.strip().casefold() for text in texts]
                return True
            case ast.Call(func=ast.Name(id="lower"), args=[inner]) if columns:
                return self._take_texts(inner, texts, columns)
            case ast.Name(id=name) | ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))]) if columns:
                column = columns.find(name, isinstance(tested, ast.Call))
                if column and not self.column and (key := field_value(column)):
                    self.column, self.values = key, texts
                    return True
        return False


def field_value(column: Column) -> str | None:
    """What the field `column` calls it."""
    if column.origin in ("entity", "feature"):
        return f"{column.origin}:{column.name}"
    return column.name if column == CURRENCY else None


def named_column(key: str, columns: Columns) -> Column | None:
    return next((column for column in columns.all if field_value(column) == key), None)


def _listing(texts: list[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"
