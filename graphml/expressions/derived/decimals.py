"""Exact arithmetic for expressions, as 4.35 * 100 in floats is under 435. A result that doesn't fit is null."""

import operator
from collections.abc import Callable

import polars as pl

PLACES = 12
NUMBER = pl.Decimal(38, PLACES)
_LARGEST = 1e24

Operation = Callable[[pl.Series, pl.Series], pl.Series]


def as_decimals(canonical: pl.Series) -> pl.Series:
    return _where_fits(canonical.cast(NUMBER, strict=False), canonical.cast(pl.Float64))


def calculate(operation: Operation, left: pl.Series, right: pl.Series) -> pl.Series:
    # Polars raises on a decimal that overflows or is divided by zero, so floats go first to find those.
    divides = operation in (operator.floordiv, operator.mod)
    estimate = (operator.truediv if divides else operation)(left.cast(pl.Float64), right.cast(pl.Float64))
    return operation(_where_fits(left, estimate), _where_fits(right, estimate)).cast(NUMBER)


def _where_fits(numbers: pl.Series, estimate: pl.Series) -> pl.Series:
    return pl.select(pl.when(estimate.abs() < _LARGEST).then(numbers)).to_series()
