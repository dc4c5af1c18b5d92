"""The errors for invalid rows in a request, and for an action on something that has changed since it was read."""

from typing import TypedDict

import polars as pl

from graphml.errors import InputError

MOST_PROBLEMS = 100


class RowProblem(TypedDict):
    row: int
    field: str | None
    reason: str


def problems_in(rejected: pl.DataFrame) -> list[RowProblem]:
    return [{"row": row, "field": column or None, "reason": reason} for row, column, reason in rejected.iter_rows()]


class RowsError(InputError):
    """The error for a request with some invalid rows, of which none is stored."""

    def __init__(self, problems: list[RowProblem]) -> None:
        first = problems[0]
        place = f"Row {first['row']}" + (f", {first['field']}" if first["field"] else "")
        more = f" There are {len(problems):,} problems in all." if len(problems) > 1 else ""
        super().__init__(f"{place}: {first['reason'].rstrip('.')}.{more} Nothing was stored.")
        self.problems = problems[:MOST_PROBLEMS]


class ConflictError(RowsError):
    """The error for sent rows that have the id of a transaction with another time, payer or payee."""


class StaleError(InputError):
    """A refusal, because what the person acted on has changed since they saw it."""
